"""Weighted stego (Fridrich and Goljan, 2004): where lowest bits were replaced, and how many.

Replacement only raises even samples and only lowers odd ones, so a sample's parity foretells how
it differs from its neighbours. Unlike StegExpose's estimates, this one is local and holds at 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.cells import (
    CELL,
    MARGIN,
    by_cell,
    cell_means,
    neighbourhoods,
    unclipped,
    windows,
)
from underprint.pictures import Picture

_LEAST_CELLS = 16
_SURENESS = 4  # standard errors
_SMALLNESS = 0.03  # of rate, for each halving of a window: a scene's own quirks are local
_SLACK = 0.05  # an agreement that may be chance
_REPEAT = 0.4  # a correlation; that of independent changes is within 0.2
_QUIET = 0.5  # squared levels; a quieter cell counts for no more than this


@dataclass(frozen=True)
class Replacement:
    rates: Floats
    """For each cell, an estimate of the share of samples whose lowest bit was replaced."""
    weights: Floats
    """The inverse of each estimate's variance; 0 where clipping, dither or a palette misleads."""
    agreement: Floats
    """The correlation between neighbours' lowest bits, which is at most (1 − rate)²."""
    detailed: int
    """How many cells are not flat."""

    @classmethod
    def measure(cls, colour: Pixels) -> "Replacement":
        rates, energy, agreement, usable = by_cell(colour, _moments)
        usable *= not _has_palette(colour)
        weights = usable * CELL**2 * colour.shape[2] / (4 * (energy + _QUIET))
        return cls(rates, weights, agreement, int(np.count_nonzero(energy)))

    def score(self) -> float:
        """The highest rate that some region surely has."""
        weighted = [self.weights * x for x in (1, self.rates, self.rates**2, self.agreement)]
        best = 0.0
        for area, (cells, weight, *sums) in windows(
            np.stack([self.weights > 0, *weighted]), _LEAST_CELLS
        ):
            weight = np.maximum(weight, 1e-3)
            rate, square, agreement = (total / weight for total in sums)
            # Where cells disagree by more than their weights allow, their scatter is the guide.
            variance = np.maximum(1 / weight, (square - rate**2) / np.maximum(cells - 1, 1))
            # A plateau, such as a crushed black, imitates a rate that its own bits rule out.
            possible = agreement < np.maximum(1 - rate, 0) ** 2 + _SLACK
            sure = (possible * rate - _SURENESS * np.sqrt(variance)).max()
            best = max(best, sure - _SMALLNESS * math.log2(self.rates.size / area))
        return min(float(best), 1)

    def rate(self) -> float:
        """Of the whole picture. Rows count alike, so that a smooth one does not speak for all."""
        known = np.flatnonzero(self.weights.any(1))
        raw, agreement = (
            np.average(figure[known], 1, self.weights[known])
            for figure in (self.rates, self.agreement)
        )
        # Where neighbours' bits agree, their own changes add to the estimate (Ker and Böhme, 2008):
        # raw = rate · (1 + agreement / (1 − rate)).
        half = (1 + agreement + raw) / 2
        rates = np.where(agreement > _SLACK, half - np.sqrt(np.maximum(half**2 - raw, 0)), raw)
        return float(np.interp(np.arange(len(self.rates)), known, rates).mean().clip(0, 1))

    def heat(self) -> Floats:
        """Twice the rate that each cell's neighbourhood surely has, up to 1."""
        weight = neighbourhoods(self.weights) + 1e-3
        rate = neighbourhoods(self.rates * self.weights) / weight
        return (2 * (rate - _SURENESS / np.sqrt(weight))).clip(0, 1)


def _has_palette(colour: Pixels) -> bool:
    """Whether it is in few colours. Replacement would have split each of them into eight."""
    step = max(1, math.isqrt(colour.size >> 20))
    colours = Picture(colour[::step, ::step]).to_pil().convert("RGB").getcolors(256) or []
    return any(np.ptp(rgb) for _, rgb in colours)


def _moments(tile: Pixels) -> Floats:
    """Each cell's rate, mean squared residual, agreement, and whether they can be used."""
    planes = np.ascontiguousarray(tile.transpose(2, 0, 1), np.int16)
    near = planes[:, MARGIN - 1 : 1 - MARGIN, MARGIN - 1 : 1 - MARGIN]
    samples = near[:, 1:-1, 1:-1]
    # Four times the error of Ker and Böhme's predictor.
    down = 2 * near[:, 1:-1] - near[:, :-2] - near[:, 2:]
    residual = (2 * down[..., 1:-1] - down[..., :-2] - down[..., 2:]).astype(np.float32) / 4
    if len(planes) == 3 and (planes != planes[0]).any():
        # The other two channels share the scene's detail, and not this one's changes.
        residual = 1.45 * residual - 0.45 * residual.sum(0)
    agreement = 1 - 2 * ((samples ^ near[:, 1:-1, 2:]) & 1)
    figures = (4 * (samples & 1) - 2) * residual, residual**2, agreement
    rate, energy, agreement = (cell_means(figure).mean(0) for figure in figures)
    # A browser's ordered dither between two levels imitates replacement, but repeats every 8 rows.
    halves = residual.reshape(len(planes), -1, 2, CELL // 2, residual.shape[2])
    repeat = cell_means((halves * halves[:, :, ::-1]).reshape(residual.shape)).mean(0)
    return np.stack([rate, energy, agreement, unclipped(planes) & (repeat <= _REPEAT * energy)])
