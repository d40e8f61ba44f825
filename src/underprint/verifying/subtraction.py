"""A copy less its original: the stamp, and whatever noise the copy's edits added."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underprint.arrays import Floats, Pixels
from underprint.channels.edits import shrink_to
from underprint.channels.layout import scale_to
from underprint.stamping.geometry import between, box, project, rectangle, sides
from underprint.stamping.scene import Scene
from underprint.verifying.imitation import imitate
from underprint.verifying.locating import best_overlay, guesses
from underprint.verifying.planes import luma
from underprint.verifying.quantisation import Quantised
from underprint.verifying.registration import covered, register

LONGEST, FINEST = 1280, 512  # pixels: along a copy that is worked on, and where it is registered
SNAP = 0.4  # pixels of the copy
RESIZERS = ("BOX", "BILINEAR", "HAMMING", "BICUBIC", "LANCZOS")


@dataclass(frozen=True)
class Remainder:
    copy: Pixels
    to_original: Floats
    """From that copy's pixels."""
    planes: list[Floats]
    """Estimates of the stamp's change to the brightness, of no set scale. The likeliest first."""


def subtract(copy: Pixels, original: Scene) -> Remainder | None:
    """None if the copy is not found in the original. A large copy is shrunk."""
    copy = shrink_to(copy, LONGEST)
    size = copy.shape[1], copy.shape[0]
    overlay = best_overlay(register(copy, original, g, FINEST) for g in guesses(copy, original))
    if overlay is None:
        return None
    crop = _crop(overlay.to_scene, size, original)
    to_original = overlay.to_scene if crop is None else between(rectangle(*size), crop)
    grey, is_seen = luma(copy), covered(original, to_original, size)
    expectations = [luma(imitate(original.render(to_original, size), copy, is_seen, is_lit=False))]
    if crop is not None:
        expectations += _resized(original, crop, size)
    quantised = Quantised(grey)
    expected = min(expectations, key=quantised.misfit)
    planes: list[Floats] = [(grey - expected) * is_seen]
    if quantised.is_jpeg:
        planes.insert(0, quantised.tipping(expected) * is_seen)
    return Remainder(copy, to_original, planes)


def _crop(to_original: Floats, size: tuple[int, int], original: Scene) -> Floats | None:
    """The copy's corners, if it is an upright part of the original: those lie on whole pixels."""
    corners = project(to_original, rectangle(*size))
    slack = SNAP * sides(corners) / size
    first, last = corners[[0, 3], 0].mean(), corners[[1, 2], 0].mean()
    edges = np.array([[first, corners[:2, 1].mean()], [last, corners[2:, 1].mean()]])
    limits = original.outline[::2]
    edges = np.where(abs(edges - limits) < slack, limits, np.rint(edges))
    is_inside = (limits[0] <= edges[0]) & (edges[0] < edges[1]) & (edges[1] <= limits[1])
    is_near = abs(box(*edges) - corners) < slack + 0.5
    return box(*edges) if is_inside.all() and is_near.all() else None


def _resized(original: Scene, crop: Floats, size: tuple[int, int]) -> Iterator[Floats]:
    """As the usual programs would make it. A thumbnail's aliasing is louder than its stamp."""
    left, top, right, bottom = crop[::2].ravel().astype(int)
    grey = luma(original.rgb[top:bottom, left:right])
    yield scale_to(grey, *size)
    part = Image.fromarray(grey)
    for name in RESIZERS:
        resized = part.resize(size, Image.Resampling[name], reducing_gap=8)
        yield np.asarray(resized).clip(0, 255)
