"""The inner loops that write a scan: first as tokens, so that tables can be fitted to them.

A token is `(table << 8 | symbol) << 20 | size << 16 | bits`. Tables 0 and 1 are for DC, 2 and 3
for AC, and `chosen[slot]` is 0 or 1 for each block of a unit. A block takes at most SPARE_TOKENS
more than it has non-zero coefficients.
"""

import numpy as np
from numba import njit

from underprint.arrays import Indices, Pixels

SPARE_TOKENS = 5
SYMBOL_SHIFT = 20
_AC, _PLAIN = 2, 4  # the plain table's only code has no bits
_SIXTEEN_ZEROS = 0xF0
_LONGEST_RUN = 0x7FFF
_SIZES = np.array([value.bit_length() for value in range(4096)], np.uint8)

_kernel = njit(cache=True, nogil=True, error_model="numpy")


@_kernel
def _token(table: int, symbol: int, size: int, bits: int) -> int:
    return (table << 8 | symbol) << SYMBOL_SHIFT | size << 16 | bits & ((1 << size) - 1)


@_kernel
def _value_token(table: int, zeros: int, value: int) -> int:
    size = int(_SIZES[abs(value)])
    return _token(table, zeros << 4 | size, size, value - (value < 0))


@_kernel
def _run_token(table: int, run: int) -> int:
    """For this many blocks in which no further coefficient becomes non-zero."""
    size = 0
    while run >> size > 1:
        size += 1
    return _token(table, size << 4, size, run)


@_kernel
def first_tokens(
    blocks: Indices,
    order: Indices,
    owners: Indices,
    chosen: Indices,
    band: tuple[int, int, int],
    tokens: Indices,
) -> int:
    """A sequential scan, or the first progressive one of a band. Returns the number of tokens."""
    first, last, shift = band
    previous, places = np.zeros(4, np.int64), np.zeros(65, np.int64)
    count = run = run_at = 0
    for unit in range(len(order)):
        for slot in range(len(owners)):
            block, table = order[unit, slot], chosen[slot]
            if first == 0:
                value = blocks[block, 0] >> shift
                tokens[count] = _value_token(table, 0, value - previous[owners[slot]])
                previous[owners[slot]] = value
                count += 1
            # Listed first, without a branch, since zeros come unpredictably.
            found, done = 0, max(first, 1)
            for k in range(done, last + 1):
                places[np.uint64(found)] = k
                found += abs(blocks[block, np.uint64(k)]) >> shift != 0
            for i in range(found):
                zeros, done, run = places[i] - done, places[i] + 1, 0
                for _ in range(zeros >> 4):
                    tokens[count] = _token(_AC + table, _SIXTEEN_ZEROS, 0, 0)
                    count += 1
                value = blocks[block, places[i]]
                value = value + (value < 0) * ((1 << shift) - 1) >> shift  # towards zero
                tokens[count] = _value_token(_AC + table, zeros & 15, value)
                count += 1
            if done <= last:
                if run == 0 or run == _LONGEST_RUN or first == 0:
                    run, run_at, count = 0, count, count + 1
                run += 1
                tokens[run_at] = _run_token(_AC + table, run)
    return count


@_kernel
def refinement_tokens(
    blocks: Indices,
    order: Indices,
    owners: Indices,
    chosen: Indices,
    band: tuple[int, int, int],
    tokens: Indices,
) -> int:
    """A progressive scan that adds one bit to a band. Returns the number of tokens."""
    first, last, shift = band
    count = run = run_at = 0
    for unit in range(len(order)):
        for slot in range(len(owners)):
            block, table = order[unit, slot], _AC + chosen[slot]
            if first == 0:
                tokens[count] = _token(_PLAIN, 0, 1, blocks[block, 0] >> shift)
                count += 1
                continue
            newest = last
            while newest >= first and abs(blocks[block, newest]) >> shift != 1:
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
                magnitude = abs(blocks[block, k]) >> shift
                if magnitude > 1:
                    tokens[count] = _token(_PLAIN, 0, 1, magnitude)
                    count += 1
                elif magnitude == 1:
                    tokens[kept] = _value_token(table, zeros, 1 if blocks[block, k] > 0 else -1)
                    kept = -1
                elif k < newest:
                    zeros += 1
                    if zeros == 16:
                        tokens[kept] = _token(table, _SIXTEEN_ZEROS, 0, 0)
                        kept = -1
    return count


@_kernel
def tally(tokens: Indices, counts: Indices) -> None:
    for token in tokens:
        counts[token >> SYMBOL_SHIFT] += 1


@_kernel
def spell(tokens: Indices, codes: Indices, out: Pixels) -> int:
    """Write the tokens' bits, padded with ones, given `huffman.codes`. Returns the size."""
    pending = held = size = 0
    for token in tokens:
        entry, extra = codes[token >> SYMBOL_SHIFT], token >> 16 & 15
        pending = (pending << (entry & 255) | entry >> 8) << extra | token & 0xFFFF
        held += (entry & 255) + extra
        if held >= 32:
            held -= 32
            for i in range(4):
                out[np.uint64(size + i)] = pending >> (held + 24 - 8 * i)
            size += 4
    pending, held = pending << 7 | 127, held + 7
    while held >= 8:
        held -= 8
        out[size] = pending >> held
        size += 1
    return size
