"""The grain on every stylized picture: noise of four levels, which spells a run of bytes.

Each sample moves by −1, 0, 1 or 2, to where its remainder by 4 is the next two bits. Uniform bytes
therefore give uniform, independent noise, whatever the picture.
"""

import os

import numpy as np

from underprint.arrays import Pixels
from underprint.pictures import Picture

_SHIFTS = np.array([6, 4, 2, 0], np.uint8)
# Each byte's four pairs of bits, packed so that one look-up fetches them all.
_PAIRS = (np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS).view(np.uint32).ravel()
_PIECE = 1 << 18  # samples, which stay in the cache


def grain_size(picture: Picture) -> int:
    """The bytes in the grain of this picture, once it is RGB: six bits a visible pixel."""
    height, width = picture.colour.shape[:2]
    visible = height * width if picture.alpha is None else int(np.count_nonzero(picture.alpha))
    return 3 * visible // 4


def add_grain(painted: Picture, data: bytes) -> Picture:
    """An RGB picture with `grain_size` bytes as its grain."""
    grainy = _visible(painted).copy()
    samples = grainy.reshape(-1)
    # One more byte serves the samples, at most three, that are left over.
    stream = np.frombuffer(data + os.urandom(1), np.uint8)
    for start in range(0, len(samples), _PIECE):
        piece = samples[start : start + _PIECE]
        pairs = _PAIRS[stream[start // 4 : (start + _PIECE) // 4]].view(np.uint8)[: len(piece)]
        # With room at both ends nothing is clipped, so no sample's noise depends on its value.
        lowest = piece.clip(1, 253) - 1
        piece[:] = lowest + ((pairs - lowest) & 3)
    if painted.alpha is None:
        return painted.with_colour(grainy)
    colour = painted.colour.copy()
    colour[painted.alpha > 0] = grainy
    return painted.with_colour(colour)


def read_grain(picture: Picture) -> bytes:
    """The bytes that `add_grain` was given. Any RGB picture spells some."""
    fours = _visible(picture).ravel()[: 4 * grain_size(picture)].reshape(-1, 4)
    data = np.zeros(len(fours), np.uint8)
    for samples, shift in zip(fours.T, _SHIFTS, strict=True):
        data |= (samples & 3) << shift
    return data.tobytes()


def _visible(picture: Picture) -> Pixels:
    """Editors discard the colour under full transparency, so it has no grain."""
    return picture.colour if picture.alpha is None else picture.colour[picture.alpha > 0]
