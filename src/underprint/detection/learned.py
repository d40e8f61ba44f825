"""The learned detector: the log odds of each kind of embedding against none, region by region."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.cells import CELL, PATCH, patch_grid, windows
from underprint.detection.features import describe
from underprint.detection.weighted import Replacement
from underprint.models.model import Model, Network

CLASSES = ("clean", "lsb_matching", "lsb_replacement", "picture_network")
_MOST_PATCHES = 300
_LEAST_PATCHES = 4
_SMALLNESS = 1.5  # log odds, for each halving of a window: a scene's own textures are local
# Replacement pays one toll for any part, since weighted stego must find it too.
_PART, _LEAST_REPLACED = 5.5, 8  # log odds, and patches
_MAP_STRIDE, _MOST_MAPPED = 24, 1500
_DOUBT, _SURE = 1.0, 4.0  # log odds


@dataclass(frozen=True)
class Odds:
    """Each in the region where it is highest, less a toll for that being only a part."""

    plus_minus_one: float
    """LSB matching or replacement."""
    replacement: float
    picture_network: float
    novelty: float
    """How far a typical patch is from all that were learned from. Theirs is about 1."""

    @classmethod
    def measure(cls, colour: Pixels, replacement: Replacement, model: Model) -> "Odds":
        tops, lefts = patch_grid(colour.shape[0], colour.shape[1], PATCH, _MOST_PATCHES)
        features = describe(colour, replacement, tops, lefts)
        networks = _networks(model)
        evidence = networks["evidence"](features=features).T.reshape(-1, len(tops), len(lefts))
        regions = list(windows(evidence, _LEAST_PATCHES))
        areas = np.concatenate([np.full(sums[0].size, area) for area, sums in regions])
        tolls = _SMALLNESS * np.log2(len(features) / areas)
        pooled = np.hstack([sums.reshape(len(sums), -1) for _, sums in regions]).T
        changes, replaced, picture = _odds(pooled, model)
        novelty = float(np.median(networks["novelty"](features=features)))
        return cls(
            float((changes - tolls).max()),
            float((replaced - _PART).max(initial=replaced[0], where=areas >= _LEAST_REPLACED)),
            float((picture - tolls).max()),
            novelty,
        )


def odds_heat(colour: Pixels, replacement: Replacement, model: Model) -> Floats:
    """For each cell, from 0 where the patch around it is in doubt to 1 where that is sure."""
    starts = patch_grid(colour.shape[0], colour.shape[1], _MAP_STRIDE, _MOST_MAPPED)
    evidence = _networks(model)["evidence"](features=describe(colour, replacement, *starts))
    odds = _odds(evidence, model).max(0).reshape(len(starts[0]), -1)
    rows, columns = (
        np.abs(CELL * (np.arange(cells)[:, None] + 0.5) - (start + PATCH / 2)).argmin(1)
        for cells, start in zip(replacement.rates.shape, starts, strict=True)
    )
    return ((odds[rows][:, columns] - _DOUBT) / _SURE).clip(0, 1)


def _odds(sums: Floats, model: Model) -> Floats:
    """(regions, evidence) -> (3, regions), in the order of the fields of `Odds`."""
    clean, matching, replaced, picture = _networks(model)["judge"](sums=sums).T
    return np.stack([np.logaddexp(matching, replaced), replaced, picture]) - clean


@lru_cache(1)
def _networks(model: Model) -> dict[str, Network]:
    """On one core each, since they are small."""
    return {name: model.for_tiles(name) for name in ("evidence", "judge", "novelty")}
