"""Propose, rank and refine quadrilaterals."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.stamping.quads.blobs import Blob, enclosing_rectangle, find_blobs
from underprint.stamping.quads.geometry import NEXT, is_plausible, overlap, side_lengths
from underprint.stamping.quads.ink import Ink, ink_maps
from underprint.stamping.quads.polish import polish
from underprint.stamping.quads.snap import Fit, snap

_LEAST_FRAME = 32


def _shrunk(rgb: Pixels) -> tuple[Pixels, int]:
    """The frame at 0.3 to 1 megapixel, by a whole factor: 2 at 1 megapixel, 4 at 12."""
    height, width = rgb.shape[:2]
    megapixels = height * width / 1e6
    factor = round(max(1.7 * megapixels**0.33, megapixels**0.5, 1))
    factor = min(factor, height // _LEAST_FRAME, width // _LEAST_FRAME)
    whole = rgb[: height - height % factor, : width - width % factor]
    small = cv2.resize(whole, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), factor


def _score(fit: Fit, ink: Ink) -> float:
    """How much this looks like a whole picture, from 0 to about 1."""
    lengths = side_lengths(fit.corners)
    short, long = sorted((lengths[:2] + lengths[2:]) / 2)
    size = np.array(ink.levels[0].shape[::-1])
    beyond = np.hstack([fit.corners < 2, fit.corners > size - 3])
    on_frame = (beyond & beyond[NEXT]).any(axis=1)
    support = np.clip(np.where(on_frame, np.minimum(fit.support, 0.2), fit.support), -0.3, 1)
    edges = max(0.15 + support.mean(), 0.01)
    shape = min(1, 2.1 * short / long) * min(1, short / 45) * short**0.15
    inked = np.count_nonzero(fit.inside > 16) / fit.inside.size
    varied = min(1, 0.3 + float(cv2.meanStdDev(fit.inside)[1].item()) / 20)
    return edges * shape * min(1, 0.3 + inked) * varied * ink.credence_at(*fit.corners.mean(axis=0))


def _settle(blobs: list[Blob], tries: int) -> list[tuple[float, Floats]]:
    """Snap the most promising distinct blobs to edges, and score them."""
    seen: list[Floats] = []
    found = []
    boxes = np.zeros((0, 4))
    for blob in blobs:
        x, y, w, h = cv2.boundingRect(blob.outline)
        box = np.array([x, y, x + w, y + h])
        if (np.abs(boxes - box).max(axis=1) < 0.03 * (w + h)).any():
            continue
        boxes = np.vstack([boxes, box])
        quad = enclosing_rectangle(blob.outline)
        if not is_plausible(quad) or any(overlap(quad, other) > 0.9 for other in seen):
            continue
        seen.append(quad)
        for _ in range(3):
            fit = snap(blob.ink, quad)
            if not is_plausible(fit.corners):
                break
            found.append((_score(fit, blob.ink) * overlap(fit.corners, quad) ** 0.5, fit.corners))
            if overlap(fit.corners, quad) > 0.93 or fit.support.max() < 0.4:
                break
            quad = fit.corners
        if len(seen) == tries:
            break
    return found


def find_quads(rgb: Pixels, limit: int = 8) -> list[Floats]:
    """Where rectangular pictures may lie in H×W×3 pixels, the likeliest first."""
    if min(rgb.shape[:2]) < _LEAST_FRAME:
        return []
    small, factor = _shrunk(rgb)
    found = _settle(find_blobs(ink_maps(small)), max(2 * limit, small.size // 60_000))
    quads: list[Floats] = []
    while found and len(quads) < limit:
        best = max(found, key=lambda entry: entry[0])[1]
        quads.append(polish(rgb, (best + 0.5) * factor - 0.5))
        alike = [overlap(best, quad) for _, quad in found]
        found = [(s * (1 - 0.6 * o), q) for (s, q), o in zip(found, alike, strict=True) if o < 0.85]
    return quads
