"""The reader of format 1's lattice, which is no longer written."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding import reed_solomon
from underprint.coding.keys import KEY_BYTES, keystream
from underprint.coding.trits import mod3
from underprint.hiding.jpeg.spectrum import FEWEST_BLOCKS, QUALITIES, Spectrum, standard_steps

_BANDS = np.array(
    [5, 1, 2, 4, 8, 3, 7, 9, 6, 12, 11, 10, 13, 18, 19, 0, 14, 17, 20, 16, 24, 22, 23]
)
_BAND_COUNTS = 2, 4, 8, 11, 15, 17, 20, 23
_LEAST_STEP = 3
_PILOT_TRITS = 64
_PILOT_MATCHES = 48  # by chance, for any lattice, in one picture of 10**8
_LATTICE_EVIDENCE = 0.6


@dataclass(frozen=True)
class Lattice1:
    quality: int
    bands: Indices

    def read_body(self, spectrum: Spectrum) -> Trits | None:
        """Corrected, or None if the damage is too great."""
        values = spectrum.values(self.bands, np.arange(spectrum.size))
        steps = standard_steps(self.quality, self.bands)
        if spectrum.steps is None:
            _snap(values, steps)
        trits = _trits(values, steps).ravel()

        size = reed_solomon.parity_size(len(trits) - _PILOT_TRITS)
        is_body = np.ones(values.shape, bool)
        is_body[_pilot_blocks(spectrum.size), 0] = False
        is_early = np.arange(len(self.bands)) < -(-(size + _PILOT_TRITS) // spectrum.size)
        free = np.flatnonzero(is_body & is_early)
        parity = free[np.arange(size) * len(free) // size]
        is_body.flat[parity] = False
        return reed_solomon.correct(trits[is_body.ravel()], trits[parity])


def find_lattice_1(spectrum: Spectrum) -> Lattice1 | None:
    """The one that the pilot names, if there is a pilot."""
    if spectrum.size < FEWEST_BLOCKS:
        return None
    values = spectrum.values(_BANDS[:1], _pilot_blocks(spectrum.size))
    seen = np.array([_trits(values, standard_steps(each, _BANDS[:1])).T for each in QUALITIES])
    matches = (seen == _pilots()[QUALITIES.start :]).sum(axis=2)
    quality, count = np.unravel_index(matches.argmax(), matches.shape)
    found = matches.max() >= _PILOT_MATCHES
    return Lattice1(QUALITIES[quality], _BANDS[: _BAND_COUNTS[count]]) if found else None


def _trits(values: Floats, standard: Indices) -> Trits:
    steps = np.maximum(standard, _LEAST_STEP)
    shifted = values + (steps // 2 + 0.5).astype(np.float32)
    return mod3(np.floor(shifted / steps.astype(np.float32)).astype(np.int16))


def _snap(values: Floats, standard: Indices) -> None:
    """Undo the rounding of a re-saved file's pixels, if its steps can be made out."""
    sample = values[:: len(values) // 4096 + 1]
    for band, coarsest in enumerate(standard):
        # Only a step just under the lattice's leaves values at the edge of a cell.
        telling = sample[np.abs(sample[:, band]) > coarsest / 2, band]
        for step in range(coarsest - 1, max(2, coarsest - 4), -1):
            if np.cos(2 * np.pi / step * telling).sum() > _LATTICE_EVIDENCE * len(telling):
                values[:, band] = step * np.rint(values[:, band] / step)
                break


def _pilot_blocks(blocks: int) -> Indices:
    numbers = np.arange(_PILOT_TRITS)
    return numbers * blocks // _PILOT_TRITS + numbers**3 % (blocks // _PILOT_TRITS)


@cache
def _pilots() -> Trits:
    shape = QUALITIES.stop, len(_BAND_COUNTS), _PILOT_TRITS
    stream = keystream(bytes(KEY_BYTES), "pilots", int(np.prod(shape)))
    return np.frombuffer(stream, np.uint8).reshape(shape) % 3
