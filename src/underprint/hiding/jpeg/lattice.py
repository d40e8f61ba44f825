"""Values of the luma's low frequencies that a JPEG re-save leaves readable.

A re-save moves a coefficient to the nearest multiple of its own step, and at a higher quality that
step is no larger. So a multiple of the step at the lowest quality stays in its cell.
"""

from functools import cached_property

import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.pictures.jpeg.dct import BASIS

QUALITIES = range(20, 101)
# libjpeg's weights. With these, a pixel's sum is exact in a float32, on any machine.
LUMA = np.array([19595, 38470, 7471], np.float32) / 65536

# Places in zigzag order, by ascending step in the standard luminance table, and those steps.
# The mean comes late: while it is free, a block can back away from white by any amount.
BANDS = np.array([5, 1, 2, 4, 8, 3, 7, 9, 6, 12, 11, 10, 13, 18, 19, 0, 14, 17, 20, 16, 24, 22, 23])
_STANDARD = np.array(
    [10, 11, 12, 12, 13, 14, 14, 14, 16, 16, 17, 18, 19, 22, 22, 16, 24, 24, 24, 26, 29, 35, 37]
)
_LEAST_STEP = 3  # rounding the pixels hides a finer one
_REACH = 400  # cells on each side of 0
_LATTICE_EVIDENCE = 0.6


def block_pixels(colour: Pixels) -> Pixels:
    """H×W×C -> (rows, columns, 8, 8, C): a view of the whole blocks."""
    rows, columns = len(colour) // 8, colour.shape[1] // 8
    whole = colour[: 8 * rows, : 8 * columns]
    return whole.reshape(rows, 8, columns, 8, colour.shape[2]).swapaxes(1, 2)


def band_values(blocks: Indices, bands: Indices) -> Floats:
    """(blocks, 8, 8, C) -> (blocks, bands): the luma's coefficients, as an encoder finds them."""
    samples = blocks.reshape(-1, blocks.shape[3]).astype(np.float32)
    luma = samples if samples.shape[1] == 1 else np.floor(samples @ LUMA + 0.5)
    return (luma.reshape(-1, 64) - 128) @ BASIS[bands].T


class Lattice:
    """The first `count` bands, cut into cells of whole numbers. Arrays end in an axis of bands."""

    def __init__(self, quality: int, count: int) -> None:
        self.quality, self.bands = quality, BANDS[:count]
        scale = 5000 // quality if quality < 50 else 200 - 2 * quality
        self._coarsest = np.maximum((_STANDARD[:count] * scale + 50) // 100, 1)
        self.steps = np.maximum(self._coarsest, _LEAST_STEP)

    def cells(self, values: Floats) -> Indices:
        shifted = values + (self.steps // 2 + 0.5).astype(np.float32)
        return np.floor(shifted / self.steps.astype(np.float32)).astype(np.int16)

    def safe_range(self, cells: Indices) -> tuple[Floats, Floats]:
        """The ends of the values that every re-save leaves in each cell: at least 2 apart."""
        at = cells + (_REACH + 2 * _REACH * np.arange(len(self.bands)))
        low, high = self._safe_ranges
        return low.take(at), high.take(at)

    def snapped(self, values: Floats) -> Floats:
        """Undo the rounding of a re-saved file's pixels, if its steps can be made out."""
        values, sample = values.copy(), values[:: len(values) // 4096 + 1]
        for band, coarsest in enumerate(self._coarsest):
            # Only a step just under the lattice's leaves values at the edge of a cell.
            telling = sample[np.abs(sample[:, band]) > coarsest / 2, band]
            for step in range(coarsest - 1, max(2, coarsest - 4), -1):
                if np.cos(2 * np.pi / step * telling).sum() > _LATTICE_EVIDENCE * len(telling):
                    values[:, band] = step * np.rint(values[:, band] / step)
                    break
        return values

    @cached_property
    def _safe_ranges(self) -> tuple[Floats, Floats]:
        first = np.outer(self.steps, np.arange(-_REACH, _REACH)) - self.steps[:, None] // 2
        last = first + self.steps[:, None] - 1
        low, high = first - 0.5, last + 0.5
        for finer in range(2, self._coarsest.max() + 1):
            step = np.minimum(finer, self._coarsest)[:, None]
            low = np.maximum(low, first + -first % step - step / 2)
            high = np.minimum(high, last - last % step + step / 2)
        return low.astype(np.float32), high.astype(np.float32)
