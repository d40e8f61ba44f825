"""Verifying a stamped picture against a copy of the one that was issued."""

from dataclasses import replace

import cv2
import numpy as np

from underprint.arrays import Flags, Floats, Pixels
from underprint.pictures import Picture
from underprint.stamping import Reading
from underprint.stamping.geometry import Size, between, project, rectangle, sides
from underprint.stamping.scene import Scene
from underprint.verifying.comparison import COARSE_BAND, compare, without_canvas
from underprint.verifying.faces import find_face
from underprint.verifying.locating import best_overlay, guesses
from underprint.verifying.planes import band, luma
from underprint.verifying.registration import covered, register, uncurled
from underprint.verifying.verdicts import (
    ALTERED,
    ANOTHER,
    DOUBTFUL,
    TOO_LITTLE,
    TOO_POOR,
    WHOLE,
    shown_size,
    verdict,
)
from underprint.verifying.verification import Result, Verification

SIDE, LEAST_SIDE = 256, 96  # pixels on the short side at which pictures are compared
LEAST_SEEN, LEAST_OF_PRINT = 0.2, 0.85  # of the area
ALIKE, SAME = 0.4, 0.7  # correlations: under the first it is another picture
BARE = 0.5  # levels of detail, with which a crop may not be found in its original
PLAIN, FLAGRANT = 1.2, 2  # times what is forgiven: a change in a clear copy, and in a poor one
PORTRAIT = 0.25  # of the short side: a face that is what the picture is about
GENUINE = "Genuine: this is the picture that was issued."
NO_FACE = "Cannot tell: the face is cropped away. Check a copy that shows it."
FEATURELESS = "Cannot tell: this copy has too little detail to compare. Check one that shows more."


def check_against(
    original: Scene, scene: Scene, reading: Reading, *, is_print: bool = False
) -> Verification:
    """Everything in the original's frame counts, and not only the part that has the stamp."""
    corners, size = np.array(reading.corners), shown_size(original.outline[2], SIDE)
    placed = _place(
        Scene(_resized(original, shown_size(original.outline[2], 1.5 * SIDE))),
        scene,
        corners,
        size,
    )
    quad = corners if placed is None else placed
    sharpness = float(min(*sides(quad) / size, *original.outline[2] / size, 1))
    size = shown_size(size, max(sharpness * SIDE, LEAST_SIDE))
    to_scene, issued = between(rectangle(*size), quad), _resized(original, size)
    copy = scene.render(to_scene, size)
    is_seen = without_canvas(issued, copy, covered(scene, to_scene, size))
    difference = compare(issued, uncurled(issued, copy, is_seen), is_seen)
    is_changed, seen = difference.excess > 1, is_seen.mean()

    outcome: tuple[Result, str]
    if placed is None and band(luma(copy), *COARSE_BAND).std() < BARE:
        outcome = "unclear", FEATURELESS
    elif placed is None or (difference.likeness < ALIKE and seen >= LEAST_SEEN):
        outcome, is_changed = ("another", ANOTHER), is_seen
    elif difference.excess.max() > (
        PLAIN if difference.is_clear and seen >= LEAST_SEEN else FLAGRANT
    ):
        outcome = "altered", ALTERED.format(f"about {max(is_changed.mean(), 0.01):.0%} of the area")
    elif seen < (LEAST_OF_PRINT if is_print else LEAST_SEEN):
        outcome = "unclear", TOO_LITTLE.format(seen)
    elif not difference.is_clear or difference.likeness < SAME or sharpness * SIDE < LEAST_SIDE:
        outcome = "unclear", TOO_POOR
    elif is_changed.any():
        outcome = "unclear", DOUBTFUL
    elif seen < WHOLE and _hides_face(issued, is_seen):
        outcome = "unclear", NO_FACE
    else:
        outcome = "genuine", GENUINE
    found = verdict(outcome, reading, scene, to_scene, is_seen, is_changed)
    return replace(found, issued=Picture(_resized(original, shown_size(size))))


def _place(original: Scene, scene: Scene, corners: Floats, size: Size) -> Floats | None:
    """The whole original's corners in the scene. The stamp's may be a crop's, or far out."""
    fixed, shape = _resized(original, size), sides(corners)
    flat = shown_size(shape, min(*shape, SIDE))
    from_flat = between(rectangle(*flat), corners)
    to_original = between(rectangle(*size), original.outline)
    overlay = best_overlay(
        register(fixed, scene, from_flat @ np.linalg.inv(guess) @ to_original)
        for guess in guesses(scene.render(from_flat, flat), original, is_upright=True)
    )
    if overlay is None:
        return None
    quad = project(overlay.to_scene, rectangle(*size))
    return quad if cv2.isContourConvex(quad.astype(np.float32)) else None


def _hides_face(issued: Pixels, is_seen: Flags) -> bool:
    """A portrait's shoulders say nothing of whose it is."""
    face = find_face(issued)
    if face is None or face.side < PORTRAIT:
        return False
    (left, top), _, (right, bottom), _ = np.rint(face.features * min(is_seen.shape)).astype(int)
    return bool(is_seen[top:bottom, left:right].mean() < 0.5)


def _resized(original: Scene, size: Size) -> Pixels:
    return original.render(between(rectangle(*size), original.outline), size)
