"""Rectangles near a rough one whose sides lie where ink meets bare ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats, Indices
from underprint.stamping.quads.geometry import (
    NEXT,
    OPPOSITE,
    PREVIOUS,
    UNIT,
    crossings,
    is_plausible,
    side_lengths,
)
from underprint.stamping.quads.ink import Ink

# The quadrilateral is redrawn as a square of _SIDE pixels with _OUT pixels around it.
_SIDE, _OUT, _IN = 96, 66, 54
_PATCH = _SIDE + 2 * _OUT
_SQUARE = UNIT * _SIDE + (_OUT - 0.5)
_INWARD = np.array([[0, 1], [-1, 0], [0, -1], [1, 0]], np.float32)
_BIN = 6  # pixels along a side that are averaged, to see a faint edge through noise
_BINS = _PATCH // _BIN
_DEPTHS = np.arange(-_OUT + 2, _IN)  # of a side's middle, inwards from where it is now
_LEANS = np.arange(-12, 13, 1.5)  # how much deeper its end lies than its start
_PLACES = ((np.arange(_BINS) + 0.5) * _BIN - _OUT) / _SIDE - 0.5
_SHIFTS = np.rint(_LEANS[:, None] * _PLACES).astype(int)
_ROWS = np.clip(np.arange(len(_DEPTHS))[:, None] + _SHIFTS[:, None], 0, len(_DEPTHS) - 1)
_LINES = _ROWS * _BINS + np.arange(_BINS)  # (leans, depths, bins) flat indices
_OWN_LINES = np.ascontiguousarray(_LINES[..., np.abs(_PLACES) < 0.5].transpose(2, 0, 1))
_SIDES = np.arange(4)
_CHOICES = 4  # lines kept for each side
_COMBINATIONS = np.indices((_CHOICES,) * 4).reshape(4, -1)
_STROKE = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Fit:
    corners: Floats
    support: Floats  # per side: 1 is ink against ground all along, 0 no edge, below 0 a cut
    doubt: float  # edges that run on past its corners, or a strip of ground right across it
    solid: float  # the share of it that is inked, but not with strokes
    strokes: float  # the share that looks like text
    contrast: float  # the deviation of its ink


def _redraw(ink: Ink, quad: Floats) -> tuple[np.ndarray, np.ndarray]:
    """The neighbourhood of a quadrilateral, and the homography from it back to the picture."""
    back = cv2.getPerspectiveTransform(_SQUARE, quad)
    level = int(np.clip(np.log2(side_lengths(quad).min() / _SIDE) - 0.4, 0, len(ink.levels) - 1))
    to_level = back * np.array([[0.5**level], [0.5**level], [1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(ink.levels[level], to_level, (_PATCH, _PATCH), flags=flags), back


def _without_text(patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Erase thin, dark strokes but keep a pale halftone's dots: the result, and where they were."""
    opened = cv2.morphologyEx(patch, cv2.MORPH_OPEN, _STROKE)
    strokes = cv2.threshold(cv2.addWeighted(patch, 1, opened, -2, 0), 30, 255, cv2.THRESH_BINARY)[1]
    strokes = cv2.dilate(strokes, _STROKE)
    return cv2.copyTo(opened, strokes, patch), strokes


def _edge_evidence(patch: np.ndarray) -> Floats:
    """(sides, depths × bins): whether a picture begins here."""
    rows = cv2.resize(patch, (_BINS, _PATCH), interpolation=cv2.INTER_AREA)
    columns = cv2.resize(cv2.transpose(patch), (_BINS, _PATCH), interpolation=cv2.INTER_AREA)
    views = rows, columns[::-1], rows[::-1, ::-1], columns[:, ::-1]
    strips = np.array([view[: len(_DEPTHS) + 3] for view in views], np.float32)
    outside = np.minimum(strips[:, :-3], strips[:, 1:-2])
    inside = np.maximum(strips[:, 2:-1], strips[:, 3:])
    step = 0.9 * (inside - outside) + 0.25 * (strips[:, 2:-1] - strips[:, 1:-2]) - 2
    evidence = step / (inside + 8) - 0.4 * outside / (outside + 80)
    return np.maximum(evidence, -0.4).reshape(4, -1)


def _likely_lines(evidence: Floats) -> tuple[Indices, Indices, Floats]:
    """Each side's best lines, by a Hough transform: leans, depths, and every depth's support."""
    votes = np.ascontiguousarray(evidence.T).take(_OWN_LINES, axis=0)
    support = np.ascontiguousarray(votes.mean(axis=0).transpose(2, 0, 1))  # (sides, leans, depths)
    # A clear edge has a sharp peak at its lean. A faint one should follow the opposite side.
    by_lean = support.max(axis=2)
    trust = np.clip(4 * by_lean.max(axis=1) - 2, 0, 1)
    parallel = -(trust * _LEANS[by_lean.argmax(axis=1)])[OPPOSITE]
    astray = np.maximum(np.abs(_LEANS - parallel[:, None]) - 0.75, 0).astype(np.float32)
    support -= 0.02 * astray[..., None]
    by_depth = support.max(axis=1)
    peaks = by_depth >= cv2.dilate(by_depth, np.ones((1, 7), np.uint8))
    merit = by_depth + peaks - 0.004 * np.abs(_DEPTHS)
    depth = np.argsort(-merit, axis=1)[:, :_CHOICES]
    lean = support[_SIDES[:, None], :, depth].argmax(axis=2)

    # The last choice is for a side that cannot be seen: parallel to the opposite one, and as far
    # out as its neighbours' edges run.
    along = evidence[_SIDES[:, None], _LINES[lean[:, 0], depth[:, 0]]]
    run = np.cumsum(np.repeat(along - 0.2, _BIN, axis=1), axis=1)
    rows = _DEPTHS + _OUT
    reach = run[PREVIOUS][:, _PATCH - 1 - rows] - run[NEXT][:, rows - 1]
    lean[:, -1] = len(_LEANS) - 1 - lean[OPPOSITE, 0]
    last = support[_SIDES, lean[:, -1]] + reach / _SIDE - np.where(_DEPTHS > 2, 1, 0)
    depth[:, -1] = last.argmax(axis=1)
    return lean, depth, by_depth


def snap(ink: Ink, quad: Floats) -> list[Fit]:
    """The best rectangle of likely lines, and the runners-up that differ from it."""
    patch, back = _redraw(ink, quad)
    patch, strokes = _without_text(patch)
    evidence = _edge_evidence(patch)
    lean, depth, by_depth = _likely_lines(evidence)

    along = evidence[_SIDES[:, None, None], _LINES[lean, depth]]
    run = np.cumsum(np.repeat(along, _BIN, axis=2), axis=2)
    # From here on, arrays are (sides, combinations).
    line = _SIDES[:, None], _COMBINATIONS
    inset = _DEPTHS[depth[line]]
    start, end = _OUT + inset[PREVIOUS] - 1, _OUT + _SIDE - inset[NEXT] - 1
    length = np.maximum(end - start, 1)
    first, last = run[*line, start], run[*line, end]
    support = np.minimum((last - first) / length, 1)
    before = first - run[*line, np.maximum(start - 12, 0)]
    after = run[*line, np.minimum(end + 12, _PATCH - 1)] - last
    runs_on = np.maximum(after[PREVIOUS], 0) + np.maximum(before[NEXT], 0)
    deeper = np.maximum.accumulate(by_depth[:, ::-1], axis=1)[:, ::-1]
    moat = deeper[line[0], np.minimum(depth[line] + 3, len(_DEPTHS) - 1)]
    doubt = runs_on / 12 * np.clip(0.9 - support, 0, 0.4) + 1.5 * np.maximum(moat - 0.45, 0)
    merit = (support - doubt - 0.003 * np.abs(inset) - 9 * (length < _SIDE / 3)).sum(axis=0)

    fits: list[Fit] = []
    good_enough = merit.max() - 0.5
    while len(fits) < 3 and merit.max() >= good_enough:
        best = merit.argmax()
        merit[np.abs(inset - inset[:, best, None]).max(axis=0) < 4] = -np.inf
        middle, half = inset[:, best, None], _LEANS[lean[line][:, best], None] / 2
        square = crossings(
            _SQUARE + (middle - half) * _INWARD, _SQUARE[NEXT] + (middle + half) * _INWARD
        )
        corners = np.asarray(cv2.perspectiveTransform(square[None], back)[0], np.float32)
        if not is_plausible(corners):
            break
        area = np.s_[start[1, best] + 4 : end[1, best] - 2, start[0, best] + 4 : end[0, best] - 2]
        inside = patch[area]
        fits.append(
            Fit(
                corners=corners,
                support=support[:, best],
                doubt=float(doubt[:, best].sum()),
                solid=np.count_nonzero(inside > 14) / inside.size,
                strokes=np.count_nonzero(strokes[area]) / inside.size,
                contrast=float(cv2.meanStdDev(inside)[1].item()),
            )
        )
    return fits
