"""Running a picture-to-picture network on any size, in bounded memory and without seams."""

import numpy as np

from underprint.arrays import Pixels
from underprint.models import Model

TILE = 768


def run_tiled(model: Model, network: str, *, tile: int = TILE, **pictures: Pixels) -> Pixels:
    """The network's 8-bit output for H×W×3 inputs whose sides are multiples of the card's.

    Each tile is run with a margin as wide as the network's reach and on the same grid, so the
    result is that of one pass over the whole picture.
    """
    multiple = model.card.traits["multiple"]
    tile, margin = round_up(tile, multiple), round_up(model.card.traits["reach"], multiple)
    result = np.empty_like(next(iter(pictures.values())), order="C")
    for rows, seen_rows, kept_rows in _spans(result.shape[0], tile, margin):
        for columns, seen_columns, kept_columns in _spans(result.shape[1], tile, margin):
            inputs = {name: _planes(p[seen_rows, seen_columns]) for name, p in pictures.items()}
            output = model.run(network, **inputs)[0, :, kept_rows, kept_columns]
            result[rows, columns] = np.rint(255 * output).clip(0, 255).transpose(1, 2, 0)
    return result


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _spans(length: int, tile: int, margin: int) -> list[tuple[slice, slice, slice]]:
    """For each tile along one axis: its place, what it sees, and its place in what it sees."""
    spans = []
    for start in range(0, length, tile):
        stop, first = min(start + tile, length), max(0, start - margin)
        kept = slice(start - first, stop - first)
        spans.append((slice(start, stop), slice(first, stop + margin), kept))
    return spans


def _planes(pixels: Pixels) -> np.ndarray:
    """H×W×3 -> (1, 3, H, W) in [0, 1]."""
    return np.divide(pixels.transpose(2, 0, 1)[None], 255, dtype=np.float32, order="C")
