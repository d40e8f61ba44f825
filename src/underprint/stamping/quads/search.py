"""Propose, rank and refine quadrilaterals."""

from itertools import islice

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.stamping.quads.blobs import Blob, enclosing_rectangle, find_blobs
from underprint.stamping.quads.geometry import is_plausible, overlap
from underprint.stamping.quads.ink import ink_maps
from underprint.stamping.quads.polish import polish
from underprint.stamping.quads.ranking import Proposal, completions, in_order, propose, squared
from underprint.stamping.quads.snap import snap

_LEAST_FRAME = 32
_SURE, _WORTH_REFINING = 0.8, 0.15  # scores


def _shrunk(rgb: Pixels) -> tuple[Pixels, int]:
    """The frame shrunk by a whole factor: 2 at 1 megapixel, 3 at 12, 6 at 48."""
    height, width = rgb.shape[:2]
    megapixels = height * width / 1e6
    factor = max(1 + (megapixels > 0.7), round(0.85 * megapixels**0.5))
    factor = min(factor, height // _LEAST_FRAME, width // _LEAST_FRAME)
    whole = rgb[: height - height % factor, : width - width % factor]
    small = cv2.resize(whole, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), factor


def _settle(blobs: list[Blob], tries: int) -> list[Proposal]:
    """Snap the most promising distinct blobs to edges."""
    found: list[Proposal] = []
    tried: list[Floats] = []
    sure: list[Floats] = []
    boxes = np.zeros((0, 4))
    for blob in blobs:
        if len(tried) == tries or blob.promise < (0.15 if sure else 0.04) * blobs[0].promise:
            break
        x, y, w, h = cv2.boundingRect(blob.outline)
        box = np.array([x, y, x + w, y + h])
        if (np.abs(boxes - box).max(axis=1) < 0.02 * (w + h)).any():
            continue
        boxes = np.vstack([boxes, box])
        quad = enclosing_rectangle(blob.outline)
        if not is_plausible(quad) or any(overlap(quad, other) > 0.9 for other in tried + sure):
            continue
        tried.append(quad)
        for _ in range(2):
            proposals = [propose(fit, blob.ink) for fit in snap(blob.ink, quad)]
            found += proposals
            sure += [p.corners for p in proposals if p.score > _SURE]
            if not proposals or proposals[0].score < _WORTH_REFINING:
                break
            if overlap(proposals[0].corners, quad) > 0.85:
                break
            quad = proposals[0].corners
    return found


def find_quads(rgb: Pixels, limit: int = 8) -> list[Floats]:
    """Where rectangular pictures may lie in H×W×3 pixels, the likeliest first.

    Each is 4×2 float32 (x, y), clockwise from any corner, with pixel centres on whole numbers: the
    whole frame would start at (-0.5, -0.5). A guessed corner may lie outside the frame.
    """
    if min(rgb.shape[:2]) < _LEAST_FRAME:
        return []
    small, factor = _shrunk(rgb)
    found = _settle(find_blobs(ink_maps(small)), max(2 * limit, small.size // 60_000))
    found += filter(None, [squared(p) for p in found if p.score > _WORTH_REFINING])
    leaders = islice(in_order(found), 5)
    guesses = [guess for leader in leaders for guess in completions(leader)]
    best = islice(in_order(found + guesses), limit)
    quads = [((p.corners + 0.5) * factor - 0.5, p.score > _WORTH_REFINING) for p in best]
    return [polish(rgb, quad) if refine else quad for quad, refine in quads]
