"""Where a codeword's 256 bits lie: a 16×16 tile, repeated across the picture."""

import numpy as np

from underprint.arrays import Bits, Floats, Indices
from underprint.coding.keys import keystream, permutation
from underprint.coding.stamp_seal import Seal, stamp_key

TILE = 16
SEAL = Seal(length=TILE**2, capacity=16)


class Grid:
    """The cells of the method `name`, with `copies` tiles along each side."""

    def __init__(self, name: str, copies: int) -> None:
        self.name, self.copies = name, copies
        side = TILE * copies
        # The same for every key, so that the copies agree only when the grid is upright.
        stream = keystream(stamp_key(None), f"{name} flips", side**2 // 8)
        self._flips = np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(side, side)

    def lay_out(self, codeword: Bits, key: bytes) -> Bits:
        tile = codeword[self._order(key)].reshape(TILE, TILE)
        return np.tile(tile, (self.copies, self.copies)) ^ self._flips

    def pool_evidence(self, cells: Floats, key: bytes) -> Floats:
        """Upright cells' logits, positive for a 1 -> each code bit's evidence, positive for a 0."""
        return -np.bincount(self._order(key), self._by_copy(cells).sum(0)).astype(float)

    def lock(self, cells: Floats) -> float:
        """How far the copies agree, in deviations of chance. It needs no key; one copy gives 0."""
        copies = self._by_copy(cells)

        def over_pairs(values: Floats) -> float:
            return float(np.sum(values.sum(0) ** 2 - (values**2).sum(0)) / 2)

        return over_pairs(copies) / (max(over_pairs(copies**2), 0) + 1e-9) ** 0.5

    def _by_copy(self, cells: Floats) -> Floats:
        """(copies², 256), with the flips undone."""
        plain = (cells * (1 - 2.0 * self._flips)).reshape(self.copies, TILE, self.copies, TILE)
        return plain.swapaxes(1, 2).reshape(self.copies**2, -1)

    def _order(self, key: bytes) -> Indices:
        """The code bit in each cell of the tile, row by row."""
        return permutation(key, f"{self.name} order", TILE**2)
