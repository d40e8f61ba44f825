"""A verdict in words and pictures, whichever way it was reached."""

from dataclasses import replace

import cv2
import numpy as np

from underprint.arrays import Flags, Floats, Pixels
from underprint.channels.layout import scale_to
from underprint.pictures import Picture
from underprint.stamping import Reading
from underprint.stamping.geometry import Size, project, rectangle, scaling
from underprint.stamping.scene import Scene
from underprint.verifying.planes import luma, smooth
from underprint.verifying.verification import Result, Verification

SHOWN = 512  # pixels on the short side, at most
LONGEST = 2048
WHOLE = 0.93  # of the area: a picture that shows less was cropped
FILLING = 0.85  # of a scene's area: a picture that takes less has surroundings
RED, BLUE = (230, 20, 20), (120, 150, 200)

TOO_LITTLE = "Cannot tell: only {:.0%} of the picture is seen. Check a copy that shows more of it."
TOO_POOR = "Cannot tell: this copy is too small, blurred or noisy. Check a sharper one."
DOUBTFUL = "Cannot tell: it differs a little from the issued one. Check a sharper, well-lit copy."
ANOTHER = "Another picture: the stamp is the issuer's, but it was made for a different picture."
ALTERED = "Altered: the stamp is the issuer's, but {} differs from the picture that was issued."


def shown_size(shape: Size | Floats, side: float = SHOWN) -> Size:
    """With a short side of about this many pixels, unless the picture is very long."""
    width, height = shape
    zoom = min(side / min(width, height), side * LONGEST / SHOWN / max(width, height))
    return max(round(width * zoom), 1), max(round(height * zoom), 1)


def verdict(
    outcome: tuple[Result, str],
    reading: Reading,
    scene: Scene,
    to_scene: Floats,
    is_seen: Flags,
    is_changed: Flags,
) -> Verification:
    """`to_scene` is from the pixels of those two masks, which span the issued picture."""
    result, summary = outcome
    size = is_seen.shape[1], is_seen.shape[0]
    corners, seen = project(to_scene, rectangle(*size)), float(is_seen.mean())
    if result == "genuine":
        summary = " ".join([summary, *_remarks(scene, corners, seen)])
    width, height = shown_size(size)
    found = scene.render(to_scene @ scaling(size[0] / width, size[1] / height), (width, height))
    shown, red = (scale_to(m.astype(np.float32), width, height) for m in (is_seen, is_changed))
    found = np.where(shown[..., None] > 0.5, found, np.uint8(128))
    return Verification(
        result,
        summary,
        replace(reading, corners=Reading.at(corners, b"", "").corners),
        seen=seen,
        found=Picture(found),
        map=Picture(_map(found, shown > 0.5, red)),
    )


def _remarks(scene: Scene, corners: Floats, seen: float) -> list[str]:
    """What "genuine" does not cover."""
    quad = corners.astype(np.float32)
    area = cv2.contourArea(quad, oriented=True)
    return [
        *[f"It is cropped, and shows {seen:.0%} of that."] * (seen < WHOLE),
        *["It is mirrored."] * (area < 0),
        *["What lies around it is not checked."]
        * bool(seen * abs(area) < FILLING * scene.outline[2].prod()),
    ]


def _map(found: Pixels, is_seen: Flags, changed: Floats) -> Pixels:
    grey = 50 + 0.7 * luma(found)[..., None]
    share = 0.65 * smooth(changed.clip(0, 1), 1.5)[..., None]
    drawn = (grey + share * (RED - grey)).astype(np.uint8)
    stripes = np.indices(is_seen.shape).sum(0) % 16 < 5
    drawn[~is_seen], drawn[~is_seen & stripes] = 235, BLUE
    return drawn
