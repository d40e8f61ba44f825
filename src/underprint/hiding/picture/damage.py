"""Refusing a pair that a picture method spoils, as a whole or in one place."""

import math

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.errors import InputError

# In dB. Photos seldom fall under 30 as a whole, and `lsb` cannot fall under 24.6.
_LEAST_PSNR, _LEAST_BLOCK_PSNR = 24, 15
_BLOCK = 32


def refuse_damage(
    method: str,
    guarded: frozenset[str],
    cover: Pixels,
    stego: Pixels,
    secret: Pixels,
    found: Pixels,
) -> None:
    """The four pictures are the H×W×3 of the area that carries the secret."""
    for role, original, result in (("secret", secret, found), ("cover", cover, stego)):
        if role not in guarded:
            continue
        errors = _block_errors(original, result)
        whole = _decibels(errors.sum() / original.size)
        worst = _decibels(errors.max() / original[:_BLOCK, :_BLOCK].size)
        if whole >= _LEAST_PSNR and worst >= _LEAST_BLOCK_PSNR:
            continue
        top, left = (_BLOCK * index for index in np.unravel_index(errors.argmax(), errors.shape))
        place = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
        # Either picture's detail can spill into the other.
        culprit = "cover" if _roughness(cover[place]) > _roughness(secret[place]) else "secret"
        raise InputError(
            f"the {culprit} has more fine detail than the {method} method can take, such as "
            f"dither or thin coloured lines, and the {role} would be spoilt ({worst:.0f} dB in "
            "places); use a photo, or the default method",
            about="secret" if culprit == "secret" else None,
        )


def _block_errors(a: Pixels, b: Pixels) -> Floats:
    """Each block's sum of squared errors."""
    starts = np.arange(0, a[0].size, 3 * _BLOCK)
    rows = []
    for top in range(0, len(a), _BLOCK):
        error = np.subtract(a[top : top + _BLOCK], b[top : top + _BLOCK], dtype=np.int32)
        rows.append(np.add.reduceat(np.einsum("yxc,yxc->xc", error, error).ravel(), starts))
    return np.array(rows, float)


def _decibels(squared_error: float) -> float:
    return 10 * math.log10(255**2 / max(squared_error, 1e-9))


def _roughness(pixels: Pixels) -> float:
    samples = pixels.astype(float)
    return sum(np.square(np.diff(samples, axis=axis)).sum() for axis in (0, 1))
