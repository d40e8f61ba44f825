"""The inner loops that read a scan. They return False on damage, and stay inside their arrays.

`words` are the scan's bits, 32 to an item, and then SPARE_WORDS of zeros: more than one block can
take, so the position is checked once a block. Restart interval i spans `bounds[i : i + 2]`, in
bits, and has `interval` units. `tables[owner, 0]` is a DC `huffman.lookup`, and `[owner, 1]` AC.
"""

import numpy as np
from numba import njit

from underprint.arrays import Indices

SPARE_WORDS = 128
_LIMIT = 2048  # no coefficient of 8-bit samples is as large

_kernel = njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def _peek(words: Indices, position: int) -> int:
    """The 32 bits from `position` on."""
    at = np.uint64(position >> 5)
    pair = np.int64(words[at]) << 32 | np.int64(words[at + np.uint64(1)])
    return pair >> (32 - (position & 31)) & 0xFFFFFFFF  # type: ignore[return-value]


@_kernel
def _field(window: int, skip: int, size: int) -> int:
    return window >> (32 - skip - size) & ((1 << size) - 1)


@_kernel
def _signed(bits: int, size: int) -> int:
    return bits if 2 * bits >= 1 << size else bits + 1 - (1 << size)


@_kernel
def read_first(
    words: Indices,
    bounds: Indices,
    interval: int,
    tables: Indices,
    order: Indices,
    owners: Indices,
    band: tuple[int, int, int],
    blocks: Indices,
) -> bool:
    """A sequential scan, or the first progressive one of a band: (first, last, shift)."""
    first, last, shift = band
    previous = np.empty(4, np.int64)
    position = end = empty = 0
    for unit in range(len(order)):
        if unit % interval == 0:
            position, end, empty = bounds[unit // interval], bounds[unit // interval + 1], 0
            for owner in range(4):
                previous[owner] = 0
        for slot in range(len(owners)):
            block, owner = order[unit, slot], owners[slot]
            if first == 0:
                window = _peek(words, position)
                entry = int(tables[owner, 0, window >> 16])
                length, size = entry >> 8, entry & 255
                if length == 0 or size > 15:
                    return False
                previous[owner] += _signed(_field(window, length, size), size)
                if abs(previous[owner] << shift) >= _LIMIT:
                    return False
                blocks[block, 0] = previous[owner] << shift
                position += length + size
            k = max(first, 1)
            while k <= last and not empty:
                window = _peek(words, position)
                entry = int(tables[owner, 1, np.uint64(window >> 16)])
                length, zeros, size = entry >> 8, entry >> 4 & 15, entry & 15
                k += zeros
                if size:
                    if k > last or 1 << size + shift > _LIMIT:
                        return False
                    blocks[block, k] = _signed(_field(window, length, size), size) << shift
                elif length == 0:
                    return False
                elif zeros < 15:
                    size = zeros if first else 0
                    empty = (1 << size) + _field(window, length, size)
                position += length + size
                k += 1
            empty = max(empty - 1, 0)
            if position > end:
                return False
    return True


@_kernel
def read_refinement(
    words: Indices,
    bounds: Indices,
    interval: int,
    tables: Indices,
    order: Indices,
    owners: Indices,
    band: tuple[int, int, int],
    blocks: Indices,
) -> bool:
    """A progressive scan that adds one bit to a band."""
    first, last, shift = band
    bit = 1 << shift
    position = end = empty = 0
    for unit in range(len(order)):
        if unit % interval == 0:
            position, end, empty = bounds[unit // interval], bounds[unit // interval + 1], 0
        for slot in range(len(owners)):
            block = order[unit, slot]
            if first == 0:
                blocks[block, 0] |= bit * (_peek(words, position) >> 31)
                position += 1
            k = max(first, 1)
            while k <= last:
                zeros, value = 64, 0
                if not empty:
                    window = _peek(words, position)
                    entry = int(tables[0, 1, window >> 16])
                    length, zeros, size = entry >> 8, entry >> 4 & 15, entry & 15
                    if length == 0 or size > 1:
                        return False
                    if size:
                        value = bit * _signed(_field(window, length, 1), 1)
                    elif zeros < 15:
                        size, zeros = zeros, 64
                        empty = (1 << size) + _field(window, length, size)
                    position += length + size
                # Each coefficient on the way that is already non-zero has a bit of its own.
                while k <= last and (zeros or blocks[block, k]):
                    if blocks[block, k] == 0:
                        zeros -= 1
                    else:
                        step = bit if blocks[block, k] > 0 else -bit
                        blocks[block, k] += step * (_peek(words, position) >> 31)
                        position += 1
                    k += 1
                if value:
                    if k > last:
                        return False
                    blocks[block, k] = value
                k += 1
            empty = max(empty - 1, 0)
            if position > end:
                return False
    return True
