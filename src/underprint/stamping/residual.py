"""Adding a small residual to a picture of any size, inside a mask."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import Picture
from underprint.stamping.visibility import OPPONENT

FRACTION = 64  # a residual is enlarged in fixed point, with this many steps to a level
STRIP = 1024  # columns at a time, so that the enlarged residual is never held whole
# Plain rounding would drop a mark of under half a level. This ordered dither keeps its local mean.
DITHER = (np.array([[-3, 1], [3, -1]]) * FRACTION // 8).astype(np.int16)
# In colour the channels take turns, so that brightness moves in smaller steps than a level.
COLOUR_DITHER = np.dstack([DITHER[:, ::-1] + 4, DITHER, DITHER[::-1, ::-1] - 4])


def in_channels_of(picture: Picture, residual: Floats) -> Floats:
    """A grey or RGB residual, in grey if the picture is."""
    return residual @ OPPONENT[:1].T if picture.is_grey and residual.shape[2] == 3 else residual


def unit_residual(residual: Floats, mask: Pixels | None) -> Floats:
    """The same residual with a mean square of 1 where the mask is open."""
    open_area = None if mask is None else cv2.resize(mask, residual.shape[1::-1])
    power = np.mean(cv2.mean(residual * residual, open_area)[: residual.shape[2]])
    return residual / np.float32(np.sqrt(power) + 1e-6)


def add_residuals(colour: Pixels, residuals: Sequence[Floats], mask: Pixels | None) -> Pixels:
    """Enlarge residuals to the picture's size, weigh them by the mask, and add.

    They are in 8-bit levels, and have one channel or as many as the picture.
    """
    if not residuals:
        return colour
    height, width = colour.shape[:2]
    steps = (np.clip(np.rint(r * FRACTION), -16000, 16000).astype(np.int16) for r in residuals)
    widened = [_enlarge(step, width, len(step)) for step in steps]
    repeats = height // 2 + 1, min(STRIP, width) // 2 + 1
    is_neutral = not np.ptp(colour[:: height // 64 + 1, :: width // 64 + 1], axis=2).any()
    dither = np.tile(DITHER, repeats) if is_neutral else np.tile(COLOUR_DITHER, (*repeats, 1))
    stamped = np.empty_like(colour, order="C")
    for left in range(0, width, STRIP):
        strip = np.s_[:, left : left + STRIP]
        columns = min(STRIP, width - left)
        change = reduce(_sum, (_enlarge(wide[strip], columns, height) for wide in widened))
        if mask is not None:
            weights = _spread(mask[strip], change)
            cv2.multiply(change, weights, change, 1 / 255, cv2.CV_16S)
        change = _spread(_sum(change, dither[:height, :columns]), colour)
        cv2.addWeighted(colour[strip], 1, change, 1 / FRACTION, 0, stamped[strip], cv2.CV_8U)
    return stamped


def _sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.add(_spread(first, second), _spread(second, first))


def _spread(planes: np.ndarray, like: np.ndarray) -> np.ndarray:
    """One plane repeated for each channel of another array."""
    return cv2.merge([planes] * 3) if planes.ndim == 2 and like.shape[2:] == (3,) else planes


def _enlarge(steps: np.ndarray, width: int, height: int) -> np.ndarray:
    if steps.shape[:2] == (height, width):
        return np.squeeze(steps, 2) if steps.shape[2:] == (1,) else steps
    return cv2.resize(steps, (width, height), interpolation=cv2.INTER_CUBIC)


def shrink(picture: Picture, mask: Pixels | None, side: int) -> tuple[Picture, Pixels | None]:
    """The picture and its mask with a short side of at most `side` pixels."""
    height, width = picture.colour.shape[:2]
    factor = side / min(height, width)
    if factor >= 1:
        return picture, mask

    def resize(plane: Any) -> Any:
        size = (round(width * factor), round(height * factor))
        return None if plane is None else cv2.resize(plane, size, interpolation=cv2.INTER_AREA)

    colour = np.atleast_3d(resize(picture.colour))
    return replace(picture, colour=colour, alpha=resize(picture.alpha)), resize(mask)
