"""Bytes as base-3 digits: 19 bits in every 12 trits, which wastes 0.1%."""

import math
from collections.abc import Iterator

import numpy as np

from underprint.arrays import Indices, Pixels, Trits
from underprint.coding.chunks import chunks

_BITS, _TRITS = 19, 12  # so 19 bytes are 8 groups
_MASK = (1 << _BITS) - 1
_HALF = _TRITS // 2
_HALVES = (np.arange(3**_HALF)[:, None] // 3 ** np.arange(_HALF)[::-1] % 3).astype(np.uint8)


def mod3(values: Indices, out: Trits | None = None) -> Trits:
    """`values % 3`, as uint8. NumPy vectorises the division, but not the remainder."""
    out = np.empty(values.shape, np.uint8) if out is None else out
    for part in chunks(len(values), math.prod(values.shape[1:])):
        np.subtract(values[part], values[part] // 3 * 3, out=out[part], casting="unsafe")
    return out


def apply_changes(samples: Indices, changes: Trits) -> None:
    """Add 1 to the samples whose change is 1, and take 1 from those whose change is 2."""
    for part in chunks(len(samples)):
        samples[part] += changes[part] & 1
        samples[part] -= changes[part] == 2


def trits_for(size: int) -> int:
    """How many trits `size` bytes take."""
    return -(-8 * size // _BITS) * _TRITS


def bytes_in(count: int) -> int:
    """How many whole bytes `count` trits hold."""
    return count // _TRITS * _BITS // 8


def to_trits(data: bytes) -> Trits:
    """Most significant bit and trit first. The last group is filled with zero bits."""
    rows = np.frombuffer(data + bytes(-len(data) % _BITS), np.uint8).reshape(-1, _BITS)
    halves = np.empty((len(rows), 8, 2), np.uint16)
    for group, (words, shift) in enumerate(_fields(rows)):
        values = words >> shift & _MASK
        halves[:, group, 0] = high = values // len(_HALVES)
        halves[:, group, 1] = values - high * len(_HALVES)
    trits = np.empty((*halves.shape, _HALF), np.uint8)
    for part in chunks(len(trits), 8 * _TRITS):
        trits[part] = _HALVES.take(halves[part], axis=0)
    return trits.ravel()[: trits_for(len(data))]


def from_trits(trits: Trits) -> bytes:
    """The whole bytes in whole groups of trits. Each group's value is taken modulo 2**19."""
    groups = trits[: len(trits) // _TRITS * _TRITS].reshape(-1, _TRITS)
    values = np.zeros(-(-len(groups) // 8) * 8, np.uint32)
    # Floats are exact at this size, and have the fast routine.
    powers = 3 ** np.arange(_TRITS)[::-1]
    for part in chunks(*groups.shape):
        values[: len(groups)][part] = groups[part].astype(np.float32) @ powers.astype(np.float32)
    rows = np.zeros((len(values) // 8, _BITS), np.uint8)
    for group, (words, shift) in enumerate(_fields(rows)):
        words |= (values[group::8] & _MASK) << shift
    return rows.ravel()[: bytes_in(len(trits))].tobytes()


def _fields(rows: Pixels) -> Iterator[tuple[Indices, int]]:
    """For each group in (rows, 19) bytes: a view of the words that hold it, and its lowest bit."""
    for group in range(8):
        start = min(group * _BITS // 8, _BITS - 4)
        yield rows[:, start : start + 4].view(">u4")[:, 0], 8 * (start + 4) - (group + 1) * _BITS
