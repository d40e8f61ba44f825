"""Adding a small residual to a picture of any size, inside a mask."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import Picture

FRACTION = 64  # a residual is enlarged in fixed point, with this many steps to a level


def add_residual(colour: Pixels, residual: Floats, mask: Pixels | None) -> Pixels:
    """Enlarge a residual (8-bit levels) to the picture's size, weigh it by the mask, and add it."""
    height, width, channels = colour.shape
    steps = np.clip(np.rint(residual * FRACTION), -32000, 32000).astype(np.int16)
    change = cv2.resize(steps, (width, height), interpolation=cv2.INTER_CUBIC)
    if mask is not None:
        cv2.multiply(change, cv2.merge([mask] * channels), change, 1 / 255, cv2.CV_16S)
    stamped = cv2.addWeighted(colour, 1, change, 1 / FRACTION, 0, dtype=cv2.CV_8U)
    return np.asarray(stamped, np.uint8).reshape(colour.shape)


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
