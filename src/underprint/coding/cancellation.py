"""Successive cancellation over GF(3), on many blocks at once: the embedder's inner loops.

Scratch arrays have the blocks side by side: item `position * lanes + block`. All blocks take the
same path through the tree, so each step is one long loop that vectorises. `s0`, `s1` and `s2` are
the odds of each value. Those of a node with `size` items lie at [size, 2 * size), and so its
parent's two halves start at 2 and 3 * size.
"""

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.native import kernel

# Odds stay above the floor, whose square is still a normal float32, unless they are exactly 0,
# which means forbidden.
_FLOOR, _ZERO, _ONE = np.float32(1e-15), np.float32(0), np.float32(1)


def _floored(odds: np.float32) -> np.float32:
    return _FLOOR if _ZERO < odds < _FLOOR else odds


@kernel
def solve(
    matrix: Trits,
    classes: Trits,
    length: int,
    lanes: int,
    width: int,
    given: Indices,
    odds: Floats,
    prices: Floats,
    trits: Trits,
    s0: Floats,
    s1: Floats,
    s2: Floats,
) -> float:
    """Replace syndromes with likely blocks that have the given ones, and return their price.

    The blocks are the first `lanes` columns of `matrix` and `classes`, both (length, width).
    `given[p]` counts the given syndromes before position p. `odds` and `prices` are (classes, 3),
    for each value. The rest is scratch space: for the blocks' items, and twice that for odds.
    """
    items = length * lanes
    for position in range(length):
        for lane in range(lanes):
            i, row = position * lanes + lane, 3 * classes[position * width + lane]
            trits[i] = matrix[position * width + lane]
            s0[items + i], s1[items + i], s2[items + i] = odds[row], odds[row + 1], odds[row + 2]

    position = 0
    while position < length:
        start = position * lanes
        span = position & -position if position else length
        size = span * lanes
        # From the odds of a and of b, those of b now that a + b is settled.
        for i in range(size if position else 0):
            a, b, total = 2 * size + i, 3 * size + i, trits[start - size + i]
            a0, a1, a2 = s0[a], s1[a], s2[a]
            b0 = s0[b] * (a0 if total == 0 else a1 if total == 1 else a2)
            b1 = s1[b] * (a2 if total == 0 else a0 if total == 1 else a1)
            b2 = s2[b] * (a1 if total == 0 else a2 if total == 1 else a0)
            scale = _ONE / (b0 + b1 + b2 + _FLOOR * _FLOOR)
            s0[size + i] = _floored(b0 * scale)
            s1[size + i] = _floored(b1 * scale)
            s2[size + i] = _floored(b2 * scale)
        # Those of a + b, down to a node that is all free or all given.
        while 0 < given[position + span] - given[position] < span:
            span, size = span >> 1, size >> 1
            for i in range(size):
                a, b = 2 * size + i, 3 * size + i
                a0, a1, a2, b0, b1, b2 = s0[a], s1[a], s2[a], s0[b], s1[b], s2[b]
                s0[size + i] = _floored(a0 * b0 + a1 * b2 + a2 * b1)
                s1[size + i] = _floored(a0 * b1 + a1 * b0 + a2 * b2)
                s2[size + i] = _floored(a0 * b2 + a1 * b1 + a2 * b0)

        half = lanes
        if given[position + span] == given[position]:
            for i in range(size):
                a0, a1, a2 = s0[size + i], s1[size + i], s2[size + i]
                trits[start + i] = 0 if (a0 >= a1) & (a0 >= a2) else 1 if a1 >= a2 else 2
            half = size

        # (a + b, b) -> (a, b): within a node that was given, and in each parent that it finishes.
        position += span
        end = start + size
        while half < (position & -position) * lanes:
            pair = end - 2 * half
            while pair + 2 * half > start:
                for i in range(pair, pair + half):
                    difference = np.uint8(trits[i] - trits[i + half])
                    trits[i] = difference if difference < 3 else difference + 3
                pair -= 2 * half
            half *= 2

    price = 0.0
    for position in range(length):
        for lane in range(lanes):
            i, trit = position * width + lane, trits[position * lanes + lane]
            matrix[i] = trit
            price += prices[3 * classes[i] + trit]
    return price
