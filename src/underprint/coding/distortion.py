"""What changes cost, and the least that any code must pay: the rate-distortion bound."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from underprint.arrays import Floats, Trits
from underprint.coding.chunks import chunks

CLASSES = 256
FIXED = CLASSES - 1  # the class of samples that must not change


@dataclass(frozen=True)
class Costs:
    """Samples sorted into classes, and what it costs to change a sample of each class."""

    classes: Trits
    """One uint8 for each sample."""
    table: Floats
    """(256, 3): the cost of no change, +1 and −1; infinite where forbidden, as in row FIXED."""


def census(classes: Trits) -> Floats:
    """How many samples each class has: (256,)."""
    # Counted in pairs, which is twice as fast.
    pairs, counts = classes[: len(classes) & ~1].view(np.uint16), np.zeros(CLASSES**2, np.intp)
    for part in chunks(len(pairs), 2):
        counts += np.bincount(pairs[part], minlength=CLASSES**2)
    grid = counts.reshape(CLASSES, CLASSES)
    odd = np.bincount(classes[2 * len(pairs) :], minlength=CLASSES)
    return (grid.sum(axis=0) + grid.sum(axis=1) + odd).astype(np.float64)


def uniform_census(count: int) -> Floats:
    """Of samples that are all in class 0."""
    return count * np.eye(1, CLASSES)[0]


@dataclass(frozen=True)
class Optimum:
    """How an ideal code behaves: it picks each change with odds exp(−λ · cost)."""

    odds: Floats
    """(256, 3)."""
    bits: float
    cost: float
    changes: float


def optimum(table: Floats, counts: Floats, enough: Callable[[Optimum], bool]) -> Optimum:
    """The gentlest ideal embedding that is `enough`, or the fullest if none is."""
    low, high = -40.0, 20.0  # log2 λ
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if enough(_gibbs(table, counts, middle)) else (low, middle)
    return _gibbs(table, counts, low)


def _gibbs(table: Floats, counts: Floats, log_lambda: float) -> Optimum:
    allowed = np.isfinite(table)
    cost = np.where(allowed, table, 0)
    # The cap keeps a costly change possible, so that only a forbidden one has odds of 0.
    odds = np.exp(-np.minimum(2**log_lambda * cost, 34)) * allowed
    odds /= odds.sum(axis=1, keepdims=True)
    bits = -odds * np.log2(np.where(allowed, odds, 1))
    return Optimum(
        odds,
        bits=float(counts @ bits.sum(axis=1)),
        cost=float(counts @ (odds * cost).sum(axis=1)),
        changes=float(counts @ (1 - odds[:, 0])),
    )
