"""The inner loops that write a scan: first as tokens, so that tables can be fitted to them.

A token is `(table << 8 | symbol) << 20 | size << 16 | bits`. Tables 0 and 1 are for DC, 2 and 3
for AC. The arguments from `order` to `shift` are a `Walk`, whose `owners` here choose the tables:
0 or 1. A block takes at most SPARE_TOKENS more than it has non-zero coefficients.
"""

import numpy as np

from underprint.arrays import Indices, Pixels
from underprint.native import kernel

SPARE_TOKENS = 5
_SYMBOL_SHIFT = 20
_AC, _PLAIN = 2, 4  # the plain table's only code has no bits
_SIXTEEN_ZEROS = 0xF0
_LONGEST_RUN = 0x7FFF


def _bit_length(value: int) -> int:
    """From the exponent of a float, which is exact for a small value or a power of two."""
    return int(np.float32(value + 0.5).view(np.int32) >> 23) - 126


def _token(table: int, symbol: int, size: int, bits: int) -> int:
    return (table << 8 | symbol) << _SYMBOL_SHIFT | size << 16 | bits & ((1 << size) - 1)


def _value_token(table: int, zeros: int, value: int) -> int:
    size = _bit_length(abs(value))
    return _token(table, zeros << 4 | size, size, value - (value < 0))


def _run_token(table: int, run: int) -> int:
    """For this many blocks in which no further coefficient becomes non-zero."""
    size = _bit_length(run) - 1
    return _token(table, size << 4, size, run)


@kernel
def first_tokens(
    blocks: Indices,
    order: Indices,
    units: int,
    slots: int,
    owners: Indices,
    earlier: Indices,
    first: int,
    last: int,
    shift: int,
    tokens: Indices,
) -> int:
    """A sequential scan, or the first progressive one of a band. Returns the number of tokens."""
    count = run = run_at = 0
    for unit in range(units):
        for slot in range(slots):
            block, table, done = 64 * order[unit * slots + slot], owners[slot], first
            if first == 0:
                before = unit * slots + earlier[slot]
                value = blocks[64 * order[before]] >> shift if before >= 0 else 0
                tokens[count] = _value_token(table, 0, (blocks[block] >> shift) - value)
                count, done = count + 1, 1
            # A bit for each, found without a branch, since zeros come unpredictably.
            found = 0
            for k in range(done, last + 1):
                found |= (abs(blocks[block + k]) >> shift != 0) << k - 1
            while found:
                k = _bit_length(found & -found)
                found &= found - 1
                zeros, done, run = k - done, k + 1, 0
                while zeros > 15:
                    tokens[count] = _token(_AC + table, _SIXTEEN_ZEROS, 0, 0)
                    count, zeros = count + 1, zeros - 16
                value = blocks[block + k]
                value = value + (value < 0) * ((1 << shift) - 1) >> shift  # towards zero
                tokens[count] = _value_token(_AC + table, zeros, value)
                count += 1
            if done <= last:
                if run == 0 or run == _LONGEST_RUN or first == 0:
                    run, run_at, count = 0, count, count + 1
                run += 1
                tokens[run_at] = _run_token(_AC + table, run)
    return count


@kernel
def refinement_tokens(
    blocks: Indices,
    order: Indices,
    units: int,
    slots: int,
    owners: Indices,
    earlier: Indices,
    first: int,
    last: int,
    shift: int,
    tokens: Indices,
) -> int:
    """A progressive scan that adds one bit to a band. Returns the number of tokens."""
    count = run = run_at = 0
    for unit in range(units):
        for slot in range(slots):
            block, table = 64 * order[unit * slots + slot], _AC + owners[slot]
            if first == 0:
                tokens[count] = _token(_PLAIN, 0, 1, blocks[block] >> shift)
                count += 1
                continue
            newest = last
            while newest >= first and abs(blocks[block + newest]) >> shift != 1:
                newest -= 1
            # A symbol comes before the bits of the coefficients that it passes, so its place is
            # kept until it is known.
            zeros, kept = 0, -1
            for k in range(first, last + 1):
                if k == newest + 1:
                    if run == 0 or run == _LONGEST_RUN:
                        run, run_at, count = 0, count, count + 1
                    run += 1
                    tokens[run_at] = _run_token(table, run)
                elif k <= newest and kept < 0:
                    zeros, kept, run, count = 0, count, 0, count + 1
                magnitude = abs(blocks[block + k]) >> shift
                if magnitude > 1:
                    tokens[count] = _token(_PLAIN, 0, 1, magnitude)
                    count += 1
                elif magnitude == 1:
                    tokens[kept] = _value_token(table, zeros, 1 if blocks[block + k] > 0 else -1)
                    kept = -1
                elif k < newest:
                    zeros += 1
                    if zeros == 16:
                        tokens[kept] = _token(table, _SIXTEEN_ZEROS, 0, 0)
                        kept = -1
    return count


@kernel
def tally(tokens: Indices, count: int, counts: Indices) -> None:
    for i in range(count):
        counts[tokens[i] >> _SYMBOL_SHIFT] += 1


@kernel
def spell(tokens: Indices, count: int, codes: Indices, out: Pixels) -> int:
    """Write the tokens' bits, padded with ones, given `huffman.codes`. Returns the size."""
    pending = held = size = 0
    for i in range(count):
        token = tokens[i]
        entry, extra = codes[token >> _SYMBOL_SHIFT], token >> 16 & 15
        pending = (pending << (entry & 255) | entry >> 8) << extra | token & 0xFFFF
        held += (entry & 255) + extra
        if held >= 32:
            held -= 32
            for byte in range(4):
                out[size + byte] = pending >> (held + 24 - 8 * byte)
            size += 4
    pending, held = pending << 7 | 127, held + 7
    while held >= 8:
        held -= 8
        out[size] = pending >> held
        size += 1
    return size
