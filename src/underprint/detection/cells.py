"""Evidence is gathered in cells and patches, and judged over the region where it is best."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Floats, Indices, Pixels

CELL = 16
PATCH = 64


def without_equal_channels(colour: Pixels) -> Pixels:
    """H×W×1 if it is grey, going by a sample of its pixels."""
    some = colour[::7, ::7]
    return np.ascontiguousarray(colour[..., :1] if (some == some[..., :1]).all() else colour)


def patch_grid(height: int, width: int, stride: float, most: int) -> tuple[Indices, Indices]:
    """Tops and lefts on the cells' grid: `stride` apart, or further if that makes over `most`."""
    stride = max(stride, math.sqrt(height * width / most), max(height, width) / most)
    tops, lefts = (
        CELL * np.linspace(0, last, math.ceil(last * CELL / stride) + 1).round().astype(int)
        for last in ((height - PATCH) // CELL, (width - PATCH) // CELL)
    )
    return tops, lefts


def windows(maps: Floats, least: int) -> Iterator[tuple[int, Floats]]:
    """Sums of (figures, rows, columns) over windows of many shapes, each with its area.

    A side is the picture's, halved any number of times, so that the start of a sequential payload
    or a corner that holds a small picture nearly fills some window. No area is under `least`
    but that of the whole picture, which comes first.
    """
    table = np.pad(maps.cumsum(1, float).cumsum(2), ((0, 0), (1, 0), (1, 0)))
    for height, tops in _placements(maps.shape[1]):
        bands = table[:, tops + height] - table[:, tops]
        for width, lefts in _placements(maps.shape[2]):
            if height * width >= min(least, maps[0].size):
                yield height * width, bands[:, :, lefts + width] - bands[:, :, lefts]


def _placements(length: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each side of a window, and its starts: half a side apart, and touching both ends."""
    for halvings in range(length.bit_length()):
        side = length >> halvings
        count = -(-(length - side) // max(1, side // 2)) + 1
        yield side, np.linspace(0, length - side, count).round().astype(int)


def neighbourhoods(cells: Floats) -> Floats:
    """The sum over the 3×3 cells around each."""
    return sliding_window_view(np.pad(cells, 1, "edge"), (3, 3)).sum((2, 3))
