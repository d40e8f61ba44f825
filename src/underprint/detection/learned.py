"""The learned detector: each cell's log odds of ±1 changes, and of a picture network's."""

import math

import numpy as np

from underprint.arrays import Flags, Floats, Pixels
from underprint.detection.cells import CELL, MARGIN, by_cell, neighbourhoods, windows
from underprint.models import Model

_LEAST_CELLS = 16
_DOUBT, _SURE = 1.0, 6.0  # log odds
_BLOCKY = 0.4  # the steps in colour within pairs of pixels, over those between pairs
_GREYNESS = 1.1  # log odds: with no colours to compare, sensor noise passes for ±1 changes
_SMALLNESS = 1.0  # log odds, for each halving of a window: a scene's own textures are local


def cell_odds(colour: Pixels, model: Model) -> dict[str, Floats]:
    """(rows, columns) for each kind of embedding that the model knows."""

    def measure(tile: Pixels) -> Floats:
        planes = np.broadcast_to(tile.transpose(2, 0, 1), (1, 3, *tile.shape[:2]))
        odds = model.run("detect", samples=planes)[0]
        return np.where(_has_blocky_colour(planes[0]), np.minimum(odds, 0), odds)

    odds = dict(zip(model.card.traits["kinds"], by_cell(colour, measure), strict=True))
    some = colour[::7, ::7]
    if not np.ptp(some, axis=2).any():
        odds["plus_minus_one"] -= _GREYNESS
    # Posterising leaves the same residuals as a picture in the low bits, but no adjacent levels.
    if np.diff(np.unique(some[..., 0])).min(initial=2) > 1:
        odds["picture_network"] = np.minimum(odds["picture_network"], 0)
    return odds


def _has_blocky_colour(planes: Pixels) -> Flags:
    """The cells whose colour changes only every second pixel, as HEIC and video decoders leave it.

    That looks like a picture network's weave, but no payload would have left it so.
    """
    colour = planes[0].astype(np.int16) - planes[2]
    inner, later = slice(MARGIN, -MARGIN), slice(MARGIN + 1, 1 - MARGIN)
    blocky = []
    for plane in (colour, colour.T):
        steps = np.abs(plane[later, inner] - plane[inner, inner])
        by_phase = steps.reshape(-1, CELL // 2, 2, steps.shape[1]).sum(1)
        sums = by_phase.reshape(len(by_phase), 2, -1, CELL).sum(3)
        blocky.append(sums.min(1) < _BLOCKY * sums.max(1))
    return blocky[0] & blocky[1].T


def best_odds(odds: Floats) -> float:
    """The mean log odds of the most suspect region, less a toll for its being only a part."""
    return max(
        float(sums.max()) / area - _SMALLNESS * math.log2(odds.size / area)
        for area, sums in windows(odds[None], _LEAST_CELLS)
    )


def odds_heat(odds: Floats) -> Floats:
    """From 0 where a neighbourhood is in doubt to 1 where it is sure."""
    return ((neighbourhoods(odds) / 9 - _DOUBT) / _SURE).clip(0, 1)
