"""Huffman tables. A file gives one as 16 counts, of the codes of each length, and the symbols."""

import heapq
from itertools import count

import numpy as np

from underprint.arrays import Indices

LONGEST = 16


def lookup(table: bytes) -> Indices:
    """For any 16 bits, `length << 8 | symbol` of the code that they start with, or 0."""
    lengths, symbols = _entries(table)
    entries = np.repeat(lengths << 8 | symbols, 1 << LONGEST - lengths).astype(np.uint16)
    if len(entries) > 1 << LONGEST:
        raise ValueError("a Huffman table has too many codes")
    return np.pad(entries, (0, (1 << LONGEST) - len(entries)))


def codes(table: bytes) -> Indices:
    """For each of the 256 symbols, `code << 8 | length`."""
    lengths, symbols = _entries(table)
    spans = 1 << LONGEST - lengths
    result = np.zeros(256, np.int64)
    result[symbols] = (spans.cumsum() - spans) // spans << 8 | lengths
    return result


def fitted(counts: Indices) -> bytes:
    """The best table for symbols that occur this often, by Annex K.2 of T.81."""
    symbols = sorted(np.flatnonzero(counts).tolist(), key=lambda symbol: -counts[symbol])
    # One more leaf, the rarest, takes the code of all ones, which must not be used.
    ties = count()
    heap = [(weight, next(ties), [0]) for weight in [*counts[symbols].tolist(), 0]]
    heapq.heapify(heap)
    while len(heap) > 1:
        (a, _, left), (b, _, right) = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (a + b, next(ties), [depth + 1 for depth in left + right]))
    sizes = np.bincount(heap[0][2], minlength=LONGEST + 1)
    for length in range(len(sizes) - 1, LONGEST, -1):
        while sizes[length]:
            shorter = np.flatnonzero(sizes[: length - 1])[-1]
            np.add.at(sizes, [length, length - 1, shorter + 1, shorter], [-2, 1, 2, -1])
    sizes[np.flatnonzero(sizes)[-1]] -= 1
    return bytes(sizes[1 : LONGEST + 1].tolist() + symbols)


def _entries(table: bytes) -> tuple[Indices, Indices]:
    numbers = np.frombuffer(table, np.uint8).astype(np.int64)
    return np.repeat(np.arange(1, LONGEST + 1), numbers[:LONGEST]), numbers[LONGEST:]
