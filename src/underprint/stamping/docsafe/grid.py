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

    def lock(self, cells: Floats) -> Floats:
        """How far the copies agree, in deviations of chance: (..., side, side) -> (...).

        It needs no key. With one copy it is 0.
        """
        copies = self._by_copy(cells)
        squares = copies * copies
        power = squares.sum(-2)
        # Twice the sums, over each bit's pairs of copies, of their product and of its square.
        products = (np.square(copies.sum(-2)) - power).sum(-1)
        variance = (power * power - (squares * squares).sum(-2)).sum(-1)
        return products / np.sqrt(2 * np.maximum(variance, 0) + 1e-9)

    def _by_copy(self, cells: Floats) -> Floats:
        """(..., copies², 256), with the flips undone."""
        plain = cells * (1 - 2 * self._flips.astype(np.float32))
        tiles = plain.reshape(-1, self.copies, TILE, self.copies, TILE).swapaxes(2, 3)
        return tiles.reshape(*cells.shape[:-2], self.copies**2, -1)

    def _order(self, key: bytes) -> Indices:
        """The code bit in each cell of the tile, row by row."""
        return permutation(key, f"{self.name} order", TILE**2)
