"""Polar codes over GF(3), used for their syndromes.

A block of 2**m trits has as many syndromes. The message is written into those that are hardest to
guess from the ones before them, and the rest are left for the embedder to choose cheaply.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding.trits import mod3

_SUMS_IN_A_BYTE = 6  # rounds of pairwise sums: 2 * 2**6 < 256
_CHOICE_KEPT = 1 / 4  # 1/3 for a random sum, less a margin


class Ranking(NamedTuple):
    """The two numbers in the formula for an order of syndromes; see `ranked`."""

    roots: int
    doubt: float


# Which syndromes are hardest to guess depends on the costs, so the embedder has a choice.
FOR_EVEN_COSTS = Ranking(3, 0.5)
FOR_MIXED_COSTS = Ranking(2, 0.5)
FOR_UNEVEN_COSTS = Ranking(1, 0.5)
FOR_FULL_COVERS = Ranking(1, 1 - 2**-10)
RANKINGS = (FOR_EVEN_COSTS, FOR_MIXED_COSTS, FOR_UNEVEN_COSTS, FOR_FULL_COVERS)


def syndromes(blocks: Trits) -> Trits:
    """The polar transform of each column, in place: (length, blocks) -> (length, blocks)."""
    for stage in range(len(blocks).bit_length() - 1):
        halves = blocks.reshape(1 << stage, 2, -1)
        halves[:, 0] += halves[:, 1]
        if (stage + 1) % _SUMS_IN_A_BYTE == 0:
            mod3(blocks, out=blocks)
    return mod3(blocks, out=blocks)


@lru_cache(maxsize=32)
def ranked(length: int, ranking: Ranking) -> Indices:
    """A block's syndromes, from the hardest to guess to the easiest.

    Each is scored by the noise that would leave it with the given `doubt`, found by undoing the
    erasure recursion z -> 2z − z², z². Even costs act as errors, not erasures, and the first
    repetition gains less than z² on them: the more `roots`, the less. This is part of the format,
    so it uses only operations that IEEE 754 rounds exactly.
    """
    erasures = scores = np.array([ranking.doubt])
    while len(scores) < length:
        root = erasures
        for _ in range(ranking.roots):
            root = np.sqrt(root)
        scores = np.concatenate([1 - np.sqrt(1 - scores), erasures / root])
        erasures = np.concatenate([1 - np.sqrt(1 - erasures), np.sqrt(erasures)])
    order = np.argsort(scores, kind="stable")
    order.flags.writeable = False
    return order


def blocking_odds(length: int, one_way: float, fixed: float) -> Floats:
    """For each syndrome, the chance that one of its values is out of the embedder's reach.

    `one_way` and `fixed` are the shares of samples that lack one of their three values, and two.
    A sum lacks max(0, a + b − 2) values if its terms lack a and b. Once the sum is settled, a term
    lacks min(2, a + b), except that two one-way samples keep a choice when their sum is the one
    that they can make in two ways.
    """
    lacks1, lacks2 = np.array([one_way]), np.array([fixed])
    while len(lacks1) < length:
        lacks0 = np.maximum(1 - lacks1 - lacks2, 0)
        kept = _CHOICE_KEPT * lacks1**2
        of_sum = 2 * lacks1 * lacks2, lacks2**2
        of_term = 2 * lacks0 * lacks1 + kept, lacks1**2 - kept + lacks2 * (2 - lacks2)
        lacks1, lacks2 = (np.ravel(pair, order="F") for pair in zip(of_sum, of_term, strict=True))
    return lacks1 + lacks2
