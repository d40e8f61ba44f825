"""Score rectangles, guess at their unseen sides, and put them in the order to try."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.quads.geometry import NEXT, UNIT, is_plausible, side_lengths
from underprint.stamping.quads.ink import Ink
from underprint.stamping.quads.snap import Fit

_ASPECTS = (0.71, 1.0, 1.41)  # within 6% of 2:3, 3:4, 1:1, 4:3 and 3:2
_FAINT = 0.5  # a side with less support may not be the picture's edge at all


@dataclass(frozen=True)
class Proposal:
    corners: Floats
    support: Floats  # per side, as in `Fit`
    score: float  # about 1 for a picture with four clear edges


def propose(fit: Fit, ink: Ink) -> Proposal:
    """Judge how much a rectangle looks like a whole picture."""
    lengths = side_lengths(fit.corners)
    short, long = sorted(((lengths[:2] + lengths[2:]) / 2).tolist())
    height, width = ink.levels[0].shape
    beyond = np.hstack([fit.corners < 2, fit.corners > (width - 3, height - 3)])
    on_frame = (beyond & beyond[NEXT]).any(axis=1)
    support = np.where(on_frame, np.minimum(fit.support, 0.1), fit.support)
    edges = max(0.15 + float(support.sum() - fit.doubt) / 4, 0.01)
    shape = min(1, 1.9 * short / long) * min(1, short / 45) * min(short / 100, 1.5) ** 0.3
    content = min(1, 0.4 + fit.solid) * (1 - 0.7 * fit.strokes) * min(1, 0.3 + fit.contrast / 20)
    place = ink.credence_at(*fit.corners.mean(axis=0)) * 0.7 ** int(on_frame.sum())
    return Proposal(fit.corners, np.where(on_frame, 1, support), edges * shape * content * place)


def completions(proposal: Proposal) -> Iterator[Proposal]:
    """Push the faintest side out to the usual aspects: a white sky leaves no edge on paper."""
    first = int(proposal.support.argmin())
    corners, support = np.roll(proposal.corners, -first, axis=0), np.roll(proposal.support, -first)
    lengths = side_lengths(corners)
    aspect = (lengths[1] + lengths[3]) / (lengths[0] + lengths[2])
    faint = support < _FAINT
    left, right = 0.1 * faint[3], 0.1 * faint[1]
    # The faint side's own direction is a skyline's, so the opposite side gives it.
    across, down = corners[2] - corners[3], (corners[2:] - corners[:2]).mean(axis=0)
    score = proposal.score * np.clip(1.15 - support[0], 0.25, 0.85)
    for growth in [r for a in _ASPECTS if (r := a * (1 + left + right) / aspect - 1) > 0.1][:2]:
        bottom = growth / 2 * faint[2]
        box = UNIT * (1 + left + right, 1 + growth) - (left, 1 + growth - bottom)
        grown = (corners[3] + box @ np.array([across, down])).astype(np.float32)
        if is_plausible(grown):
            yield Proposal(grown, support, score)
        score *= 0.9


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
            (shared < 0.88 * union)
            * (1 - 0.3 * shared / union)
            * (1 - 0.5 * part * scores[best] / 1.5)
        )
        scores[best] = 0
