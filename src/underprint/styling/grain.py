"""The grain on every stylized picture: noise of four levels, which spells a run of bytes.

Each sample moves by −1, 0, 1 or 2, to where its remainder by 4 is the next two bits. Uniform bytes
therefore give uniform, independent noise, whatever the picture.
"""

import os

import numpy as np

from underprint.arrays import Flags
from underprint.pictures import Picture

_SHIFTS = np.array([6, 4, 2, 0], np.uint8)


def grain_size(picture: Picture) -> int:
    """The bytes in the grain of this picture, once it is RGB: six bits a visible pixel."""
    height, width = picture.colour.shape[:2]
    visible = height * width if picture.alpha is None else int(np.count_nonzero(picture.alpha))
    return 3 * visible // 4


def add_grain(painted: Picture, data: bytes) -> Picture:
    """An RGB picture with `grain_size` bytes as its grain."""
    colour, visible = painted.colour.copy(), _visible(painted)
    # With room at both ends nothing is clipped, so no sample's noise depends on its value.
    lowest = colour[visible].clip(1, 253) - 1
    # One more byte serves the samples, at most three, that are left over.
    stream = np.frombuffer(data + os.urandom(1), np.uint8)
    pairs = (stream[:, None] >> _SHIFTS).ravel()[: lowest.size].reshape(lowest.shape)
    colour[visible] = lowest + ((pairs - lowest) & 3)
    return painted.with_colour(colour)


def read_grain(picture: Picture) -> bytes:
    """The bytes that `add_grain` was given. Any RGB picture spells some."""
    pairs = picture.colour[_visible(picture)].ravel()[: 4 * grain_size(picture)].reshape(-1, 4) & 3
    return (pairs[:, 0] << 6 | pairs[:, 1] << 4 | pairs[:, 2] << 2 | pairs[:, 3]).tobytes()


def _visible(picture: Picture) -> Flags | slice:
    """Editors discard the colour under full transparency, so it has no grain."""
    return slice(None) if picture.alpha is None else picture.alpha > 0
