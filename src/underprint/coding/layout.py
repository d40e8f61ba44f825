"""The keyed order: which samples make up each block of the embedding code."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Flags, Indices, Trits
from underprint.coding.keys import keystream, permutation

_LONGEST_BLOCK = 1 << 17


def block_shape(count: int) -> tuple[int, int]:
    """(length, blocks) for `count` samples: the longest blocks that are at most 1/8 padding."""
    length = _LONGEST_BLOCK
    while 7 * (-count % length) > count:
        length //= 2
    return length, -(-count // length)


class Layout:
    """Deals a run of samples into a (length, blocks) matrix, whose columns are the blocks.

    The run is cut into `length` rows; each row is rotated, and the rows are shuffled. So every
    block takes one sample from each small stretch of the run and meets the same mix of costs, and
    dealing is a matter of copying rows.
    """

    def __init__(self, count: int, key: bytes) -> None:
        self.length, self.blocks = block_shape(count)
        self._row_sizes = np.diff(np.arange(self.length + 1) * count // self.length)
        self._order = permutation(key, "rows", self.length)
        turns = np.frombuffer(keystream(key, "turns", 4 * self.length), "<u4")
        self._turns = turns.astype(np.intp) % self.blocks

    def deal(self, values: Trits, padding: int) -> Trits:
        """(count,) -> (length, blocks)."""
        rows = np.full((self.length, self.blocks), padding, values.dtype)
        rows[self._filled()] = values
        return _rotated(rows, self._order, self._turns[self._order])

    def collect(self, matrix: Trits) -> Trits:
        """(length, blocks) -> (count,)."""
        return _rotated(matrix, np.argsort(self._order), -self._turns % self.blocks)[self._filled()]

    def _filled(self) -> Flags:
        filled = np.ones((self.length, self.blocks), bool)
        filled[:, -1] = self._row_sizes == self.blocks
        return filled


def _rotated(matrix: Trits, rows: Indices, turns: Indices) -> Trits:
    """The chosen rows, each rotated to the left."""
    return sliding_window_view(np.hstack([matrix, matrix]), matrix.shape[1], axis=1)[rows, turns]
