"""How close two pictures are."""

import math

import numpy as np

from underprint.arrays import Pixels
from underprint.pictures.samples import tiles

ENOUGH_KEPT = 0.88
"""The share of a retouch that a file should keep."""

# Small enough to stay in the cache, and for 32-bit integers to hold the sum of squares.
_CHUNK = 1 << 15


def psnr(a: Pixels, b: Pixels) -> float:
    """Peak signal-to-noise ratio over all samples, in dB; infinite for equal arrays."""
    if a.shape != b.shape:
        raise ValueError(f"cannot compare shapes {a.shape} and {b.shape}")
    first, second = a.reshape(-1), b.reshape(-1)
    squared_error = 0
    for start in range(0, a.size, _CHUNK):
        span = slice(start, start + _CHUNK)
        error = np.subtract(first[span], second[span], dtype=np.int32)
        squared_error += int(np.einsum("i,i", error, error))
    return _decibels(squared_error, a.size)


def visible_psnr(a: Pixels, b: Pixels, alpha: Pixels | None) -> float:
    """The same for H×W×C samples, over the pixels that are not wholly transparent."""
    import cv2  # ten times as fast, but slow to import for the jobs that do not have it yet

    count = a.size if alpha is None else np.count_nonzero(alpha) * a.shape[2]
    return _decibels(round(cv2.norm(a, b, cv2.NORM_L2SQR, alpha)), count)


def kept_share(original: np.ndarray, retouched: np.ndarray, saved: np.ndarray) -> float:
    """How much of the change from `original` to `retouched` is in `saved`, by projection.

    The change is smoothed first, so that its dither hardly counts.
    """
    before = _halved(original)
    wanted, found = np.broadcast_arrays(_halved(retouched) - before, _halved(saved) - before)
    smooth = wanted[:-2] + 2 * wanted[1:-1] + wanted[2:]
    smooth = smooth[:, :-2] + 2 * smooth[:, 1:-1] + smooth[:, 2:]
    whole, kept = (float(np.sum(smooth * change[1:-1, 1:-1])) for change in (wanted, found))
    return kept / whole if whole > 0 else 1


def _halved(samples: np.ndarray) -> np.ndarray:
    """The sum of each 2×2 pixels, in a sample of the picture."""
    sample = tiles(samples, 6).astype(np.float32)
    rows = sample[:-1:2] + sample[1::2]
    return rows[:, :-1:2] + rows[:, 1::2]


def _decibels(squared_error: int, count: int) -> float:
    return 10 * math.log10(255**2 * count / squared_error) if squared_error else math.inf
