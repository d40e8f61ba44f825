"""The embedding code: the cheapest ±1 changes that make samples spell a message.

The reader sees only residues, the samples modulo 3. A change is a trit too: 0, 1 for +1, 2 for −1.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np

from underprint.arrays import Floats, Trits
from underprint.coding.distortion import FIXED, Costs, census, optimum
from underprint.coding.layout import Layout, block_shape
from underprint.coding.ternary_polar import RANKINGS, Ranking, blocking_odds, ranked, syndromes
from underprint.coding.trits import mod3

_LANES = 16  # blocks solved together, in 50 MB of odds
_MAX_THREADS = 4
_BLOCKING_RISK = 0.01  # that forbidden changes defeat one attempt
# A real code makes more changes than an ideal one, and does best if told to expect fewer.
_EXPECTED_SHARE = 0.9


class Syndromes:
    """What a run of residues says under one key. Any message is a prefix of `read`."""

    def __init__(self, residues: Trits, key: bytes) -> None:
        self._matrix = syndromes(Layout(len(residues), key).deal(residues, padding=0))

    def read(self, count: int, ranking: Ranking) -> Trits:
        """The first `count` trits in this ranking, or as many as there are."""
        length, blocks = self._matrix.shape
        return self._matrix[ranked(length, ranking)[: -(-count // blocks)]].ravel()[:count]


def safe_trits(table: Floats, counts: Floats) -> dict[Ranking, int]:
    """By ranking, the longest message that is very likely to fit around the forbidden changes."""
    length, blocks = block_shape(int(counts.sum()))
    open_values = np.isfinite(table).sum(axis=1)
    one_way = counts[open_values == 2].sum() / (length * blocks)
    fixed = 1 - counts[open_values > 1].sum() / (length * blocks)
    risks = blocks * blocking_odds(length, one_way, fixed)
    return {
        ranking: blocks * int(risks[ranked(length, ranking)].cumsum().searchsorted(_BLOCKING_RISK))
        for ranking in RANKINGS
    }


def embed(
    residues: Trits,
    costs: Costs,
    message: Trits,
    key: bytes,
    rankings: tuple[Ranking, ...] = RANKINGS,
) -> Trits | None:
    """The changes after which `Syndromes.read` gives `message`, in the cheapest of `rankings`.

    None if they would take a forbidden change. Another key is an independent try.
    """
    counts = census(costs.classes)
    longest = safe_trits(costs.table, counts)
    usable = [ranking for ranking in rankings if len(message) <= longest[ranking]]
    if not usable:
        return None
    bits = _EXPECTED_SHARE * len(message) * math.log2(3)
    odds = optimum(costs.table, counts, lambda ideal: ideal.bits >= bits).odds.astype(np.float32)
    layout = Layout(len(residues), key)
    changes = _solve_blocks(
        syndromes(layout.deal(residues, padding=0)),
        Costs(layout.deal(costs.classes, padding=FIXED), costs.table),
        odds,
        message,
        usable,
    )
    return None if changes is None else layout.collect(changes)


def _solve_blocks(
    present: Trits, costs: Costs, odds: Floats, message: Trits, rankings: list[Ranking]
) -> Trits | None:
    """The syndromes that are `present`, the classes and the result are (length, blocks)."""
    # Here and not at the top, because readers have no need of numba.
    from underprint.coding.cancellation import FREE, price, solve

    length, blocks = present.shape
    rows = np.pad(message, (0, -len(message) % blocks), constant_values=FREE).reshape(-1, blocks)

    def solve_group(first_block: int, ranking: Ranking) -> tuple[float, Trits]:
        group = slice(first_block, first_block + _LANES)
        wanted, chosen = rows[:, group], ranked(length, ranking)[: len(rows)]
        # The transform is linear, so the changes must have the syndromes that the cover lacks.
        lacking = mod3(wanted + 3 - present[chosen, group])
        changes = np.full((length, wanted.shape[1]), FREE, np.uint8)
        changes[chosen] = np.where(wanted == FREE, FREE, lacking)
        given = np.append(0, np.count_nonzero(changes != FREE, axis=1).cumsum())
        classes, scratch = costs.classes[:, group].ravel(), np.empty((3, 2 * changes.size), "f4")
        solve(changes.ravel(), given, classes, odds, scratch)
        return price(changes.ravel(), classes, costs.table), changes

    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        trials = dict(zip(rankings, pool.map(solve_group, repeat(0), rankings), strict=True))
        best = min(rankings, key=lambda ranking: trials[ranking][0])
        solved = [trials[best], *pool.map(solve_group, range(_LANES, blocks, _LANES), repeat(best))]
    if any(math.isinf(cost) for cost, _ in solved):
        return None
    return np.hstack([changes for _, changes in solved])
