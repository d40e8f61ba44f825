"""The inner loops that read a scan. They return False on damage, and stay inside their arrays.

`words` are the scan's bits, 32 to an item, and then SPARE_WORDS of zeros: more than one block can
take, so the position is checked once a block. Restart interval i spans `bounds[i : i + 2]`, in
bits, and has `interval` units. `tables` is (owners, 2, 65536): a DC and an AC `huffman.lookup` for
each. The arguments from `order` to `shift` are a `Walk`.
"""

import numpy as np

from underprint.arrays import Indices
from underprint.native import kernel

SPARE_WORDS = 128
_LIMIT = 2048  # no coefficient of 8-bit samples is as large
_ENTRIES = 1 << 16


def _peek(words: Indices, position: int) -> int:
    """The 32 bits from `position` on."""
    at = position >> 5
    pair = np.int64(words[at]) << 32 | np.int64(words[at + 1])
    return int(pair >> (32 - (position & 31)) & 0xFFFFFFFF)


def _field(window: int, skip: int, size: int) -> int:
    return window >> (32 - skip - size) & ((1 << size) - 1)


def _signed(bits: int, size: int) -> int:
    return bits if 2 * bits >= 1 << size else bits + 1 - (1 << size)


@kernel
def read_first(
    words: Indices,
    bounds: Indices,
    interval: int,
    tables: Indices,
    order: Indices,
    units: int,
    slots: int,
    owners: Indices,
    earlier: Indices,
    first: int,
    last: int,
    shift: int,
    blocks: Indices,
) -> bool:
    """A sequential scan, or the first progressive one of a band."""
    position = end = empty = 0
    for unit in range(units):
        restarted = unit % interval == 0
        if restarted:
            position, end, empty = bounds[unit // interval], bounds[unit // interval + 1], 0
        for slot in range(slots):
            block, table = 64 * order[unit * slots + slot], 2 * _ENTRIES * owners[slot]
            k = first
            while k <= last and not empty:
                window = _peek(words, position)
                entry = int(tables[table + _ENTRIES * (k > 0) + (window >> 16)])
                length, zeros, size = entry >> 8, entry >> 4 & 15, entry & 15
                value = _signed(_field(window, length, size), size) << shift
                if length == 0:
                    return False
                if k == 0:
                    if earlier[slot] >= 0 or not restarted:
                        value += blocks[64 * order[unit * slots + earlier[slot]]]
                    if zeros or abs(value) >= _LIMIT:
                        return False
                    blocks[block] = value
                elif size:
                    k += zeros
                    if k > last or abs(value) >= _LIMIT:
                        return False
                    blocks[block + k] = value
                elif zeros == 15:
                    k += zeros
                else:
                    size = zeros if first else 0
                    empty = (1 << size) + _field(window, length, size)
                position += length + size
                k += 1
            empty -= empty > 0
            if position > end:
                return False
    return True


@kernel
def read_refinement(
    words: Indices,
    bounds: Indices,
    interval: int,
    tables: Indices,
    order: Indices,
    units: int,
    slots: int,
    owners: Indices,
    earlier: Indices,
    first: int,
    last: int,
    shift: int,
    blocks: Indices,
) -> bool:
    """A progressive scan that adds one bit to a band."""
    position = end = empty = 0
    for unit in range(units):
        if unit % interval == 0:
            position, end, empty = bounds[unit // interval], bounds[unit // interval + 1], 0
        for slot in range(slots):
            block = 64 * order[unit * slots + slot]
            at, stop = block + first, block + last
            if first == 0:
                blocks[at] |= _peek(words, position) >> 31 << shift
                position, at = position + 1, at + 1
            while at <= stop:
                zeros, value = 64, 0
                if not empty:
                    window = _peek(words, position)
                    entry = int(tables[_ENTRIES + (window >> 16)])
                    length, zeros, size = entry >> 8, entry >> 4 & 15, entry & 15
                    if length == 0 or size > 1:
                        return False
                    if size:
                        value = _signed(_field(window, length, size), size) << shift
                    elif zeros < 15:
                        size, zeros = zeros, 64
                        empty = (1 << size) + _field(window, length, size)
                    position += length + size
                # Each coefficient on the way that is already non-zero has a bit of its own.
                while at <= stop and (zeros or blocks[at]):
                    if blocks[at] == 0:
                        zeros -= 1
                    else:
                        step = _peek(words, position) >> 31 << shift
                        blocks[at] += step if blocks[at] > 0 else -step
                        position += 1
                    at += 1
                if value:
                    if at > stop:
                        return False
                    blocks[at] = value
                at += 1
            empty -= empty > 0
            if position > end:
                return False
    return True
