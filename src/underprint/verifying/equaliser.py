"""The chips that best explain a mark, for a reader who can run the modulator on the original.

The modulator shapes each chip to the picture around it, so the same chip looks different in every
place. A few probes give all those shapes, and least squares undoes their overlap.
"""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.verifying.planes import smooth

PITCH = 4  # chips between those of one probe
CELL = np.array([0.5, 1, 1, 1, 0.5], np.float32)  # the share of each neighbour that is a chip's
COARSER = 4  # samples: the deviation beyond which lies only another layer, or lighting
RIDGE, STEPS = 3.0, 6
_PLACES = [np.s_[y::PITCH, x::PITCH] for y, x in product(range(PITCH), repeat=2)]


class Equaliser:
    """`modulate` takes (h, w) chips to a (2h, 2w) mark."""

    def __init__(self, modulate: Callable[[Floats], Floats], pilot: Floats) -> None:
        self._shape, self._known = pilot.shape, modulate(pilot)
        ones = np.ones_like(pilot)
        self._shapes = [modulate(pilot + _only(ones, at)) - self._known for at in _PLACES]

    def chips(self, mark: Floats) -> Floats:
        """Of no set scale. By conjugate gradients, with each place weighed by its noise."""
        heard, known = _fine(mark), _fine(self._known)
        weights = 1 / (smooth(heard * heard, 6) + 0.05 * heard.var() + 1e-9)
        heard -= known * np.sum(weights * heard * known) / (np.sum(weights * known**2) + 1e-9)

        def normal(chips: Floats) -> Floats:
            return self._matched(_fine(weights * _fine(self._drawn(chips))))

        noise = np.random.default_rng(0).standard_normal(self._shape, np.float32)
        ridge = RIDGE * np.mean(noise * normal(noise))
        way = rest = self._matched(_fine(weights * heard))
        chips = np.zeros_like(rest)
        for _ in range(STEPS):
            pushed, before = normal(way) + ridge * way, np.sum(rest * rest) + 1e-20
            step = before / (np.sum(way * pushed) + 1e-20)
            chips, rest = chips + step * way, rest - step * pushed
            way = rest + np.sum(rest * rest) / before * way
        return chips

    def _drawn(self, chips: Floats) -> Floats:
        spread = (_spread(_only(chips, at)).repeat(2, 0).repeat(2, 1) for at in _PLACES)
        return np.sum([each * shape for each, shape in zip(spread, self._shapes, strict=True)], 0)

    def _matched(self, mark: Floats) -> Floats:
        chips = np.empty(self._shape, np.float32)
        for at, shape in zip(_PLACES, self._shapes, strict=True):
            by_chip = cv2.resize(mark * shape, self._shape[::-1], interpolation=cv2.INTER_AREA)
            chips[at] = _spread(by_chip)[at]
        return chips


def _only(chips: Floats, at: tuple[slice, slice]) -> Floats:
    some = np.zeros_like(chips)
    some[at] = chips[at]
    return some


def _spread(chips: np.ndarray) -> Floats:
    return np.asarray(cv2.sepFilter2D(chips, -1, CELL, CELL, borderType=cv2.BORDER_CONSTANT))


def _fine(mark: Floats) -> Floats:
    return mark - smooth(mark, COARSER)
