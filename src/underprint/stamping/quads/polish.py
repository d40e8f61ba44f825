"""Sub-pixel corners, from lines fitted to a picture's edges at full resolution."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.stamping.quads.geometry import NEXT, crossings, is_plausible, side_lengths
from underprint.stamping.quads.ink import strongest_band

_STATIONS, _SAMPLES = 24, 6  # edge points on each side, and the samples averaged for each
_REACH = 12  # steps to either side of the line
_PLACES = (np.arange(_STATIONS) + 0.5) / _STATIONS - 0.5
_ALONG = (np.arange(_STATIONS * _SAMPLES, dtype=np.float32) + 0.5) / (_STATIONS * _SAMPLES)
_ACROSS = np.arange(-_REACH, _REACH + 1, dtype=np.float32)
_ENDS = np.mgrid[-8:9, -8:9].reshape(2, -1).T  # every line tried: its depth at either end
_ROWS = np.rint(_ENDS @ [0.5 - _PLACES, 0.5 + _PLACES]).astype(int) + _REACH - 1
_LINES = _ROWS * _STATIONS + np.arange(_STATIONS)
_NEAR = np.arange(-2, 3)[:, None]


def _edge_depths(profiles: np.ndarray) -> Floats:
    """(across, stations) distances from the ground's colour -> the edge's depth at both ends."""
    rise = np.maximum(profiles[2:] - profiles[:-2], 0)
    # The picture's edge is the first rise from the ground, not the steepest.
    first = rise / (np.minimum(profiles[2:] + 2 * profiles[:-2], 255) + 12)
    best = (first.take(_LINES).mean(axis=1) - 0.003 * np.abs(_ENDS).sum(axis=1)).argmax()
    rows = np.clip(_ROWS[best] + 1 + _NEAR, 0, len(rise) - 1)
    near = rise[rows, np.arange(_STATIONS)] ** 2 + 1e-3
    depths = (near * rows).sum(axis=0) / near.sum(axis=0) - (_REACH - 1)
    trust = near.max(axis=0) / (near.max(axis=0) + 100)
    if trust.mean() < 0.15:
        return np.zeros(2)
    basis = np.stack([0.5 - _PLACES, 0.5 + _PLACES])
    ends, weights = np.zeros(2), trust
    for _ in range(2):
        ends = np.linalg.solve(
            (basis * weights) @ basis.T + 0.01 * np.eye(2), basis @ (weights * depths)
        )
        weights = trust / (1 + (2 * (depths - ends @ basis)) ** 2)
    return ends


def polish(rgb: Pixels, quad: Floats) -> Floats:
    """Refine corners that are within about 3% of the side. A side with no edge stays put."""
    lengths = side_lengths(quad)
    run = quad[NEXT] - quad
    step = max(0.8, float(lengths.mean()) / 280)
    inward = run[:, ::-1] * np.array([-step, step], np.float32) / lengths[:, None]
    x, y = (
        quad[:, i, None, None]
        + run[:, i, None, None] * _ALONG
        + inward[:, i, None, None] * _ACROSS[:, None]
        for i in (0, 1)
    )
    rows = 4 * len(_ACROSS)
    strips = cv2.remap(
        rgb,
        x.reshape(rows, -1),
        y.reshape(rows, -1),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    strips = cv2.resize(strips.astype(np.float32), (_STATIONS, rows), interpolation=cv2.INTER_AREA)
    sides = strips.reshape(4, len(_ACROSS), _STATIONS, 3)
    ground = np.sort(sides[:, _REACH - 7 : _REACH - 2], axis=1)[:, 2:3]
    distance = strongest_band(np.abs(sides - ground).reshape(strips.shape))
    ends = np.array([_edge_depths(side) for side in distance.reshape(sides.shape[:3])])
    corners = crossings(quad + ends[:, :1] * inward, quad[NEXT] + ends[:, 1:] * inward)
    return corners if is_plausible(corners) else quad
