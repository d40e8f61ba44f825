"""The trits of a carrier that survives a re-save, one for each block and band, and their reader.

A pilot names the lattice. The body is a run for the embedding code, and parity protects it.
"""

from functools import cache

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding import reed_solomon
from underprint.coding.keys import KEY_BYTES, keystream
from underprint.coding.trits import mod3
from underprint.hiding.jpeg.lattice import BANDS, QUALITIES, Lattice, band_values, block_pixels
from underprint.pictures import Picture
from underprint.pictures.jpeg import Jpeg

BAND_COUNTS = 2, 4, 8, 11, 15, 17, 20, 23
PILOT_TRITS = 64

_PILOT_MATCHES = 48  # by chance, for any lattice, in one picture of 10**8
_STRIP_BLOCKS = 4096


def body_size(blocks: int, bands: int) -> int:
    rest = blocks * bands - PILOT_TRITS
    return rest - reed_solomon.parity_size(rest)


class Sheet:
    """Places in a (blocks, bands) array of trits, flattened."""

    def __init__(self, blocks: int, bands: int) -> None:
        self.pilot = _pilot_blocks(blocks) * bands
        size = reed_solomon.parity_size(blocks * bands - PILOT_TRITS)
        # Parity cannot pick its changes, so it goes where the steps are smallest.
        free = np.zeros((blocks, bands), bool)
        free[:, : -(-(size + PILOT_TRITS) // blocks)] = True
        free.flat[self.pilot] = False
        places = np.flatnonzero(free)
        self.parity = places[np.arange(size) * len(places) // size]
        self.body = np.ones(blocks * bands, bool)
        self.body[self.pilot] = self.body[self.parity] = False

    def filled(self, body: Trits, lattice: Lattice) -> Trits:
        """(blocks, bands)."""
        trits = np.empty(len(self.body), np.uint8)
        trits[self.pilot] = _pilots()[lattice.quality, BAND_COUNTS.index(len(lattice.bands))]
        trits[self.parity] = reed_solomon.parity_of(body, len(self.parity))
        trits[self.body] = body
        return trits.reshape(-1, len(lattice.bands))


class Spectrum:
    """A picture's whole blocks, whose bands are worked out only when they are needed."""

    def __init__(self, picture: Picture, jpeg: Jpeg | None = None) -> None:
        """A JPEG's own coefficients are exact, while its pixels are rounded and clipped."""
        self._blocks: Indices = block_pixels(picture.colour)
        self._steps = None
        if jpeg is not None and jpeg.has_luma:
            self._steps = jpeg.steps[0, BANDS].astype(np.float32)
            self._blocks = jpeg.plane(0)[: jpeg.frame.height // 8, : jpeg.frame.width // 8]
        self.size = self._blocks.shape[0] * self._blocks.shape[1]

    def values(self, count: int, numbers: Indices | None = None) -> Floats:
        """(blocks, count): the first bands, of these blocks or of all."""
        numbers = np.arange(self.size) if numbers is None else numbers
        strips = np.array_split(numbers, len(numbers) // _STRIP_BLOCKS + 1)
        places = (np.divmod(strip, self._blocks.shape[1]) for strip in strips)
        return np.vstack([self._bands(self._blocks[at], count) for at in places])

    def lattice(self) -> Lattice | None:
        """The one that the pilot names, if there is a pilot."""
        if self.size < 2 * PILOT_TRITS:
            return None
        values = self.values(1, _pilot_blocks(self.size))
        seen = np.array([mod3(Lattice(quality, 1).cells(values)).T for quality in QUALITIES])
        matches = (seen == _pilots()[QUALITIES.start :]).sum(axis=2)
        quality, count = np.unravel_index(matches.argmax(), matches.shape)
        found = matches.max() >= _PILOT_MATCHES
        return Lattice(QUALITIES[quality], BAND_COUNTS[count]) if found else None

    def body(self, lattice: Lattice) -> Trits | None:
        """Corrected, or None if the damage is too great."""
        values = self.values(len(lattice.bands))
        if self._steps is None:
            values = lattice.snapped(values)
        trits, sheet = mod3(lattice.cells(values)).ravel(), Sheet(*values.shape)
        return reed_solomon.correct(trits[sheet.body], trits[sheet.parity])

    def _bands(self, blocks: Indices, count: int) -> Floats:
        if self._steps is None:
            return band_values(blocks, BANDS[:count])
        return blocks[:, BANDS[:count]] * self._steps[:count]


def _pilot_blocks(blocks: int) -> Indices:
    """One from each of PILOT_TRITS equal stretches, at an offset that keeps them out of line."""
    numbers = np.arange(PILOT_TRITS)
    return numbers * blocks // PILOT_TRITS + numbers**3 % (blocks // PILOT_TRITS)


@cache
def _pilots() -> Trits:
    shape = QUALITIES.stop, len(BAND_COUNTS), PILOT_TRITS
    stream = keystream(bytes(KEY_BYTES), "pilots", int(np.prod(shape)))
    return np.frombuffer(stream, np.uint8).reshape(shape) % 3
