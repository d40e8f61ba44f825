"""A picture at the size at which it is looked at. A mark is drawn and judged there."""

from functools import cached_property

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import Picture
from underprint.stamping import visibility
from underprint.stamping.masks import open_share
from underprint.stamping.residual import shrink
from underprint.stamping.scene import Scene, appearance

MOST_PIXELS = 2_000_000  # a screenful
GRAPHIC = 0.4  # the share of flat colour that few photos reach
PIXELS_PER_CM = 80  # what the eye resolves of a print in the hand


def shown_side(shape: tuple[int, ...], print_size: float | None = None) -> int:
    """The short side in pixels at which a picture is judged, on a screen or as this print."""
    short, long = sorted(shape[:2])
    side = min(short, (MOST_PIXELS * short / long) ** 0.5)
    return round(side if print_size is None else min(side, PIXELS_PER_CM * print_size))


class Canvas:
    def __init__(self, picture: Picture, mask: Pixels | None, side: int) -> None:
        self._whole = picture, mask
        self.picture, self.mask = shrink(picture, mask, side)
        self.scene = Scene(appearance(self.picture))
        self.size = self.scene.rgb.shape[1], self.scene.rgb.shape[0]
        self.masking = visibility.masking(self.scene.rgb)

    def at(self, side: int) -> tuple[Picture, Pixels | None]:
        """The picture and its mask with a short side of at most this many pixels."""
        is_enough = min(self.size) >= 2 * side
        return shrink(*((self.picture, self.mask) if is_enough else self._whole), side)

    @cached_property
    def is_graphic(self) -> bool:
        """Whether much of the open part is flat colour, with no grain to hide a mark in."""
        grey = cv2.cvtColor(self.scene.rgb, cv2.COLOR_RGB2GRAY)
        is_flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) == 0
        return cv2.mean(is_flat.view(np.uint8), self.mask)[0] > GRAPHIC

    def visibility(self, residual: Floats) -> float:
        """How much a residual of this size shows, in the part that the mask leaves open."""
        if self.mask is not None:
            residual = residual * (self.mask[..., None] / np.float32(255))
        seen = visibility.visibility_map(residual, self.masking)
        return visibility.pooled(seen, max(open_share(self.mask), 1e-3))
