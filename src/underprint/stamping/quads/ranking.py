"""Score rectangles, guess at their unseen sides, and put them in the order to try."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.quads.geometry import (
    NEXT,
    OPPOSITE,
    UNIT,
    crossings,
    is_plausible,
    on_frame,
    side_lengths,
)
from underprint.stamping.quads.ink import Ink
from underprint.stamping.quads.snap import Fit

_ASPECTS = (0.71, 1.0, 1.41)  # within 6% of 2:3, 3:4, 1:1, 4:3 and 3:2
_FAINT = 0.45  # a side with less support may not be the picture's edge at all


@dataclass(frozen=True)
class Proposal:
    corners: Floats
    support: Floats  # per side, as in `Fit`
    score: float  # about 1 for a picture with four clear edges


def _shapeliness(corners: Floats) -> float:
    """Lower for slivers and specks."""
    lengths = side_lengths(corners)
    short, long = sorted(((lengths[:2] + lengths[2:]) / 2).tolist())
    return min(1, 1.9 * short / long) * min(1, short / 45) * min(short / 100, 1.5) ** 0.3


def propose(fit: Fit, ink: Ink) -> Proposal:
    """Judge how much a rectangle looks like a whole picture."""
    cut_off = on_frame(fit.corners, ink.levels[0].shape)
    support = np.where(cut_off, np.minimum(fit.support, 0.1), fit.support)
    edges = max(0.15 + float(support.sum() - fit.doubt) / 4, 0.01)
    content = min(1, 0.4 + fit.solid) * (1 - 0.7 * fit.strokes) * min(1, 0.15 + fit.contrast / 9)
    place = ink.credence_at(*fit.corners.mean(axis=0)) * 0.7 ** int(cut_off.sum())
    score = edges * content * place * _shapeliness(fit.corners)
    return Proposal(fit.corners, np.where(cut_off, 1, support), score)


def squared(proposal: Proposal) -> Proposal | None:
    """Swing faint sides that slant (along a skyline, say) parallel to their opposites."""
    starts, ends = proposal.corners.copy(), proposal.corners[NEXT]
    run = (ends - starts) / side_lengths(starts)[:, None]
    slant = run[:, 0] * run[OPPOSITE, 1] - run[:, 1] * run[OPPOSITE, 0]
    weaker = proposal.support < np.minimum(proposal.support[OPPOSITE], 0.75)
    swung = weaker & (np.abs(slant) > 0.04)
    if not swung.any():
        return None
    pivots = np.where(slant[:, None] > 0, starts, ends)  # the outer end: the ink stays inside
    starts[swung], ends[swung] = pivots[swung], (pivots - 100 * run[OPPOSITE])[swung]
    corners = crossings(starts, ends)
    if not is_plausible(corners):
        return None
    # The slant may be true perspective, so only a very faint side is overruled.
    odds = 1.25 - 0.7 * max(proposal.support[swung].max(), 0.3)
    return Proposal(corners, proposal.support, proposal.score * odds)


def _pushed_out(proposal: Proposal, first: int) -> Iterator[Proposal]:
    """Move one side out to the next two usual aspects, and other faint sides a little."""
    corners, support = np.roll(proposal.corners, -first, axis=0), np.roll(proposal.support, -first)
    lengths = side_lengths(corners)
    aspect = (lengths[1] + lengths[3]) / (lengths[0] + lengths[2])
    faint = support < _FAINT
    left, right = 0.1 * faint[3], 0.1 * faint[1]
    # The faint side's own direction is a skyline's, so the opposite side gives it.
    across, down = corners[2] - corners[3], (corners[2:] - corners[:2]).mean(axis=0)
    score = proposal.score * np.clip(1.15 - support[0], 0.22, 0.75)
    for growth in [r for a in _ASPECTS if (r := a * (1 + left + right) / aspect - 1) > 0.1][:2]:
        bottom = growth / 2 * faint[2]
        box = UNIT * (1 + left + right, 1 + growth) - (left, 1 + growth - bottom)
        grown = (corners[3] + box @ np.array([across, down])).astype(np.float32)
        if is_plausible(grown):
            yield Proposal(
                grown, support, score * (_shapeliness(grown) / _shapeliness(corners)) ** 0.6
            )
        score *= 0.9


def completions(proposal: Proposal) -> Iterator[Proposal]:
    """Guess at the rest of a picture whose white sky leaves no edge on the paper.

    The false side is the faintest or, as a horizon can be as crisp as any edge, a strip's long one.
    """
    lengths = side_lengths(proposal.corners)
    long = np.flatnonzero(lengths > 1.85 * lengths[NEXT]).tolist()
    for side in sorted({int(proposal.support.argmin()), *long}):
        yield from _pushed_out(proposal, side)


def in_order(proposals: list[Proposal]) -> Iterator[Proposal]:
    """Best first, without repeats, and with parts of what has been offered put back."""
    scores = np.array([proposal.score for proposal in proposals])
    areas = np.array([cv2.contourArea(proposal.corners) for proposal in proposals])
    while scores.any():
        best = scores.argmax()
        yield proposals[best]
        taken = proposals[best].corners
        shared = np.array([cv2.intersectConvexConvex(taken, p.corners)[0] for p in proposals])
        union = areas + areas[best] - shared
        part = np.minimum(shared / areas, 1) ** 4
        scores *= (
            (shared < 0.94 * union)
            * (1 - 0.4 * (shared / union) ** 2)
            * (1 - 0.5 * part * scores[best] / 1.5)
        )
        scores[best] = 0
