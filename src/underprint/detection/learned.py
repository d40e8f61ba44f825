"""The learned detector: each cell's log odds of ±1 changes, and of a picture network's."""

import math
from functools import lru_cache

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.cells import by_cell, is_grey, neighbourhoods, windows
from underprint.detection.lookalikes import has_blocky_colour, is_dithered, is_stippled
from underprint.models.model import Model, Network

_LEAST_CELLS = 16
_DOUBT, _SURE = 1.0, 6.0  # log odds
_EXCUSED = -0.2  # log odds: too low to raise a doubt, and too high to outweigh other cells
_GREYNESS = 1.1  # log odds: with no colours to compare, sensor noise passes for ±1 changes
_SMALLNESS = 1.0  # log odds, for each halving of a window: a scene's own textures are local


def cell_odds(colour: Pixels, model: Model) -> dict[str, Floats]:
    """(rows, columns) for each kind of embedding that the model knows."""
    network = _network(model)

    def measure(tile: Pixels) -> Floats:
        planes = np.broadcast_to(tile.transpose(2, 0, 1), (1, 3, *tile.shape[:2]))
        odds = network(samples=planes)[0]
        if (odds <= _EXCUSED).all():
            return odds
        signed = planes[0].astype(np.int16, order="C")
        excused = has_blocky_colour(signed) | is_stippled(signed) | is_dithered(signed)
        return np.where(excused, np.minimum(odds, _EXCUSED), odds)

    odds = dict(zip(model.card.traits["kinds"], by_cell(colour, measure), strict=True))
    if is_grey(colour):
        odds["plus_minus_one"] -= _GREYNESS
    # Posterising leaves the same residuals as a picture in the low bits, but no adjacent levels.
    if np.diff(np.flatnonzero(np.bincount(colour[::7, ::7, 0].ravel()))).min(initial=2) > 1:
        odds["picture_network"] = np.minimum(odds["picture_network"], _EXCUSED)
    return odds


@lru_cache(1)
def _network(model: Model) -> Network:
    """Kept between pictures, since its tiles are small."""
    return model.for_tiles("detect")


def best_odds(odds: Floats) -> float:
    """The mean log odds of the most suspect region, less a toll for its being only a part."""
    return max(
        float(sums.max()) / area - _SMALLNESS * math.log2(odds.size / area)
        for area, sums in windows(odds[None], _LEAST_CELLS)
    )


def odds_heat(odds: Floats) -> Floats:
    """From 0 where a neighbourhood is in doubt to 1 where it is sure."""
    return ((neighbourhoods(odds) / 9 - _DOUBT) / _SURE).clip(0, 1)
