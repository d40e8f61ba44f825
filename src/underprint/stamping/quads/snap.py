"""Move a rough rectangle's sides to where ink meets bare ground along a straight line."""

from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.quads.geometry import (
    NEXT,
    OPPOSITE,
    PREVIOUS,
    UNIT,
    crossings,
    side_lengths,
)
from underprint.stamping.quads.ink import Ink

# The quadrilateral is redrawn as a square of _SIDE pixels with _OUT pixels around it.
_SIDE, _OUT, _IN = 96, 60, 40
_PATCH = _SIDE + 2 * _OUT
_SQUARE = UNIT * _SIDE + (_OUT - 0.5)
_INWARD = np.array([[0, 1], [-1, 0], [0, -1], [1, 0]], np.float32)
_BIN = 6  # pixels along a side that are averaged, to see a faint edge through noise
_DEPTHS = np.arange(-_OUT + 2, _IN)  # of a side's middle, inwards from where it is now
_LEANS = np.arange(-12, 13, 1.5)  # how much deeper its end lies than its start
_PLACES = (np.arange(_PATCH // _BIN) + 0.5) * _BIN / _SIDE - _OUT / _SIDE - 0.5
_OWN = slice(_OUT // _BIN, (_OUT + _SIDE) // _BIN)
_SHIFTS = np.rint(_LEANS[:, None] * _PLACES).astype(int)
_ROWS = np.clip(np.arange(len(_DEPTHS))[:, None] + _SHIFTS[:, None], 0, len(_DEPTHS) - 1)
_LINES = _ROWS * len(_PLACES) + np.arange(len(_PLACES))  # (leans, depths, places) flat indices
_OWN_LINES = np.ascontiguousarray(_LINES[..., _OWN].transpose(2, 0, 1))
_SIDES = np.arange(4)

_AMOUNT = np.arange(256, dtype=np.float32)
_PRESENCE = np.clip(1.1 * _AMOUNT / (_AMOUNT + 14), 0, 1)  # any ink counts, however pale
_CLEAR = 0.7  # the support of a side that needs no second thoughts


@dataclass(frozen=True)
class Fit:
    corners: Floats
    support: Floats  # per side: 1 is ink against ground all along, 0 no edge, below 0 a cut
    inside: np.ndarray  # the ink within the rectangle that was given


def _redraw(ink: Ink, quad: Floats) -> tuple[np.ndarray, np.ndarray]:
    """The neighbourhood of a quadrilateral, and the homography from it back to the picture."""
    back = cv2.getPerspectiveTransform(_SQUARE, quad)
    level = int(np.clip(np.log2(side_lengths(quad).min() / _SIDE) + 0.3, 0, len(ink.levels) - 1))
    to_level = back * np.array([[0.5**level], [0.5**level], [1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(ink.levels[level], to_level, (_PATCH, _PATCH), flags=flags), back


def _edge_evidence(patch: np.ndarray) -> Floats:
    """(sides, depths × places): whether a picture begins here."""
    size = len(_PLACES), _PATCH
    rows = cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
    columns = cv2.resize(cv2.transpose(patch), size, interpolation=cv2.INTER_AREA)
    strips = np.stack([rows, columns[::-1], rows[::-1, ::-1], columns[:, ::-1]])
    strips = strips[:, : len(_DEPTHS) + 3]
    outside = np.minimum(strips[:, :-3], strips[:, 1:-2])
    inside = np.maximum(strips[:, 2:-1], strips[:, 3:])
    # Blur leaks a dark picture's ink onto the paper beside it.
    leak = np.minimum(outside, inside >> 3)
    beyond = _PRESENCE.take(outside - leak)
    step = _PRESENCE.take(inside) - beyond
    slope = (strips[:, 2:-1].astype(np.float32) - strips[:, 1:-2]) / (inside + np.float32(10))
    return (0.85 * step + 0.4 * slope - 0.4 * beyond**2).reshape(4, -1)


def snap(ink: Ink, quad: Floats) -> Fit:
    """Search each side's depth and lean (a Hough transform), near the rectangle given."""
    patch, back = _redraw(ink, quad)
    evidence = _edge_evidence(patch)
    support = evidence.take(_OWN_LINES, axis=1).mean(axis=1)  # (sides, leans, depths)
    merit = support - 0.006 * np.abs(_DEPTHS) - 0.004 * np.abs(_LEANS)[:, None]
    lean, depth = np.divmod(merit.reshape(4, -1).argmax(axis=1), len(_DEPTHS))

    # Where a side is faint or missing, the picture goes on as far as its neighbours' edges do.
    first = support[_SIDES, lean, depth]
    if first.min() < _CLEAR:
        along = evidence[_SIDES[:, None], _LINES[lean, depth]]
        along = np.cumsum(np.maximum(along, -0.2) - 0.12, axis=1) * (_BIN / _SIDE)
        ends = _PLACES + 0.5 * _BIN / _SIDE
        for side in np.flatnonzero(first < _CLEAR):
            run = np.interp(0.5 - _DEPTHS / _SIDE, ends, along[PREVIOUS[side]])
            run -= np.interp(_DEPTHS / _SIDE - 0.5, ends, along[NEXT[side]])
            parallel = -_LEANS[lean[OPPOSITE[side]]] * (first[OPPOSITE[side]] > first[side])
            skew = 0.02 * np.abs(_LEANS - parallel)[:, None]
            merit = support[side] + run - skew - 0.001 * np.abs(_DEPTHS)
            lean[side], depth[side] = divmod(merit.argmax(), len(_DEPTHS))

    middle, half = _DEPTHS[depth, None], _LEANS[lean, None] / 2
    square = crossings(
        _SQUARE + (middle - half) * _INWARD, _SQUARE[NEXT] + (middle + half) * _INWARD
    )
    corners = np.asarray(cv2.perspectiveTransform(square[None], back)[0], np.float32)
    inside = patch[_OUT + 6 : -_OUT - 6, _OUT + 6 : -_OUT - 6]
    return Fit(corners, support[_SIDES, lean, depth], inside)
