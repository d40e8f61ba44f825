"""Weighted stego (Fridrich and Goljan, 2004): where lowest bits were replaced, and how many.

Replacement only raises even samples and only lowers odd ones, so a sample's parity foretells how
it differs from its neighbours. Unlike StegExpose's estimates, this one is local and holds at 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.cells import CELL, neighbourhoods, windows
from underprint.native import kernel
from underprint.threads import map_on_cores

_LEAST_CELLS = 16
_SURENESS = 4  # standard errors
_SMALLNESS = 0.03  # of rate, for each halving of a window: a scene's own quirks are local
_SLACK = 0.05  # an agreement that may be chance
_CLIPPED = 0.05  # the share of samples at 0 or 255 from which a cell's estimate is biased
_SHARED = 0.45  # of each other channel's residual, which has the scene's detail and not the changes
_BANDS = 8  # rows of cells, for one thread at a time
_QUIET = 0.5  # squared levels; a quieter cell counts for no more than this


@dataclass(frozen=True)
class Replacement:
    rates: Floats
    """For each cell, an estimate of the share of samples whose lowest bit was replaced."""
    weights: Floats
    """The inverse of each estimate's variance; 0 where clipping misleads."""
    agreement: Floats
    """The correlation between neighbours' lowest bits, which is at most (1 − rate)²."""
    detailed: int
    """How many cells are not flat."""

    @classmethod
    def measure(cls, colour: Pixels) -> "Replacement":
        """Of contiguous samples, with one channel if they are grey."""
        height, width, channels = colour.shape
        sums = np.zeros((height // CELL, width // CELL, 4), np.float32)

        def add(first: int) -> None:
            last = min(first + _BANDS, len(sums))
            _add_moments(colour, height, width, channels, first, last, sums)

        map_on_cores(add, range(0, len(sums), _BANDS))
        samples = CELL**2 * channels
        rates, energy, agreement, clipped = np.moveaxis(sums, 2, 0) / samples
        weights = (clipped < _CLIPPED) * samples / (4 * (energy + _QUIET))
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


def _residual(samples: Pixels, at: int, up: int, down: int, left: int, right: int) -> int:
    """Four times the error of Ker and Böhme's predictor, given the offsets of the neighbours."""
    return (
        2 * _bend(samples, at, left, right)
        - _bend(samples, at + up, left, right)
        - _bend(samples, at + down, left, right)
    )


def _bend(samples: Pixels, at: int, left: int, right: int) -> int:
    return 2 * np.int64(samples[at]) - samples[at + left] - samples[at + right]


@kernel
def _add_moments(
    samples: Pixels, height: int, width: int, channels: int, first: int, last: int, sums: Floats
) -> None:
    """For some rows of cells, the sums of: rate, squared residual, agreement, clipped samples."""
    line, cells = width * channels, width // CELL
    shared = _SHARED if channels == 3 else 0.0
    for y in range(first * CELL, last * CELL):
        up, down = -line if y else line, line if y < height - 1 else -line
        for cell in range(cells):
            rate = energy = 0.0
            differing = clipped = 0
            for x in range(cell * CELL, (cell + 1) * CELL):
                left = -channels if x else channels
                right = channels if x < width - 1 else -channels
                total = squares = signed = signs = 0
                for at in range(y * line + x * channels, y * line + (x + 1) * channels):
                    level = np.int64(samples[at])
                    residual = _residual(samples, at, up, down, left, right)
                    # Clipping makes every highest sample odd, and every lowest even.
                    sign = int(level % 2 * 2 - 1) if 1 < level < 254 else 0
                    total, squares = total + residual, squares + residual * residual
                    signed, signs = signed + sign * residual, signs + sign
                    differing += (level ^ samples[at + right]) & 1
                    clipped += (level == 0) | (level == 255)
                # Each residual becomes (1 + shared) times its own, less `shared` times the total.
                rate += (1 + shared) * signed - shared * total * signs
                energy += (1 + shared) ** 2 * squares - shared * (2 - shared) * total * total
            to = 4 * (y // CELL * cells + cell)
            sums[to] += rate / 2
            sums[to + 1] += energy / 16
            sums[to + 2] += CELL * channels - 2 * differing
            sums[to + 3] += clipped
