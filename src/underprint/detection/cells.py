"""Evidence is gathered in cells of 16×16 pixels, and judged over the region where it is best."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Flags, Floats, Pixels
from underprint.threads import map_on_cores

CELL = 16
MARGIN = 2  # the reach of the residual filters
_TILE_CELLS = 64  # what is worked on at once stays in the cache

_Span = tuple[slice, tuple[int, int]]  # what is read, and what is mirrored before and after it


def by_cell(colour: Pixels, measure: Callable[[Pixels], Floats]) -> Floats:
    """(figures, rows, columns) for the whole cells of H×W×C samples, a tile at a time.

    `measure` is given some cells with a margin around them, which is mirrored at the edges.
    """
    height, width = colour.shape[:2]
    rows, columns = height // CELL, width // CELL
    across = min(columns, max(math.isqrt(_TILE_CELLS), _TILE_CELLS // rows))

    def spans(cells: int, step: int, length: int) -> Iterator[_Span]:
        for start in range(0, cells, step):
            low, high = CELL * start - MARGIN, CELL * min(start + step, cells) + MARGIN
            yield slice(max(low, 0), high), (max(-low, 0), max(high - length, 0))

    def measure_band(span: _Span) -> Floats:
        down, above = span
        tiles = (
            np.pad(colour[down, along], (above, beside, (0, 0)), "reflect")
            for along, beside in spans(columns, across, width)
        )
        return np.concatenate([measure(tile) for tile in tiles], 2)

    bands = list(spans(rows, _TILE_CELLS // across, height))
    return np.concatenate(map_on_cores(measure_band, bands), 1)


def cell_means(planes: np.ndarray) -> Floats:
    """(..., H, W) -> (..., H/16, W/16)."""
    rows = planes.reshape(*planes.shape[:-2], -1, CELL, planes.shape[-1]).sum(-2, np.float32)
    return rows.reshape(*rows.shape[:-1], -1, CELL).sum(-1) / CELL**2


def unclipped(planes: np.ndarray) -> Flags:
    """The cells of (C, H, W) samples, with their margin, that have hardly any at 0 or 255."""
    samples = planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    return cell_means((samples == 0) | (samples == 255)).mean(0) < 0.05


def is_grey(colour: Pixels) -> bool:
    """With one channel or with three equal ones, going by a sample of its pixels."""
    some = colour[::7, ::7]
    return bool((some == some[..., :1]).all())


def windows(maps: Floats, least: int) -> Iterator[tuple[int, Floats]]:
    """Sums of (figures, rows, columns) over windows of many shapes, each with its area in cells.

    A side is the picture's, halved any number of times, so that the start of a sequential payload
    or a corner that holds a small picture nearly fills some window. None is under `least` cells
    but the whole picture, which comes first.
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
