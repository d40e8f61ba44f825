"""Successive cancellation over GF(3), on many blocks at once: the embedder's inner loops.

Arrays are flat, with the blocks side by side: item `position * lanes + block`. All blocks take the
same path through the tree, so each step is one long loop that vectorises. The odds of a node with
`size` items lie at [size, 2 * size), and so its parent's two halves start at 2 and 3 * size.
"""

import numpy as np
from numba import njit

from underprint.arrays import Floats, Indices, Trits

FREE = 3  # in place of a syndrome that may take any value

# Odds stay above the floor, whose square is still a normal float32, unless they are exactly 0,
# which means forbidden.
_FLOOR, _ZERO, _ONE = np.float32(1e-15), np.float32(0), np.float32(1)

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_kernel
def _floored(odds: np.float32) -> np.float32:
    return max(odds, _FLOOR) if odds > _ZERO else _ZERO


@_kernel
def _odds_of_sums(odds: Floats, size: int) -> None:
    """From the odds of a and of b, those of a + b."""
    s0, s1, s2 = odds[0, size:], odds[1, size:], odds[2, size:]
    for i in range(size):
        a, b = np.uint64(size + i), np.uint64(2 * size + i)
        a0, a1, a2, b0, b1, b2 = s0[a], s1[a], s2[a], s0[b], s1[b], s2[b]
        s0[i] = _floored(a0 * b0 + a1 * b2 + a2 * b1)
        s1[i] = _floored(a0 * b1 + a1 * b0 + a2 * b2)
        s2[i] = _floored(a0 * b2 + a1 * b1 + a2 * b0)


@_kernel
def _odds_given_sums(odds: Floats, size: int, sums: Trits) -> None:
    """From the odds of a and of b, those of b once a + b is settled."""
    s0, s1, s2 = odds[0, size:], odds[1, size:], odds[2, size:]
    for i in range(size):
        a, b = np.uint64(size + i), np.uint64(2 * size + i)
        a0, a1, a2, total = s0[a], s1[a], s2[a], sums[i]
        b0 = s0[b] * (a0 if total == 0 else a1 if total == 1 else a2)
        b1 = s1[b] * (a2 if total == 0 else a0 if total == 1 else a1)
        b2 = s2[b] * (a1 if total == 0 else a2 if total == 1 else a0)
        scale = _ONE / max(b0 + b1 + b2, _FLOOR * _FLOOR)
        s0[i], s1[i], s2[i] = _floored(b0 * scale), _floored(b1 * scale), _floored(b2 * scale)


@_kernel
def _undo_sums(trits: Trits, size: int) -> None:
    """(a + b, b) -> (a, b), on two runs of `size` items."""
    second = trits[size:]
    for i in range(size):
        difference = np.uint8(trits[i] - second[i])
        trits[i] = min(difference, np.uint8(difference + 3))


@_kernel
def solve(trits: Trits, given: Indices, classes: Indices, table: Floats, odds: Floats) -> None:
    """Replace syndromes, some of them FREE, with likely blocks that have them.

    `given[p]` counts the syndromes before position p that are not free, `table[classes]` is the
    chance of each value of each item, and `odds` is scratch space of (3, 2 * items).
    """
    items, length = len(trits), len(given) - 1
    lanes = items // length
    for i in range(items):
        for value in range(3):
            odds[value, items + i] = table[classes[i], value]

    position = 0
    while position < length:
        start = position * lanes
        span = position & -position if position else length
        if position:
            _odds_given_sums(odds, span * lanes, trits[start - span * lanes :])
        # A node that is all free or all given is settled whole.
        while span > 1 and 0 < given[position + span] - given[position] < span * lanes:
            span //= 2
            _odds_of_sums(odds, span * lanes)

        size = span * lanes
        if given[position + span] - given[position] < size:
            node, s0, s1, s2 = trits[start:], odds[0, size:], odds[1, size:], odds[2, size:]
            for i in range(size):
                likeliest = 0 if s0[i] >= max(s1[i], s2[i]) else 1 if s1[i] >= s2[i] else 2
                node[i] = likeliest if node[i] == FREE else node[i]
        else:
            half = lanes
            while half < size:
                for pair in range(start, start + size, 2 * half):
                    _undo_sums(trits[pair:], half)
                half *= 2

        position += span
        while not position & span:  # a second half is finished, and with it the parent
            _undo_sums(trits[(position - 2 * span) * lanes :], span * lanes)
            span *= 2


@njit(cache=True, nogil=True)
def price(changes: Trits, classes: Indices, table: Floats) -> float:
    """The sum of `table[classes, changes]`."""
    total = 0.0
    for i in range(len(changes)):
        total += table[classes[i], changes[i]]
    return total
