"""A secret picture as bytes: exact if that fits, else re-encoded, and shrunk only if it must be.

Its colour, alpha and colour space travel as three small files. Nothing else about it does.
"""

import math
import struct
from dataclasses import dataclass

import numpy as np

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.hiding.exact import exact_colour, lossless_file
from underprint.hiding.parts import open_part
from underprint.hiding.planes import decode_planes, encode_planes, largest_scale
from underprint.hiding.resizing import resized
from underprint.pictures import Metadata, Picture, png, psnr

_HEADER = struct.Struct(">?II")  # whether the colour is planes; sizes of the swatch and the alpha
# Once a picture has to shrink, it looks best with about this many bits for each pixel left.
_SHRUNK_BITS_PER_PIXEL = 0.4
_SHRINK_AGAIN = 0.7
_MIN_LONG_SIDE = 16


@dataclass(frozen=True)
class FittedPicture:
    data: bytes
    psnr: float
    """Of the colour that will be revealed, at the original size."""
    size: tuple[int, int]
    """Width and height as it will be revealed."""


def fit_picture(picture: Picture, budget: int, limit: int) -> FittedPicture:
    """About `budget` bytes, or up to `limit` to be exact or to do a busy picture justice."""
    # One black pixel, for its number of channels and its colour space.
    space = Metadata(picture.metadata.profile, picture.metadata.colour_chunks)
    swatch = png.write(np.zeros((1, 1, picture.colour.shape[2]), np.uint8), space)
    spare = limit - _HEADER.size - len(swatch)
    height, width = picture.colour.shape[:2]
    fitted, scale = picture, 1.0
    while spare > 0:
        alpha = b"" if fitted.alpha is None else lossless_file(fitted.alpha[..., None], spare)
        if alpha is not None:
            own_limit = spare - len(alpha)
            exact = exact_colour(fitted, own_limit)
            colour = exact or _planes(fitted.colour, own_limit - (limit - budget), own_limit)
            if colour:
                data = _HEADER.pack(not exact, len(swatch), len(alpha)) + swatch + alpha + colour
                size = fitted.colour.shape[1], fitted.colour.shape[0]
                return FittedPicture(data, _fidelity(picture, data), size)
        affordable = math.sqrt(8 * spare / _SHRUNK_BITS_PER_PIXEL / (height * width))
        scale = min(scale * _SHRINK_AGAIN, affordable, largest_scale(picture.colour))
        if max(height, width) * scale < _MIN_LONG_SIDE:
            break
        fitted = resized(picture, max(1, int(width * scale)), max(1, int(height * scale)))
    raise InputError(
        "the cover is too small to hold this picture; use a larger cover", about="secret"
    )


def open_picture(data: bytes) -> Picture:
    """Raises ValueError, struct.error or InputError on anything but `fit_picture`'s data."""
    is_planes, swatch_size, alpha_size = _HEADER.unpack_from(data)
    alpha_start = _HEADER.size + swatch_size
    swatch, body = (
        open_part(data[_HEADER.size : alpha_start], "PNG"),
        data[alpha_start + alpha_size :],
    )
    if swatch.colour.shape[:2] != (1, 1):
        raise ValueError("the swatch is not one pixel")
    channels = swatch.colour.shape[2]
    if is_planes:
        colour = decode_planes(body, channels)
    else:
        colour = open_part(body, "WebP", "PNG", "JPEG").colour[..., :channels]
    alpha = None
    if alpha_size:
        file = data[alpha_start : alpha_start + alpha_size]
        alpha = open_part(file, "WebP", "PNG").colour[..., 0].copy()
    if colour.shape[2] != channels or (alpha is not None and alpha.shape != colour.shape[:2]):
        raise ValueError("the picture's parts are of different shapes")
    return Picture(np.ascontiguousarray(colour), alpha, swatch.metadata)


def _planes(colour: Pixels, budget: int, limit: int) -> bytes | None:
    return encode_planes(colour, budget, limit) if largest_scale(colour) >= 1 else None


def _fidelity(original: Picture, data: bytes) -> float:
    height, width = original.colour.shape[:2]
    revealed = open_picture(data)
    if revealed.colour.shape != original.colour.shape:
        revealed = resized(revealed, width, height)
    if original.alpha is None or not original.alpha.any():
        return psnr(original.colour, revealed.colour)
    return psnr(original.colour[original.alpha > 0], revealed.colour[original.alpha > 0])
