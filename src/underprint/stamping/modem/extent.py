"""Where a stamped picture ends. The tile repeats, so its edges come from the evidence."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, project, rectangle, shift, sides, warp
from underprint.stamping.modem.alignment import align, evenness
from underprint.stamping.modem.tile import COARSE, SEAL, TILE, data_chips, modulate, repeat

if TYPE_CHECKING:
    from underprint.stamping.modem.sighting import Sighting

SLACK = 3  # chips
BLOCK = 2  # chips
NEIGHBOUR_LOCK = 11


def find_corners(sighting: Sighting, message: bytes, key: bytes) -> Floats:
    """The picture's corners in the scene, from its own top left, as far as it is in the scene."""
    scene, tile = sighting.scene, modulate(message, key)
    to_chips = np.linalg.inv(sighting.chips_to_scene)
    whole = _upright(scene.outline, to_chips)
    if whole is not None and _has_neighbour(sighting, message, key):
        whole = None
    if whole is not None and _starts_a_tile(whole, to_chips) and _is_snug(sighting):
        return whole

    box = _marked_box(sighting.look_closer(margin=COARSE // 2), tile)
    # The scene's own outline is exact, and a quadrilateral that nearly fills it is not.
    inner = (quad for quad in scene.quads if sides(quad).prod() < 0.96 * scene.outline[2].prod())
    upright = (_upright(quad, to_chips) for quad in inner)
    fitting = [
        quad for quad in (*upright, whole) if quad is not None and _holds(quad, box, to_chips)
    ]
    # A mask or a busy border shrinks the box, so visible edges that agree with it come first.
    for quad in fitting:
        if _starts_a_tile(quad, to_chips):
            return quad
    if whole is not None and sides(box).prod() > 0.7 * sides(project(to_chips, whole)).prod():
        return whole
    return project(sighting.chips_to_scene, box)


def _has_neighbour(sighting: Sighting, message: bytes, key: bytes) -> bool:
    """Whether a part of the view that lacks this message has a pilot, as in a collage."""
    field, origin = sighting.chips
    sent = _sent(data_chips(SEAL.encode(message, key), key), origin, field)
    agreement, power = field * sent, field * field
    foreign = cv2.blur(agreement - 0.3 * power, (15, 15)) < 0
    if foreign.mean() < 0.2 or agreement[foreign].sum() > 0.1 * power[foreign].sum():
        return False
    to_grid = shift(*np.negative(origin)) @ sighting.alignment.to_chips
    rest = sighting.field * warp(foreign.astype(np.float32), to_grid, sighting.view.size)
    other = align(rest)
    if other is None or other.lock < NEIGHBOUR_LOCK:
        return False
    return evenness(*replace(sighting, field=rest, alignment=other).chips) > 0.6


def _sent(tile: Floats, origin: Size, field: Floats) -> Floats:
    return repeat(tile, (field.shape[1], field.shape[0]), origin)


def _is_snug(sighting: Sighting) -> bool:
    """Whether the view spans the scene and has about the stamp's own scale."""
    seen = project(sighting.view.to_scene, rectangle(*sighting.view.size))
    scale = abs(np.linalg.det(sighting.alignment.to_chips))
    return np.allclose(seen, sighting.scene.outline, atol=1) and scale < 1.1


def _upright(quad: Floats, to_chips: Floats) -> Floats | None:
    """The corners in the stamp's order, if they make a rectangle along its axes."""
    corners = project(to_chips, quad)
    box = corners.min(0) + rectangle(*np.ptp(corners, axis=0))
    distances = np.linalg.norm(box[:, None] - corners, axis=2)
    return quad[distances.argmin(1)] if distances.min(1).max() < SLACK else None


def _starts_a_tile(quad: Floats, to_chips: Floats) -> bool:
    return bool(np.all((project(to_chips, quad)[0] + SLACK) % TILE < 2 * SLACK))


def _holds(quad: Floats, box: Floats, to_chips: Floats) -> bool:
    corners = project(to_chips, quad)
    overlap = np.minimum(corners[2], box[2]) - np.maximum(corners[0], box[0])
    area = overlap.clip(0).prod()
    return bool(area > 0.8 * sides(box).prod() and area > 0.15 * sides(corners).prod())


def _marked_box(sighting: Sighting, tile: Floats) -> Floats:
    """The rectangle of chips that is likeliest to carry this tile, as corners."""
    field, origin = sighting.chips
    sent = _sent(tile, origin, field)
    # Over the local level, so that faint evidence in a busy part counts like strong evidence.
    level = np.sqrt(cv2.blur(field * field, (7, 7)) + 0.01)
    blocks = cv2.resize(field * sent / level, None, None, 1 / BLOCK, 1 / BLOCK, cv2.INTER_AREA)
    agreement = np.asarray(blocks, float)
    # Unmarked blocks average 0, so half of the marked ones' mean tells the two apart.
    left, top, right, bottom = _best_rectangle(agreement - 0.08)
    inside = float(agreement[top:bottom, left:right].mean())
    left, top, right, bottom = _best_rectangle(agreement - 0.5 * inside)
    return origin + BLOCK * np.add(rectangle(right - left, bottom - top), (left, top))


def _best_rectangle(values: Floats) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the rectangle with the greatest sum."""
    sums = cv2.integral(values)
    best = (-np.inf, 0, 0, 1, 1)
    for top in range(len(sums) - 1):
        strips = sums[top + 1 :] - sums[top]
        gains = strips[:, 1:] - np.minimum.accumulate(strips[:, :-1], axis=1)
        row, last = (int(i) for i in np.unravel_index(gains.argmax(), gains.shape))
        left = int(strips[row, : last + 1].argmin())
        best = max(best, (gains[row, last], left, top, last + 1, top + row + 1))
    return best[1:]
