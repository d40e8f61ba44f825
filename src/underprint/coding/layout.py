"""The keyed order: which samples make up each block of the embedding code."""

from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Indices, Trits
from underprint.coding.chunks import chunks
from underprint.coding.keys import keystream, permutation

Values = TypeVar("Values", Trits, Indices)

_LONGEST_BLOCK = 1 << 17
_FEWEST_BLOCKS, _WIDENING = 16, 4


def block_shape(count: int) -> tuple[int, int]:
    """(length, blocks) for `count` samples: the longest blocks that are at most 1/8 padding."""
    length = _LONGEST_BLOCK
    while 7 * (-count % length) > count:
        length //= 2
    return length, -(-count // length)


class Layout:
    """Deals a run of samples into a (length, blocks) matrix, whose columns are the blocks.

    The run is padded and cut into rows; each row is rotated, and the rows are shuffled. So every
    block takes one sample from each small stretch of the run and meets the same mix of costs, and
    dealing is a matter of copying rows.
    """

    def __init__(self, count: int, key: bytes) -> None:
        self.length, self.blocks = block_shape(count)
        self.widths = [self.blocks]
        """How many of the blocks a message may take, ascending."""
        width = _FEWEST_BLOCKS
        while 2 * width <= self.blocks:
            self.widths.insert(-1, width)
            width *= _WIDENING

        self._count, self._places = count, np.empty(self.length, np.intp)
        self._places[permutation(key, "rows", self.length)] = np.arange(self.length)
        turns = np.frombuffer(keystream(key, "turns", 4 * self.length), "<u4")
        self._turns = turns.astype(np.intp) % self.blocks

    def deal(self, values: Values, padding: int, first: int, width: int) -> Values:
        """(count,) -> (length, width): that many blocks, from the `first`."""
        matrix = np.empty((self.length, width), values.dtype)
        for rows in chunks(self.length, self.blocks):
            strip = values[rows.start * self.blocks : rows.stop * self.blocks]
            if missing := (rows.stop - rows.start) * self.blocks - len(strip):
                strip = np.pad(strip, (0, missing), constant_values=padding)
            turns = self._turns[rows] + first
            matrix[self._places[rows]] = _rotated(strip.reshape(-1, self.blocks), turns, width)
        return matrix

    def collect(self, matrix: Trits) -> Trits:
        """(length, width) -> (count,), with zeros for the blocks after these."""
        values = np.zeros((self.length, self.blocks), matrix.dtype)
        for rows in chunks(self.length, self.blocks):
            values[rows, : matrix.shape[1]] = matrix[self._places[rows]]
            values[rows] = _rotated(values[rows], -self._turns[rows], self.blocks)
        return values.ravel()[: self._count]


def _rotated(rows: Indices, turns: Indices, width: int) -> Indices:
    """The first `width` items of each row, once it is rotated to the left."""
    windows = sliding_window_view(np.hstack([rows, rows[:, :width]]), width, axis=1)
    return windows[np.arange(len(rows)), turns % rows.shape[1]]
