"""The stamp's error-correcting code: a polar code with a soft-decision list decoder."""

from functools import cache

import numba
import numpy as np

from underprint.arrays import Bits, Flags, Floats

LIST_SIZE, LONG_LIST = 32, 128  # the long one needs a little less signal and much more time
# 1000 × 2^(j/4), rounded: an index is as reliable as the sum of these over its set bits j.
POLARISATION_WEIGHTS = np.array([1000, 1189, 1414, 1682, 2000, 2378, 2828, 3364, 4000, 4757])


@cache
def data_positions(length: int, count: int) -> Flags:
    """Which `count` of a block's inputs carry data. The others are frozen at 0."""
    digits = np.arange(length)[:, None] >> np.arange(len(POLARISATION_WEIGHTS)) & 1
    ranking = np.argsort((digits * POLARISATION_WEIGHTS).sum(1), kind="stable")
    return np.isin(np.arange(length), ranking[-count:])


def encode(data: Bits, length: int) -> Bits:
    """The codeword of `length` bits, a power of two up to 1024."""
    word = np.zeros(length, np.uint8)
    word[data_positions(length, len(data))] = data
    for stage in range(length.bit_length() - 1):
        halves = word.reshape(-1, 2, 1 << stage)
        halves[:, 0] ^= halves[:, 1]
    return word


def candidates(evidence: Floats, count: int, width: int = LIST_SIZE) -> Bits:
    """The likeliest data, best first: (width, count). Positive evidence speaks for a 0."""
    free = data_positions(len(evidence), count)
    stages = len(evidence).bit_length() - 1
    return _list_decode(evidence.astype(np.float32), free, stages, width)[:, free]


@numba.njit(cache=True, nogil=True)
def _list_decode(evidence: Floats, free: Flags, stages: int, width: int) -> Bits:
    """Min-sum successive cancellation along `width` paths.

    Stage s of a path lies at [2^s, 2^(s+1)) of some row of `beliefs` and of `sums`. A fork copies
    only the numbers of those rows, since every path rewrites a stage at the same moment.
    """
    length = len(evidence)
    beliefs = np.zeros((width, 2 * length), np.float32)
    sums = np.zeros((width, 2 * length), np.uint8)
    rows = np.zeros((width, 2, stages + 1), np.int64)  # of beliefs, then of sums
    parents = np.zeros((length, width), np.int64)
    choices = np.zeros((length, width), np.uint8)
    costs = np.zeros(2 * width, np.float32)
    ranked = np.zeros(width, np.int64)
    penalties = np.zeros(width, np.float32)
    for path in range(1, width):
        penalties[path] = np.inf
    for i in range(length):
        beliefs[0, length + i] = evidence[i]

    for leaf in range(length):
        top = 0
        while top < stages - 1 and not leaf >> top & 1:
            top += 1
        closed = 0
        while leaf >> closed & 1:
            closed += 1

        for path in range(width):
            for stage in range(top, -1, -1):
                size = 1 << stage
                above, left = rows[path, 0, stage + 1], rows[path, 1, stage]
                for i in range(size, 2 * size):
                    a, b = beliefs[above, i + size], beliefs[above, i + 2 * size]
                    if leaf >> stage & 1:
                        beliefs[path, i] = b - a if sums[left, i] else b + a
                    else:
                        least = min(abs(a), abs(b))
                        beliefs[path, i] = least if (a < 0) == (b < 0) else -least
                rows[path, 0, stage] = path
            costs[2 * path] = penalties[path] + max(-beliefs[path, 1], 0)
            costs[2 * path + 1] = penalties[path] + max(beliefs[path, 1], 0)
            ranked[path] = 2 * path

        if free[leaf]:
            for fork in range(2 * width):
                rank = 0
                for other in range(2 * width):
                    tied = costs[other] == costs[fork] and other < fork
                    rank += costs[other] < costs[fork] or tied
                if rank < width:
                    ranked[rank] = fork
            before = rows.copy()
            for path in range(width):
                for stage in range(stages + 1):
                    rows[path, 0, stage] = before[ranked[path] >> 1, 0, stage]
                    rows[path, 1, stage] = before[ranked[path] >> 1, 1, stage]

        for path in range(width):
            penalties[path] = costs[ranked[path]]
            parents[leaf, path], choices[leaf, path] = ranked[path] >> 1, ranked[path] & 1
            # Re-encode the subtree that this leaf completes, growing it leftwards.
            end = 2 << closed
            sums[path, end - 1] = choices[leaf, path]
            for stage in range(closed):
                size, left = 1 << stage, rows[path, 1, stage]
                for i in range(size):
                    sums[path, end - 2 * size + i] = (
                        sums[left, size + i] ^ sums[path, end - size + i]
                    )
            rows[path, 1, closed] = path

    inputs = np.zeros((width, length), np.uint8)
    for path in range(width):
        ancestor = path
        for leaf in range(length - 1, -1, -1):
            inputs[path, leaf] = choices[leaf, ancestor]
            ancestor = parents[leaf, ancestor]
    return inputs
