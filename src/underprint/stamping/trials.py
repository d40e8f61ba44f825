"""The edits through which a writer reads its stamp back. The same picture always fares the same."""

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.channels import edits
from underprint.channels.halftone import BLEED, Printer, halftone

TRIAL_SIDE = 540  # pixels; a larger picture is shrunk to this first
SMALLEST_REPOST = 140  # pixels
LARGEST_TRIAL = 5.0  # cm
PIXELS_PER_CM = 120
FLARE = 0.02
WHITE = 262  # a phone often clips the paper, and pale tints with it
SEED = 9  # draws a poor printer, with large drops


def reposted(rgb: Pixels, side: float | None = None) -> Pixels:
    """The hardest of the everyday edits: JPEG 75 at this short side, or else at half the size."""
    short = min(rgb.shape[:2])
    return edits.jpeg(edits.resize(rgb, max(side or short / 2, SMALLEST_REPOST) / short), 75)


def roughened(rgb: Pixels) -> Pixels:
    """More contrast, which clips, and noise, which drowns a mark in smooth places."""
    return edits.noise(edits.contrast(rgb, 1.3), 8, np.random.default_rng(SEED))


def resaved(rgb: Pixels) -> Pixels:
    """The least that any stamp must survive."""
    return edits.jpeg(rgb, 90)


def printed(rgb: Pixels, size_cm: float, printer: Printer) -> Pixels:
    """A simulated print, seen squarely by a modest camera."""
    size_cm, rng = min(size_cm, LARGEST_TRIAL), np.random.default_rng(SEED)
    light = halftone(rgb, size_cm, printer, rng)[BLEED:-BLEED, BLEED:-BLEED]
    zoom = size_cm * PIXELS_PER_CM / min(light.shape[:2])
    seen = cv2.GaussianBlur(cv2.resize(light, None, None, zoom, zoom, cv2.INTER_AREA), (0, 0), 1.3)
    photo = cv2.convertScaleAbs((seen + FLARE) ** (1 / 2.2), alpha=WHITE)
    return edits.noise(np.asarray(photo, np.uint8), 4, rng)
