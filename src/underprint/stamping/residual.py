"""Adding a small residual to a picture of any size, inside a mask."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import Picture

FRACTION = 64  # a residual is enlarged in fixed point, with this many steps to a level
STRIP = 1024  # columns at a time, so that the enlarged residual is never held whole


def unit_residual(residual: Floats, grey: bool, mask: Pixels | None) -> Floats:
    """An RGB residual in the picture's channels, with a mean square of 1 where the mask is open."""
    if grey:
        residual = residual @ np.array([[0.299], [0.587], [0.114]], np.float32)
    open_area = None if mask is None else cv2.resize(mask, residual.shape[1::-1])
    power = np.mean(cv2.mean(residual * residual, open_area)[: residual.shape[2]])
    return residual / np.float32(np.sqrt(power) + 1e-6)


def add_residuals(colour: Pixels, residuals: Sequence[Floats], mask: Pixels | None) -> Pixels:
    """Enlarge residuals (8-bit levels) to the picture's size, weigh them by the mask, and add."""
    if not residuals:
        return colour
    height, width, channels = colour.shape
    steps = (np.clip(np.rint(r * FRACTION), -16000, 16000).astype(np.int16) for r in residuals)
    widened = [_enlarge(step, width, len(step)) for step in steps]
    stamped = np.empty_like(colour, order="C")
    for left in range(0, width, STRIP):
        strip = np.s_[:, left : left + STRIP]
        columns = min(STRIP, width - left)
        change = reduce(cv2.add, (_enlarge(wide[strip], columns, height) for wide in widened))
        if mask is not None:
            cv2.multiply(change, cv2.merge([mask[strip]] * channels), change, 1 / 255, cv2.CV_16S)
        cv2.addWeighted(colour[strip], 1, change, 1 / FRACTION, 0, stamped[strip], cv2.CV_8U)
    return stamped


def _enlarge(steps: np.ndarray, width: int, height: int) -> np.ndarray:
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
