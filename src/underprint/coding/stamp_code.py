"""The stamp's error-correcting code: a polar code with a soft-decision list decoder."""

from functools import cache
from typing import TypeAlias

import numpy as np

from underprint.arrays import Bits, Flags, Floats, Indices

# A longer list needs a little less signal and much more time.
SHORT_LIST, LIST_SIZE, LONG_LIST = 16, 32, 128
# 1000 × 2^(j/4), rounded: an index is as reliable as the sum of these over its set bits j.
POLARISATION_WEIGHTS = np.array(
    [1000, 1189, 1414, 1682, 2000, 2378, 2828, 3364, 4000, 4757, 5657, 6727]
)
LEAF_BITS = 6  # a block with no more data than this is decoded by trying every codeword

Plan: TypeAlias = "Floats | tuple[Plan, Plan]"  # a block's codewords as ±1, or its two halves


@cache
def data_positions(length: int, count: int) -> Flags:
    """Which `count` of a block's inputs carry data. The others are frozen at 0."""
    digits = np.arange(length)[:, None] >> np.arange(len(POLARISATION_WEIGHTS)) & 1
    ranking = np.argsort((digits * POLARISATION_WEIGHTS).sum(1), kind="stable")
    return np.isin(np.arange(length), ranking[-count:])


def encode(data: Bits, length: int) -> Bits:
    """The codeword of `length` bits, a power of two up to 4096."""
    word = np.zeros(length, np.uint8)
    word[data_positions(length, len(data))] = data
    return _transform(word)


def candidates(evidence: Floats, count: int, width: int = LIST_SIZE) -> Bits:
    """The likeliest data, best first: (width, count). Positive evidence speaks for a 0."""
    free = data_positions(len(evidence), count)
    beliefs, scores = evidence.astype(np.float32)[None], np.zeros(1, np.float32)
    signs, scores, _ = _list_decode(beliefs, scores, _plan(free.tobytes()), width)
    words = (signs[np.argsort(-scores)] < 0).astype(np.uint8)
    return _transform(words.T.copy())[free].T


def _transform(words: Bits) -> Bits:
    """From inputs to codewords along the first axis, in place. It is its own inverse."""
    for stage in range(len(words).bit_length() - 1):
        halves = words.reshape(-1, 2, 1 << stage, *words.shape[1:])
        halves[:, 0] ^= halves[:, 1]
    return words


@cache
def _plan(flags: bytes) -> Plan:
    free = np.frombuffer(flags, bool)
    count = int(free.sum())
    if count > LEAF_BITS:
        return _plan(flags[: len(flags) // 2]), _plan(flags[len(flags) // 2 :])
    words = np.zeros((len(free), 1 << count), np.uint8)
    words[free] = np.arange(1 << count) >> np.arange(count)[:, None] & 1
    return np.ascontiguousarray(1 - 2 * _transform(words).T.astype(np.float32))


def _list_decode(
    beliefs: Floats, scores: Floats, plan: Plan, width: int
) -> tuple[Floats, Floats, Indices]:
    """Min-sum successive cancellation of one block, for paths with beliefs (paths, length).

    Returns the best `width` continuations: codewords as ±1, scores, and the path that each is from.
    """
    if not isinstance(plan, tuple):
        totals = (beliefs @ plan.T + (scores - abs(beliefs).sum(1))[:, None]).ravel()
        best = totals.argpartition(-min(width, len(totals)))[-width:]
        parents, words = np.divmod(best, len(plan))
        return plan[words], totals.take(best), parents
    half = beliefs.shape[1] // 2
    a, b = beliefs[:, :half], beliefs[:, half:]
    # The lesser of |a| and |b|, with the sign of their product.
    either = np.maximum(np.minimum(a, b), -np.maximum(a, b))
    left, scores, first = _list_decode(either, scores, plan[0], width)
    both = b.take(first, 0) + left * a.take(first, 0)
    right, scores, second = _list_decode(both, scores, plan[1], width)
    return np.concatenate([left.take(second, 0) * right, right], 1), scores, first.take(second)
