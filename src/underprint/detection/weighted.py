"""Weighted stego (Fridrich and Goljan, 2004): where lowest bits were replaced, and how many.

Replacement only raises even samples and only lowers odd ones, so a sample's parity foretells how
it differs from its neighbours. Unlike StegExpose's estimates, this one is local and holds at 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.cells import CELL, MARGIN, by_cell, windows

_LEAST_CELLS = 16
_SURENESS = 4  # standard errors
_SMALLNESS = 0.03  # of rate, for each halving of a window: a scene's own quirks are local
_QUIET = 0.5  # squared levels; a quieter cell counts for no more than this


@dataclass(frozen=True)
class Replacement:
    rates: Floats
    """For each cell, an estimate of the share of samples whose lowest bit was replaced."""
    weights: Floats
    """The inverse of each estimate's variance; 0 where clipping would mimic replacement."""
    detailed: int
    """How many cells are not flat."""

    @classmethod
    def measure(cls, colour: Pixels) -> "Replacement":
        rates, energy, clipped = by_cell(colour, _moments)
        weights = (clipped < 0.05) * CELL**2 * colour.shape[2] / (4 * (energy + _QUIET))
        return cls(rates, weights, int(np.count_nonzero(energy)))

    def score(self) -> float:
        """The highest rate that some region surely has."""
        best, maps = 0.0, np.stack([self.rates * self.weights, self.weights])
        for area, (total, weight) in windows(maps, _LEAST_CELLS):
            weight = np.maximum(weight, 1e-3)
            sure = (total / weight - _SURENESS / np.sqrt(weight)).max()
            best = max(best, sure - _SMALLNESS * math.log2(self.rates.size / area))
        return min(float(best), 1)

    def rate(self) -> float:
        """Of the whole picture. Rows count alike, so that a smooth one does not speak for all."""
        weight = self.weights.sum(1)
        known = np.flatnonzero(weight)
        if not len(known):
            return 0
        rates = (self.rates * self.weights).sum(1)[known] / weight[known]
        return float(np.interp(np.arange(len(weight)), known, rates).mean().clip(0, 1))


def _moments(tile: Pixels) -> Floats:
    """Each cell's rate, mean squared residual and share of samples at the ends of the range."""
    planes = np.ascontiguousarray(tile.transpose(2, 0, 1), np.int16)
    near = planes[:, MARGIN - 1 : 1 - MARGIN, MARGIN - 1 : 1 - MARGIN]
    samples = near[:, 1:-1, 1:-1]
    # Four times the error of Ker and Böhme's predictor.
    down = 2 * near[:, 1:-1] - near[:, :-2] - near[:, 2:]
    residual = (2 * down[..., 1:-1] - down[..., :-2] - down[..., 2:]).astype(np.float32) / 4
    if len(planes) == 3 and (planes != planes[0]).any():
        # The other two channels share the scene's detail, and not this one's changes.
        residual = 1.45 * residual - 0.45 * residual.sum(0)
    figures = (4 * (samples & 1) - 2) * residual, residual**2, (samples == 0) | (samples == 255)
    means = np.stack([figure.mean(0, np.float32) for figure in figures])
    rows = means.reshape(3, -1, CELL, means.shape[2]).mean(2)
    return rows.reshape(3, rows.shape[1], -1, CELL).mean(3)
