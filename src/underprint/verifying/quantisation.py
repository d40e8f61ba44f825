"""What JPEG left of a faint change to a known picture.

A mark is far smaller than JPEG's steps. It shows only where it tipped a coefficient that lay near
the end of its step, so those few coefficients hold all the evidence.
"""

import numpy as np

from underprint.arrays import Floats
from underprint.pictures.jpeg.dct import BASIS

STEPS = np.arange(4, 128, dtype=np.float32)
ON_STEP, LEAST_MERIT = 1.0, 0.45  # levels from a multiple; about the share that must be so near
BLOCKS, FEWEST = 600, 3
FEWEST_FOUND = 8  # of the 64 frequencies
DOUBT = 1.0  # levels: how far a coefficient may be from the one expected
UNSEEN = 1000  # the step of a frequency that is all zeros


class Quantised:
    """A plane of brightness, with the steps that its blocks were rounded to. They may all be 1."""

    def __init__(self, grey: Floats) -> None:
        self._shape, coefficients = grey.shape, _coefficients(grey)
        sample = coefficients[:: max(len(coefficients) // BLOCKS, 1)]
        steps = np.array([_step(column) for column in sample.T], np.float32)
        # Steps grow with frequency. Where few values are not 0, clipped pixels suggest a small one.
        for place in range(8, len(steps)):
            if steps[place] < np.median(steps[place - 8 : place].clip(0, STEPS[-1])) / 3:
                steps[place] = UNSEEN
        self.is_jpeg = np.count_nonzero((steps > 1) & (steps < UNSEEN)) >= FEWEST_FOUND
        self._steps = steps if self.is_jpeg else np.ones_like(steps)
        self._values = np.rint(coefficients / self._steps) * self._steps

    def misfit(self, expected: Floats) -> float:
        """How far, on average, it lies outside the steps that were seen."""
        outside = abs(_coefficients(expected) - self._values) - self._steps / 2
        return float(outside.clip(0, 8).mean())

    def tipping(self, expected: Floats) -> Floats:
        """The slope of the log-likelihood of what was seen, for a change in each pixel."""
        error = self._values - _coefficients(expected)
        # With logistic noise, each end of the step pushes inwards as a sigmoid does.
        ends = (np.tanh(0.85 * (error + way * self._steps / 2) / DOUBT) for way in (1, -1))
        slopes = sum(ends) * (abs(error) < self._steps / 2 + 4 * DOUBT)
        height, width = (side // 8 for side in self._shape)
        blocks = (slopes @ BASIS).reshape(height, width, 8, 8).swapaxes(1, 2)
        plane = np.zeros(self._shape, np.float32)
        plane[: 8 * height, : 8 * width] = blocks.reshape(8 * height, -1)
        return plane


def _coefficients(grey: Floats) -> Floats:
    height, width = (side // 8 for side in grey.shape)
    blocks = grey[: 8 * height, : 8 * width].reshape(height, 8, width, 8).swapaxes(1, 2)
    return (blocks.reshape(-1, 64) - 128) @ BASIS.T


def _step(values: Floats) -> float:
    values = abs(values[abs(values) > 2])
    if len(values) < FEWEST:
        return UNSEEN
    misses = abs(values - np.rint(values / STEPS[:, None]) * STEPS[:, None])
    # Chance puts a share of 2 / step that near a multiple.
    chance = 2 * ON_STEP / STEPS
    merits = ((misses < ON_STEP).mean(1) - chance) / (1 - chance) * (1 - chance / 2)
    merits -= 0.2 * misses.clip(0, ON_STEP).mean(1)
    return float(STEPS[merits.argmax()]) if merits.max() > LEAST_MERIT else 1
