"""The embedding code: the cheapest ±1 changes that make samples spell a message.

The reader sees only residues, the samples modulo 3. A change is a trit too: 0, 1 for +1, 2 for −1.
A short message takes only the first few blocks of a long run, and so little time.
"""

import math

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding.cancellation import solve
from underprint.coding.chunks import chunks
from underprint.coding.distortion import FIXED, Costs, census, optimum
from underprint.coding.layout import Layout
from underprint.coding.ternary_polar import RANKINGS, Ranking, blocking_odds, ranked, syndromes
from underprint.coding.trits import mod3
from underprint.threads import map_on_cores

_LANES = 8  # blocks solved together, in 25 MB of odds
_BLOCKING_RISK = 0.01  # that forbidden changes defeat one attempt
# A real code makes more changes than an ideal one, and does best if told to expect fewer.
_EXPECTED_SHARE = 0.9
_SPARSE_TRITS = 128  # in a block: all the blocks would lower the cost by a tenth at most


class Syndromes:
    """What a run of samples says under one key. Any message is a prefix of `read`."""

    def __init__(self, samples: Indices, key: bytes) -> None:
        self._samples, self.layout = samples, Layout(len(samples), key)
        self._parts: list[Trits] = []

    def read(self, count: int, ranking: Ranking, width: int | None = None) -> Trits:
        """The first `count` trits in this ranking, or as many as there are.

        They are from the first `width` blocks, or from all.
        """
        width = width or self.layout.blocks
        chosen = ranked(self.layout.length, ranking)[: -(-count // width)]
        # A wrong key shows in the first few trits, which need only the first few blocks.
        width = min(width, count)
        if (done := sum(part.shape[1] for part in self._parts)) < width:
            self._parts.append(_syndromes(self._samples, self.layout, done, width - done))
        trits = np.empty((len(chosen), width), np.uint8)
        for rows in chunks(*trits.shape):
            trits[rows] = np.hstack([part[chosen[rows]] for part in self._parts])[:, :width]
        return trits.ravel()[:count]


def safe_trits(length: int, blocks: int, one_way: int, both_ways: int) -> dict[Ranking, int]:
    """By ranking, the longest message that is very likely to fit around the forbidden changes.

    The blocks have this many samples that may change in one direction, and in both.
    """
    size = length * blocks
    risks = blocks * blocking_odds(length, one_way / size, 1 - (one_way + both_ways) / size)
    return {
        ranking: blocks * int(risks[ranked(length, ranking)].cumsum().searchsorted(_BLOCKING_RISK))
        for ranking in RANKINGS
    }


def freedom(table: Floats, counts: Floats) -> tuple[int, int]:
    """How many samples may change in one direction, and how many in both."""
    choices = np.isfinite(table).sum(axis=1)
    return int(counts[choices == 2].sum()), int(counts[choices == 3].sum())


def embed(
    samples: Indices,
    costs: Costs,
    message: Trits,
    key: bytes,
    rankings: tuple[Ranking, ...] = RANKINGS,
) -> Trits | None:
    """The changes after which `Syndromes.read` gives `message`, at one of the layout's widths.

    It takes the cheapest of `rankings`. None if that would need a forbidden change; another key
    is an independent try.
    """
    layout = Layout(len(samples), key)
    sparse = (width for width in layout.widths if len(message) <= _SPARSE_TRITS * width)
    width = next(sparse, layout.blocks)
    changes = _syndromes(samples, layout, 0, width)
    solved = _solve(
        changes, Costs(layout.deal(costs.classes, FIXED, 0, width), costs.table), message, rankings
    )
    return layout.collect(changes) if solved else None


def _syndromes(samples: Indices, layout: Layout, first: int, width: int) -> Trits:
    blocks = layout.deal(samples, 0, first, width)
    # Samples of one byte make way for their residues.
    return syndromes(mod3(blocks, out=blocks.view(np.uint8) if blocks.itemsize == 1 else None))


def _solve(matrix: Trits, costs: Costs, message: Trits, rankings: tuple[Ranking, ...]) -> bool:
    """Replace the cover's syndromes with the changes. They and the classes are (length, blocks)."""
    length, blocks = matrix.shape
    counts = census(costs.classes.ravel())
    longest = safe_trits(length, blocks, *freedom(costs.table, counts))
    usable = [ranking for ranking in rankings if len(message) <= longest[ranking]]
    bits = _EXPECTED_SHARE * len(message) * math.log2(3)
    odds = optimum(costs.table, counts, lambda ideal: ideal.bits >= bits).odds.astype(np.float32)

    def price(ranking: Ranking, part: Trits) -> float:
        """Solve for the first few blocks, or for all."""
        chosen = ranked(length, ranking)[: -(-len(message) // blocks)]
        part[chosen] = _lacking(part[chosen], message, blocks)
        classes = np.ascontiguousarray(costs.classes[:, : part.shape[1]])
        return _cancel(part, Costs(classes, costs.table), chosen, odds)

    if len(usable) > 1:
        trials = map_on_cores(lambda ranking: price(ranking, matrix[:, :_LANES].copy()), usable)
        usable = [usable[np.argmin(trials)]]
    return bool(usable) and math.isfinite(price(usable[0], matrix))


def _lacking(present: Trits, message: Trits, blocks: int) -> Trits:
    """The message, in rows of `blocks`, less the syndromes that are `present`, in their place.

    The transform is linear, so the changes must have the syndromes that the cover lacks.
    """
    width, (whole, rest) = present.shape[1], divmod(len(message), blocks)
    lacking = np.subtract(3, present, out=present)
    lacking[:whole] += message[: whole * blocks].reshape(whole, blocks)[:, :width]
    lacking[whole:, :rest] += message[whole * blocks :][:width]
    lacking[whole:, rest:] = 0  # past the end of the message
    return mod3(lacking, out=lacking)


def _cancel(matrix: Trits, costs: Costs, chosen: Indices, odds: Floats) -> float:
    """Replace syndromes with cheap blocks that have those of the `chosen` rows; give the cost."""
    length, width = matrix.shape
    given = np.bincount(chosen + 1, minlength=length + 1).cumsum()

    def solve_group(first: int) -> float:
        lanes = min(_LANES, width - first)
        group = matrix.ravel()[first:], costs.classes.ravel()[first:], length, lanes, width
        trits, scratch = np.empty(length * lanes, np.uint8), np.empty((3, 2 * length * lanes), "f4")
        return solve(*group, given, odds, costs.table, trits, *scratch)

    return sum(map_on_cores(solve_group, range(0, width, _LANES)))
