"""Sub-pixel corners, from lines fitted to a picture's edges at full resolution."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.stamping.quads.geometry import NEXT, crossings, is_plausible, on_frame, side_lengths
from underprint.stamping.quads.ink import strongest_band

_STATIONS, _SAMPLES = 24, 6  # edge points on each side, and the samples averaged for each
_REACH = 12  # steps to either side of the line
_ALONG = (np.arange(_STATIONS * _SAMPLES, dtype=np.float32) + 0.5) / (_STATIONS * _SAMPLES)
_ACROSS = np.arange(-_REACH, _REACH + 1, dtype=np.float32)[:, None]
_PLACES = (np.arange(_STATIONS) + 0.5) / _STATIONS
_BASIS = np.stack([1 - _PLACES, _PLACES])  # a line's depths at both ends -> at every station
_ENDS = np.mgrid[-8:9, -8:9].reshape(2, -1).T  # every line tried
_ROWS = np.rint(_ENDS @ _BASIS).astype(int) + _REACH - 1
_LINES = _ROWS * _STATIONS + np.arange(_STATIONS)
_DETOUR = 0.003 * np.abs(_ENDS).sum(axis=1)
_REMAP_LIMIT = 32767  # OpenCV cannot sample a longer frame
_NEAR = np.arange(-2, 3)[:, None]


def _profiles(rgb: Pixels, quad: Floats, inward: Floats) -> Floats:
    """(sides, across, stations): the distance from the colour of the ground just outside."""
    start, run, step = (v.T[..., None, None] for v in (quad, quad[NEXT] - quad, inward))
    x, y = (start + run * _ALONG + step * _ACROSS).reshape(2, -1, len(_ALONG))
    fine = cv2.remap(rgb, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    strips = cv2.resize(fine, (_STATIONS, len(fine)), interpolation=cv2.INTER_AREA)
    sides = strips.reshape(4, len(_ACROSS), _STATIONS, 3).astype(np.float32)
    outer = sides[:, _REACH - 7 : _REACH + 2]
    ground = np.sort(outer[:, :5], axis=1)[:, 2:3]
    # Where that fell on text or a neighbour, take the sample most like the other stations' ground.
    usual = np.median(ground, axis=(0, 1, 2))
    nearest = np.abs(outer - usual).sum(axis=3, keepdims=True).argmin(axis=1, keepdims=True)
    covered = np.abs(ground - usual).sum(axis=3, keepdims=True) > 100
    ground = np.where(covered, np.take_along_axis(outer, nearest, axis=1), ground)
    return strongest_band(np.abs(sides - ground).reshape(strips.shape)).reshape(sides.shape[:3])


def _edge_depths(profiles: Floats) -> Floats:
    """(sides, 2): the edge's depth at either end of each side, in steps."""
    rise = np.maximum(profiles[:, 2:] - profiles[:, :-2], 0)
    # The picture's edge is the first rise from the ground, not the steepest.
    first = (rise / (profiles[:, 2:] + 2 * profiles[:, :-2] + 12)).reshape(4, -1)
    best = (first.take(_LINES, axis=1).mean(axis=2) - _DETOUR).argmax(axis=1)
    rows = np.minimum(_ROWS[best, None] + 1 + _NEAR, rise.shape[1] - 1)
    near = np.take_along_axis(rise, rows, axis=1) ** 2 + 1e-3
    depths = (near * rows).sum(axis=1) / near.sum(axis=1) - (_REACH - 1)
    trust = 1 - 100 / (near.max(axis=1) + 100)
    weights = trust
    for _ in range(3):  # least squares, reweighted against stations that caught something else
        weighted = _BASIS * weights[:, None]
        normal = weighted @ _BASIS.T + 0.01 * np.eye(2)
        ends = np.linalg.solve(normal, weighted @ depths[..., None])[..., 0]
        weights = trust / (1 + (2 * (depths - ends @ _BASIS)) ** 2)
    return ends * (trust.mean(axis=1, keepdims=True) > 0.15)


def polish(rgb: Pixels, quad: Floats) -> Floats:
    """Refine corners that are within about 3% of the side. A side with no edge stays put."""
    if max(rgb.shape) >= _REMAP_LIMIT:
        return quad
    lengths = side_lengths(quad)
    step = max(0.8, float(lengths.mean()) / 280)
    inward = (quad[NEXT] - quad)[:, ::-1] * np.array([-step, step], np.float32) / lengths[:, None]
    ends = _edge_depths(_profiles(rgb, quad, inward)) * ~on_frame(quad, rgb.shape)[:, None]
    corners = crossings(quad + ends[:, :1] * inward, quad[NEXT] + ends[:, 1:] * inward)
    return corners if is_plausible(corners) else quad
