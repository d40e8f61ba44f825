"""The edits through which a writer reads its stamp back. The same picture always fares the same."""

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.channels import edits
from underprint.channels.halftone import BLEED, Printer, halftone

TRIAL_SIDE = 512  # pixels; a larger picture must survive being shrunk to this first
LARGEST_TRIAL = 5.0  # cm
PIXELS_PER_CM = 120
FLARE = 0.02
SEED = 1


def reposted(rgb: Pixels) -> Pixels:
    """The hardest of the everyday edits."""
    return edits.jpeg(edits.resize(rgb, 0.5), 75)


def printed(rgb: Pixels, size_cm: float, printer: Printer) -> Pixels:
    """A simulated print, seen squarely by a modest camera."""
    size_cm, rng = min(size_cm, LARGEST_TRIAL), np.random.default_rng(SEED)
    light = halftone(rgb, size_cm, printer, rng)[BLEED:-BLEED, BLEED:-BLEED]
    zoom = size_cm * PIXELS_PER_CM / min(light.shape[:2])
    seen = cv2.GaussianBlur(cv2.resize(light, None, None, zoom, zoom, cv2.INTER_AREA), (0, 0), 1)
    photo = cv2.convertScaleAbs((seen + FLARE) ** (1 / 2.2), alpha=230)
    return edits.noise(np.asarray(photo, np.uint8), 4, rng)
