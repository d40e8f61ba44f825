"""Finding a picture's true corners where its visible edges mislead: a white sky, or a frame."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.docsafe.grid import Grid
from underprint.stamping.docsafe.networks import each_turn
from underprint.stamping.geometry import between, project, rectangle

PROMISING_LOCK = 4.3  # the best of all the guesses reaches about 3.5 by chance

_UNIT = rectangle(1, 1)
_OUTWARDS = 2 * _UNIT - 1


def _guesses() -> Iterator[Floats]:
    """The unit square with one side moved, one corner moved outwards, or a border all round."""
    for axis, way in ((0, -1), (0, 1), (1, -1), (1, 1)):
        side = np.where((way == _OUTWARDS) & (np.arange(2) == axis), _OUTWARDS, 0)
        yield from (_UNIT + share * side for share in np.arange(-0.045, 0.22, 0.015))
    for corner in np.eye(8).reshape(8, 4, 2):
        yield from (_UNIT + share * corner * _OUTWARDS for share in np.arange(0.025, 0.13, 0.025))
    for shape in ((1, 1), (1, 0.7), (0.7, 1)):
        yield from (_UNIT + share * _OUTWARDS * shape for share in np.arange(-0.08, 0.065, 0.01))


GUESSES = np.array(list(_guesses()))


def find_margins(quad: Floats, cells: Floats, grid: Grid) -> Floats | None:
    """A quadrilateral near this one in which the copies agree, if there is one.

    The decoder looks only around each cell, so its one pass is resampled for every guess.
    """
    side = len(cells)
    moved = np.asarray(cv2.remap(cells, _places(side), None, cv2.INTER_LINEAR), np.float32)
    locks = np.max([grid.lock(turn) for turn in each_turn(moved.reshape(-1, side, side))], 0)
    if locks.max() < PROMISING_LOCK:
        return None
    return project(between(_UNIT, quad), GUESSES[locks.argmax()])


@cache
def _places(side: int) -> Floats:
    """Where each guess has the centres of its cells, in cells: (guesses · side, side, 2)."""
    axis = (np.arange(side) + 0.5) / side
    centres = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
    places = np.array([project(between(_UNIT, guess), centres) for guess in GUESSES])
    return (places * side - 0.5).astype(np.float32).reshape(-1, side, 2)
