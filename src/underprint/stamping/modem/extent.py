"""Where a stamped picture ends. The tile repeats, so its edges come from the evidence."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from underprint.arrays import Flags, Floats
from underprint.stamping.geometry import Size, project, rectangle, scaling, shift, sides, warp
from underprint.stamping.modem.alignment import align
from underprint.stamping.modem.tile import SEAL, TILE, data_chips, modulate, repeat

if TYPE_CHECKING:
    from underprint.stamping.modem.sighting import Sighting

SLACK, LOOSE = 3, 9  # chips; the second for edges far from where the pilot was heard
BLOCK = 2  # chips
HELD, TILE_START, LATER = 0.88, 0.1, 0.01  # of the evidence: the least; a bonus; a cost by rank
BLANK = 1.0  # a cost, for each share of a quadrilateral that is blank
AGAINST = 0.35  # under a half, since the mark is fainter in some places than in others
PRIOR = 0.08  # of the mean evidence
MARGIN = 60  # chips around a view that does not span the scene
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def find_corners(sighting: Sighting, message: bytes, key: bytes) -> Floats:
    """The picture's corners in the scene, from its own top left, as far as it is in the scene."""
    scene, tile = sighting.scene, modulate(message, key)
    to_chips = np.linalg.inv(sighting.chips_to_scene)
    whole = _upright(scene.outline, to_chips)
    if whole is not None and _has_neighbour(sighting, message, key):
        whole = None
    if whole is not None and _starts_a_tile(whole, to_chips) and _is_snug(sighting):
        return whole

    if not sighting.spans_scene:
        sighting = sighting.look_closer(MARGIN)
        to_chips = np.linalg.inv(sighting.chips_to_scene)
    box, likelihood, is_blank = _marked_box(sighting, tile)
    if whole is not None and not _is_seen_whole(sighting, box, whole):
        whole = None
    if whole is not None and (not scene.is_page or _starts_a_tile(whole, to_chips)):
        return whole

    def blocks_in(quad: Floats) -> tuple[slice, slice]:
        first, last = np.rint((project(to_chips, quad)[::2] - sighting.chips[1]) / BLOCK).clip(0)
        return np.s_[int(first[1]) : int(last[1]), int(first[0]) : int(last[0])]

    def held(quad: Floats) -> float:
        """Its share of the box's evidence."""
        return float(likelihood[blocks_in(quad)].sum())

    def fit(quad: Floats) -> float:
        """Only a whole picture is likely to take in what is as blank as the canvas."""
        if _starts_a_tile(quad, to_chips):
            return TILE_START
        return -BLANK * float(is_blank[blocks_in(quad)].mean())

    # The scene's own outline is exact, and a quadrilateral that nearly fills it is not.
    edged = (*scene.quads, *scene.screens)
    inner = (quad for quad in edged if sides(quad).prod() < 0.96 * scene.outline[2].prod())
    upright = (quad for each in inner if (quad := _upright(each, to_chips, LOOSE)) is not None)
    # Paper gives no more evidence than a smooth sky does, so visible edges come before the box.
    merits = [
        (held(quad) + fit(quad) - LATER * rank, quad)
        for rank, quad in enumerate(upright)
        if held(quad) > HELD
    ]
    if merits:
        return max(merits, key=lambda merit: merit[0])[1]
    return project(sighting.chips_to_scene, box) if whole is None else whole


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
    return other is not None and replace(sighting, field=rest, alignment=other).is_certain


def _sent(tile: Floats, origin: Size, field: Floats) -> Floats:
    return repeat(tile, (field.shape[1], field.shape[0]), origin)


def _is_snug(sighting: Sighting) -> bool:
    """Whether the view spans the scene and has about the stamp's own scale."""
    seen = project(sighting.view.to_scene, rectangle(*sighting.view.size))
    scale = abs(np.linalg.det(sighting.alignment.to_chips))
    return np.allclose(seen, sighting.scene.outline, atol=1) and scale < 1.1


def _upright(quad: Floats, to_chips: Floats, slack: float = SLACK) -> Floats | None:
    """The corners in the stamp's order, if they make a rectangle along its axes."""
    corners = project(to_chips, quad)
    box = corners.min(0) + rectangle(*np.ptp(corners, axis=0))
    distances = np.linalg.norm(box[:, None] - corners, axis=2)
    return quad[distances.argmin(1)] if distances.min(1).max() < slack else None


def _starts_a_tile(quad: Floats, to_chips: Floats) -> bool:
    return bool(np.all((project(to_chips, quad)[0] + SLACK) % TILE < 2 * SLACK))


def _is_seen_whole(sighting: Sighting, box: Floats, outline: Floats) -> bool:
    """Whether a box of chips covers most of an upright scene, as far as the view shows that."""
    field, origin = sighting.chips
    corners = project(np.linalg.inv(sighting.chips_to_scene), outline)
    seen = np.ptp(np.clip(corners, origin, np.add(origin, field.shape[::-1])), axis=0)
    return bool(sides(box).prod() > 0.75 * seen.prod())


def _marked_box(sighting: Sighting, tile: Floats) -> tuple[Floats, Floats, Flags]:
    """The likeliest rectangle of chips for a tile; each block's share in it, and if it is blank."""
    field, origin = sighting.chips
    size = field.shape[1] // BLOCK, field.shape[0] // BLOCK

    def blocks(plane: Floats) -> Floats:
        return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), float)

    agreement, power = blocks(field * _sent(tile, origin, field)), blocks(field * field)
    # A busy or a smooth part gives no evidence either way. It belongs to the picture unless it is
    # outside the scene or quite blank, as is the canvas around a turned picture.
    to_scene = sighting.chips_to_scene @ shift(*origin) @ scaling(BLOCK)
    grey = cv2.cvtColor(
        sighting.scene.render(to_scene @ scaling(0.5), _twice(size)), cv2.COLOR_RGB2GRAY
    )
    is_blank = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _NEIGHBOURS)[::2, ::2] == 0
    is_blank &= np.isin(grey[::2, ::2], grey[[0, 0, -1, -1], [0, -1, 0, -1]])
    height, width = sighting.scene.rgb.shape[:2]
    is_inside = warp(
        np.ones((256, 256), np.uint8), scaling(256 / width, 256 / height) @ to_scene, size
    )
    is_picture = (is_inside > 0) & ~is_blank

    inside: tuple[slice, slice] = np.s_[:, :]
    for _ in range(2):
        gain = agreement[inside].sum() / (power[inside].sum() + 1e-9)
        prior = agreement[inside].mean() * np.where(is_picture, PRIOR, -PRIOR * (0.1 + is_inside))
        likelihood = (agreement - AGAINST * gain * power) * is_picture
        left, top, right, bottom = _best_rectangle(likelihood + prior)
        inside = np.s_[top:bottom, left:right]
    box = origin + BLOCK * np.add(rectangle(right - left, bottom - top), (left, top))
    return box, likelihood / (likelihood[inside].sum() + 1e-9), is_blank


def _twice(size: Size) -> Size:
    return 2 * size[0], 2 * size[1]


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
