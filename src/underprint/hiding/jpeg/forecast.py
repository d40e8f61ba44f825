"""What each move on the lattice costs, and so how many bands to use and how much they hold.

Every band in use is rounded to the lattice, changed or not, and a change is cheap for a value that
lay near the next cell. A class is a weight in third octaves, and where the value lay in its cell.
"""

from collections.abc import Callable

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.coding import envelope, payload
from underprint.coding.distortion import (
    CLASSES,
    FIXED,
    Costs,
    Optimum,
    census,
    optimum,
    uniform_census,
)
from underprint.hiding.jpeg.lattice import LUMA, Lattice, block_pixels
from underprint.hiding.jpeg.sheet import BAND_COUNTS, PILOT_TRITS, Sheet, Spectrum, body_size
from underprint.pictures import Picture

_LEVELS, _PER_OCTAVE, _OFFSETS = 36, 3, 7
_LEVEL, _OFFSET = np.divmod(np.arange(CLASSES), _OFFSETS)
_WEIGHT, _LEAN = 2 ** (_LEVEL / _PER_OCTAVE), (_OFFSET + 0.5) / _OFFSETS - 0.5
_TABLE = _WEIGHT[:, None] * np.column_stack([0 * _LEAN, 1 - 2 * _LEAN, 1 + 2 * _LEAN])
_TABLE[FIXED, 1:] = np.inf

_SAMPLE_BLOCKS = 4096
_CODE_EFFICIENCY = 0.99
_STORING_ERROR = 0.4  # mean squared, of a JPEG of quality 100
_HEADROOM = 4  # levels
_CLIPPED_WEIGHT = 3.6  # a white block has to darken before it can carry anything


def lattice_costs(values: Floats, weights: Floats, lattice: Lattice, sheet: Sheet) -> Costs:
    """For the body, from (blocks, bands) values and a weight of at least 1 for each block."""
    steps = lattice.steps.astype(np.float32)
    octaves = np.log2(weights, dtype=np.float32)[:, None] + 2 * np.log2(steps / steps[0])
    levels = np.rint(_PER_OCTAVE * octaves).clip(max=_LEVELS - 1).astype(np.uint8)
    lean = values / steps - lattice.cells(values)
    offsets = ((lean + 0.5) * _OFFSETS).clip(0, _OFFSETS - 1).astype(np.uint8)
    return Costs((levels * _OFFSETS + offsets).ravel()[sheet.body], _TABLE)


def clipping_weights(blocks: Pixels) -> Floats:
    """How many times its own error a change makes in each block: (blocks, 8, 8, C) -> (blocks,)."""
    near = blocks + np.uint8(_HEADROOM) < 2 * _HEADROOM  # it wraps around at white
    shares = near.reshape(len(blocks), -1) @ np.tile(LUMA if near.shape[3] == 3 else 1, 64) / 64
    return (1 + (_CLIPPED_WEIGHT - 1) * shares**2).astype(np.float32)


class Forecast:
    """Payload against error for one cover and quality, judged on a sample of its blocks."""

    def __init__(self, cover: Picture, quality: int) -> None:
        spectrum, pixels = Spectrum(cover), block_pixels(cover.colour)
        self._options: list[_Option] = []
        if spectrum.size < 2 * PILOT_TRITS:
            return
        count = min(spectrum.size, _SAMPLE_BLOCKS)
        numbers = np.arange(count) * spectrum.size // count
        values = spectrum.values(BAND_COUNTS[-1], numbers)
        weights = clipping_weights(pixels[np.divmod(numbers, pixels.shape[1])])
        for bands in BAND_COUNTS:
            option = _Option(values[:, :bands], weights, Lattice(quality, bands), spectrum.size)
            if option.room:
                self._options.append(option)

    def room(self, psnr: float) -> int:
        """The bytes of content that leave the cover at about this PSNR."""
        return max(
            (option.size_at(255**2 / 10 ** (psnr / 10)) for option in self._options), default=0
        )

    def lattice(self, size: int) -> Lattice:
        """The one that holds this much content with the least error."""
        roomy = (option for option in self._options if option.room >= size)
        return min(roomy, key=lambda option: option.error_at(size)).lattice


class _Option:
    """One number of bands. Errors are mean squares."""

    def __init__(self, values: Floats, weights: Floats, lattice: Lattice, blocks: int) -> None:
        self.lattice, sheet = lattice, Sheet(*values.shape)
        self._counts = census(lattice_costs(values, weights, lattice, sheet).classes)
        self._bytes_per_bit = _CODE_EFFICIENCY * blocks / len(values) / 8
        self._error_per_cost = lattice.steps[0] ** 2 / (64 * len(values))
        # The pilot and the parity take any of three cells.
        rounding = (values / lattice.steps - lattice.cells(values)) ** 2
        rounding.flat[~sheet.body] = 3 / 4
        self._least_error = _STORING_ERROR + (weights @ rounding @ lattice.steps**2) / (
            64 * len(values)
        )
        body = body_size(blocks, len(lattice.bands))
        self.room = payload.room(_TABLE, uniform_census(body))

    def size_at(self, error: float) -> int:
        size = self._size(self._ideal(lambda ideal: self._error(ideal) >= error))
        return max(0, min(size, self.room))

    def error_at(self, size: int) -> float:
        return self._error(self._ideal(lambda ideal: self._size(ideal) >= size))

    def _ideal(self, enough: Callable[[Optimum], bool]) -> Optimum:
        return optimum(_TABLE, self._counts, enough)

    def _size(self, ideal: Optimum) -> int:
        return int(ideal.bits * self._bytes_per_bit) - envelope.OVERHEAD

    def _error(self, ideal: Optimum) -> float:
        return float(self._least_error + ideal.cost * self._error_per_cost)
