"""Reading a lattice's body: how likely each trit is, after what a re-save may have done."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from underprint.arrays import Floats, Trits
from underprint.hiding.jpeg.declipping import declipped
from underprint.hiding.jpeg.lattice import Lattice
from underprint.hiding.jpeg.spectrum import Spectrum, standard_steps
from underprint.pictures.jpeg.dct import BASIS

# What libjpeg's fast DCT adds to a coefficient, by its place in zigzag order: it rounds down.
_FAST_BIAS = {1: -1.0, 5: -0.4, 6: 1.1}
# Its inverse rounds each step of the file, times one of these, to a whole number. That scales the
# band by a factor which is known for the carrier, and has to be found for a re-saved file.
_FAST_FACTORS = 32 * BASIS[:, 0]
_GAINS = np.linspace(0.9, 1.1, 81, dtype=np.float32)
_GAIN_SAMPLE = 4096
_GAIN_EVIDENCE = 0.3

# The scale of the logistic noise that softens a cell's edges, in levels.
_LEAST_NOISE = 0.2
_NOISE_PER_VALUE = 0.0015
_NOISE_PER_SPARE_STEP = 0.07
# In a block that is wholly clipped: times the re-save's first step, and times the block's contrast.
_CLIPPING_NOISE, _CLIPPING_LOSS = 0.1, 0.01
_FILE_CLIPPING = 0.5  # a file's own coefficients feel only an earlier re-save's clipping
_DECLIPPED_CLIPPING = 0.6
_STRAY_ODDS = 3e-4

SLIGHT_STRAIN = 0.1


class Received:
    """A lattice's values as a picture has them."""

    def __init__(self, lattice: Lattice, spectrum: Spectrum) -> None:
        self._lattice, self._spectrum, numbers = lattice, spectrum, lattice.numbers()
        self._values = spectrum.values(lattice.bands, numbers).T
        # From 0 to 1, how much clipping may have moved each row's values.
        self._clipped = np.sqrt(spectrum.clipped(numbers, 1))
        if spectrum.steps is not None:
            self._clipped *= _FILE_CLIPPING

    def body(self) -> Trits | None:
        """Corrected, or None if the damage is too great."""
        for evidence in self._guesses():
            if (body := self._lattice.code.decode(evidence.likelihoods)) is not None:
                return body
        return None

    def strain(self, written: Trits) -> float:
        """The doubt about the code's `written` trits, as a share of what its parity can settle.

        Decoding fails from about 0.8.
        """
        found = _Evidence(self._lattice, self._values, self._clipped).strain(written)
        if found < SLIGHT_STRAIN or self._declipped is None:
            return found
        return min(found, _Evidence(self._lattice, *self._declipped).strain(written))

    def _guesses(self) -> Iterator["_Evidence"]:
        yield _Evidence(self._lattice, self._values, self._clipped)
        values, clipped = self._declipped or (self._values, self._clipped)
        corrections = _corrections(values, self._lattice)
        for guess in islice(corrections, 0 if self._declipped else 1, None):
            yield _Evidence(self._lattice, guess, clipped)

    @cached_property
    def _declipped(self) -> tuple[Floats, Floats] | None:
        if self._spectrum.steps is not None or not self._clipped.any():
            return None
        lattice = self._lattice
        values = declipped(self._spectrum, lattice.quality, lattice.bands, lattice.numbers())
        return values.T, _DECLIPPED_CLIPPING * self._clipped


def _corrections(values: Floats, lattice: Lattice) -> Iterator[Floats]:
    """(bands, rows) values as they are, and less each guess at the programs' errors."""
    bias = np.array([[_FAST_BIAS.get(band, 0)] for band in lattice.bands], np.float32)
    factors = _FAST_FACTORS[lattice.bands] * lattice.file_steps
    for offset, scale in (0, 1), (bias, 1), (bias, (factors / np.rint(factors))[:, None]):
        yield (guess := (values - offset) * scale)
        gains = _gains(guess[:, -_GAIN_SAMPLE:], lattice.steps)
        if (gains != 1).any():
            yield guess / gains[:, None]


def _gains(values: Floats, steps: Floats) -> Floats:
    """For each band, the factor by which its values are off the lattice, where that is plain."""
    gains = np.ones_like(steps)
    for band, cells in enumerate(values / steps[:, None]):
        if len(telling := cells[np.abs(cells) > 3.5][:512]) >= 16:
            fits = np.cos(telling * (2 * np.pi / _GAINS[:, None])).mean(axis=1)
            if fits.max() > max(_GAIN_EVIDENCE, fits[len(fits) // 2] + 0.1):
                gains[band] = _GAINS[fits.argmax()]
    return gains


class _Evidence:
    def __init__(self, lattice: Lattice, values: Floats, clipped: Floats) -> None:
        self._lattice, self._values = lattice, values
        coarsest, steps = standard_steps(lattice.quality, lattice.bands), lattice.steps
        # A step equal to the lattice's moves nothing, so the next finer one is the worst.
        self._reach = np.minimum(np.maximum(coarsest, 5), steps - 1).astype(np.float32) / 2
        self._noise = _LEAST_NOISE + _NOISE_PER_SPARE_STEP * (steps - 1 - 2 * self._reach)
        loss = _CLIPPING_LOSS * np.abs(values).max(axis=0)
        self._clipping = clipped * (_CLIPPING_NOISE * 2 * self._reach[0] + loss)
        self._blank = (np.abs(values) / lattice.place_steps()).max(axis=0) < 0.5

    def likelihoods(self, part: slice) -> Floats:
        """(trits, 3), for this part of the code's run."""
        lattice = self._lattice
        places = lattice.parity.start + np.arange(part.start, part.stop, part.step)
        band, row = np.divmod(places, lattice.rows)
        values, steps = self._values[band, row], lattice.steps[band]
        noise = self._noise[band] + self._clipping[row] + _NOISE_PER_VALUE * np.abs(values)
        turns = (values / steps - np.arange(3, dtype=np.float32)[:, None]) / 3
        distances = 3 * steps * np.abs(turns - np.rint(turns))
        odds = 0.5 + _STRAY_ODDS - 0.5 * np.tanh((distances - self._reach[band]) / (2 * noise))
        # The writer may have left a calm block's parity out.
        odds[:, self._blank[row] & (places < lattice.parity.stop)] = 1
        return odds.T

    def strain(self, written: Trits) -> float:
        code = self._lattice.code
        odds = self.likelihoods(word := slice(0, code.size, code.words))
        doubts = np.log(odds.sum(axis=1) / odds[np.arange(len(odds)), written[word]]) / np.log(3)
        is_erased = odds.min(axis=1) == 1
        parity = code.parity_size // code.words - is_erased.sum()
        return float(doubts[~is_erased].sum() / max(1, parity))
