"""Running a picture-to-picture network on any size, in bounded memory and without seams."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.models.model import Model
from underprint.threads import map_on_cores

TILE = 640


class _Span(NamedTuple):
    """A tile along one axis."""

    place: slice
    seen: slice
    kept: slice
    """Its place in what it sees."""


def run_tiled(
    model: Model,
    network: str,
    pictures: dict[str, Pixels],
    *,
    out: Pixels | None = None,
    tile: int = TILE,
) -> Pixels:
    """The network's 8-bit output for H×W×3 inputs whose sides are multiples of the card's.

    Each tile is run with a margin as wide as the network's reach and on the same grid, so the
    result is that of one pass over the whole picture. It goes into `out`, which may be no input.
    """
    shape = next(iter(pictures.values())).shape
    result = np.empty(shape, np.uint8) if out is None else out
    multiple = model.card.traits["multiple"]
    margin = round_up(max(1, model.card.traits["reach"]), multiple)
    tiles = list(product(*(_spans(side, tile, margin) for side in shape[:2])))
    run = model.for_tiles(network) if len(tiles) > 1 else partial(model.run, network)

    def fill(spans: tuple[_Span, ...]) -> None:
        rows, columns = spans
        output = run(
            **{name: to_planes(p[rows.seen, columns.seen]) for name, p in pictures.items()}
        )
        result[rows.place, columns.place] = to_pixels(output[..., rows.kept, columns.kept])

    map_on_cores(fill, tiles)
    return result


def to_planes(pixels: Pixels) -> Floats:
    """H×W×3 -> (1, 3, H, W) in [0, 1]."""
    return np.divide(pixels.transpose(2, 0, 1)[None], 255, dtype=np.float32, order="C")


def to_pixels(planes: Floats) -> Pixels:
    """The inverse of `to_planes`, rounded and clipped."""
    return np.stack(list(np.rint(255 * planes[0]).clip(0, 255).astype(np.uint8)), 2)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _spans(length: int, tile: int, margin: int) -> list[_Span]:
    """About equal, so that the cores finish together, and in whole margins, to keep any grid."""
    count = -(-length // tile)
    step = round_up(-(-length // count), margin)
    spans = []
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(0, start - margin)
        kept = slice(start - first, stop - first)
        spans.append(_Span(slice(start, stop), slice(first, stop + margin), kept))
    return spans
