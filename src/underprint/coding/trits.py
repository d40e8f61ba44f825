"""Bytes as base-3 digits: 19 bits in every 12 trits, which wastes 0.1%."""

import numpy as np

from underprint.arrays import Indices, Trits

_BITS, _TRITS = 19, 12


def mod3(values: Indices) -> Trits:
    """`values % 3`, as uint8. NumPy vectorises the division, but not the remainder."""
    thirds = values // 3
    thirds *= 3
    return np.subtract(values, thirds, out=thirds).astype(np.uint8, copy=False)


def trits_for(size: int) -> int:
    """How many trits `size` bytes take."""
    return -(-8 * size // _BITS) * _TRITS


def bytes_in(count: int) -> int:
    """How many whole bytes `count` trits hold."""
    return count // _TRITS * _BITS // 8


def to_trits(data: bytes) -> Trits:
    """Most significant bit and trit first. The last group is filled with zero bits."""
    groups = trits_for(len(data)) // _TRITS
    bits = np.zeros((groups, 32), np.uint8)
    stream = np.unpackbits(np.frombuffer(data, np.uint8), count=groups * _BITS)
    bits[:, -_BITS:] = stream.reshape(groups, _BITS)
    values = np.packbits(bits).view(">u4").astype(np.uint32)
    trits = np.empty((groups, _TRITS), np.uint8)
    for place in reversed(range(_TRITS)):
        rest = values // 3
        trits[:, place] = values - 3 * rest
        values = rest
    return trits.ravel()


def from_trits(trits: Trits) -> bytes:
    """The whole bytes in whole groups of trits. Each group's value is taken modulo 2**19."""
    groups = len(trits) // _TRITS
    values = np.zeros(groups, np.uint32)
    for digits in trits[: groups * _TRITS].reshape(groups, _TRITS).T:
        values *= 3
        values += digits
    bits = np.unpackbits(values.astype(">u4").view(np.uint8)).reshape(groups, 32)
    return np.packbits(bits[:, -_BITS:].ravel()).tobytes()[: bytes_in(len(trits))]
