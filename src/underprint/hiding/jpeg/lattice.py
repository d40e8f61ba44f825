"""Where a carrier that survives a re-save keeps its trits, and the pilot that says so.

A re-save moves a coefficient by up to half of its own step, and at a higher quality that step is
no larger. So a multiple of a step at least as large stays in or near its cell, whose number modulo
3 is a trit. The places run band by band: the pilot, the parity, and then the body.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding.keys import KEY_BYTES, keystream
from underprint.coding.ldpc import Code
from underprint.hiding.jpeg.spectrum import FEWEST_BLOCKS, QUALITIES, Spectrum, standard_steps
from underprint.hiding.scatter import scattered


class Margin(NamedTuple):
    """A step is `stretch` times the re-save's, plus `extra`. `degree` is the code's."""

    stretch: float
    extra: int
    degree: int


# Places in zigzag order, by ascending step. The mean is left out: decoders disagree on it by most
# of a step, and while it is free, a block can back away from white by any amount.
BANDS = np.array(
    [5, 2, 4, 1, 8, 3, 7, 9, 12, 6, 11, 10, 13, 18, 19, 14, 17, 20, 16, 24, 22, 23, 15, 25]
)
MARGINS = (
    *(Margin(1, 0, 44), Margin(1, 1, 24), Margin(1.25, 1, 18)),
    *(Margin(1.5, 2, 16), Margin(2, 3, 10), Margin(2, 9, 8)),
)
# How many bands, and of how many blocks at most. A short secret leaves most of a large cover alone.
EXTENTS = (
    *((2, 2048 << doubling) for doubling in range(9)),
    *((bands, None) for bands in (2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 20, 22, 24)),
)

_LEAST_STEP = 6  # a fast DCT and the rounding of pixels each move a value by about 1
_PILOT_PLACES = 192
_PILOT_SIGMAS = 6.5  # by chance, for any lattice, in under one picture of 10**6


@dataclass(frozen=True)
class Lattice:
    """For a picture of this many `blocks`. `margin` and `extent` number the items of the tables."""

    blocks: int
    quality: int
    margin: int
    extent: int

    @property
    def bands(self) -> Indices:
        return BANDS[: EXTENTS[self.extent][0]]

    @property
    def rows(self) -> int:
        """How many of the blocks it takes."""
        return min(self.blocks, EXTENTS[self.extent][1] or self.blocks)

    @property
    def steps(self) -> Floats:
        return _steps(self.quality, MARGINS[self.margin], self.bands)

    @property
    def pilot_step(self) -> float:
        return _pilot_step(self.quality)

    @property
    def file_steps(self) -> Floats:
        """The carrier's own: the lattice's, for a band that lies on it in every block, and else 1.

        A decoder with libjpeg's fast DCT misreads a step of 1 by up to 9%, and one of 6 by 2%.
        """
        steps = self.steps if self.rows == self.blocks else np.ones_like(self.steps)
        # The pilot is rounded to the first band's, which has to leave it well inside its cell.
        if 2 * steps[0] > self.pilot_step:
            steps[0] = 1
        return steps

    @cached_property
    def code(self) -> Code:
        places = self.rows * len(self.bands) - self.pilot.stop
        return Code(places, MARGINS[self.margin].degree)

    @property
    def pilot(self) -> slice:
        return slice(0, min(self.blocks, _PILOT_PLACES))

    @property
    def parity(self) -> slice:
        return slice(self.pilot.stop, self.pilot.stop + self.code.parity_size)

    @property
    def data(self) -> slice:
        return slice(self.parity.stop, self.parity.stop + self.code.data_size)

    def pilot_trits(self) -> Trits:
        """Each 1 or 2. A writer may put 0 in place of some."""
        signs = _pilot_signs()[self.quality - QUALITIES.start, self.margin, self.extent]
        return (signs[self.pilot] % 3).astype(np.uint8)

    def place_steps(self) -> Floats:
        """(bands, rows)."""
        steps = self.steps.repeat(self.rows)
        steps[self.pilot] = self.pilot_step
        return steps.reshape(-1, self.rows)

    def numbers(self) -> Indices:
        """Each row's block."""
        return scattered(self.blocks, self.rows)


def find_lattice(spectrum: Spectrum) -> Lattice | None:
    """The one that the pilot names, if there is a pilot."""
    if spectrum.size < FEWEST_BLOCKS:
        return None
    values = spectrum.values(BANDS[:1], scattered(spectrum.size, _PILOT_PLACES)).T
    steps = np.array([_pilot_step(quality) for quality in QUALITIES])
    seen = (np.rint(values / steps[:, None]) + 1) % 3 - 1
    sums = np.einsum("qmep,qp->qme", _pilot_signs()[..., : seen.shape[1]], seen)
    scores = sums / np.sqrt(np.count_nonzero(seen, axis=1).clip(1))[:, None, None]
    quality, margin, extent = map(int, np.unravel_index(scores.argmax(), scores.shape))
    found = scores.max() >= _PILOT_SIGMAS
    return Lattice(spectrum.size, QUALITIES[quality], margin, extent) if found else None


def _steps(quality: int, margin: Margin, bands: Indices) -> Floats:
    steps = np.ceil(margin.stretch * standard_steps(quality, bands))
    return (np.maximum(steps, _LEAST_STEP) + margin.extra).astype(np.float32)


def _pilot_step(quality: int) -> float:
    return float(_steps(quality, MARGINS[-1], BANDS[:1])[0])


@cache
def _pilot_signs() -> Indices:
    shape = len(QUALITIES), len(MARGINS), len(EXTENTS), _PILOT_PLACES
    stream = keystream(bytes(KEY_BYTES), "pilot signs", math.prod(shape) // 8)
    return 1 - 2 * np.unpackbits(np.frombuffer(stream, np.uint8)).view(np.int8).reshape(shape)
