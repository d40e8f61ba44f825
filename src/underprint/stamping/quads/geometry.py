"""Quadrilaterals as 4×2 clockwise corners; side i runs from corner i to corner i + 1."""

import cv2
import numpy as np

from underprint.arrays import Flags, Floats

NEXT = np.array([1, 2, 3, 0])
OPPOSITE = np.array([2, 3, 0, 1])
PREVIOUS = np.array([3, 0, 1, 2])
UNIT = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def side_lengths(quad: Floats) -> Floats:
    return np.hypot(*(quad[NEXT] - quad).T)


def on_frame(quad: Floats, shape: tuple[int, ...]) -> Flags:
    """Which sides lie along the edge of a frame of this shape, or beyond it."""
    beyond = np.hstack([quad < 2, quad > (shape[1] - 3, shape[0] - 3)])
    return np.asarray((beyond & beyond[NEXT]).any(axis=1))


def overlap(a: Floats, b: Floats) -> float:
    """Intersection over union."""
    shared = cv2.intersectConvexConvex(a, b)[0]
    return shared / max(cv2.contourArea(a) + cv2.contourArea(b) - shared, 1)


def crossings(starts: Floats, ends: Floats) -> Floats:
    """The corners where four lines meet, each line being given by two points."""
    run = ends - starts
    before, gap = run[PREVIOUS], starts[PREVIOUS] - starts
    reach = gap[:, 0] * before[:, 1] - gap[:, 1] * before[:, 0]
    reach /= run[:, 0] * before[:, 1] - run[:, 1] * before[:, 0]
    return (starts + reach[:, None] * run).astype(np.float32)


def is_plausible(quad: Floats) -> bool:
    """Whether this could be a rectangle seen from in front."""
    lengths = side_lengths(quad)
    if not lengths.min() > 8:
        return False
    run = (quad[NEXT] - quad) / lengths[:, None]
    sines = run[:, 0] * run[NEXT, 1] - run[:, 1] * run[NEXT, 0]
    return bool(sines.min() > 0.85)
