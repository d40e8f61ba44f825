"""The edits through which a writer reads its stamp back, to learn how strong it must be."""

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.channels import edits
from underprint.channels.halftone import BLEED, halftone
from underprint.stamping.method import SMALLEST_PRINT, Stamp

TRIAL_SIDE = 512  # pixels; a larger picture must survive being shrunk to this first
LARGEST_TRIAL = 4.0  # cm
PIXELS_PER_CM = 120
FLARE = 0.02


def put_to_trial(rgb: Pixels, stamp: Stamp) -> Pixels:
    """The hardest of the usual fates in the stamp's medium. The same picture fares the same."""
    if stamp.medium == "screen":
        return edits.jpeg(edits.resize(rgb, 0.5), 75)
    size = min(max(stamp.print_size, SMALLEST_PRINT), LARGEST_TRIAL)
    rng = np.random.default_rng(1)
    light = halftone(rgb, size, "inkjet", rng)[BLEED:-BLEED, BLEED:-BLEED]
    zoom = size * PIXELS_PER_CM / min(light.shape[:2])
    seen = cv2.GaussianBlur(cv2.resize(light, None, None, zoom, zoom, cv2.INTER_AREA), (0, 0), 1)
    photo = cv2.convertScaleAbs((seen + FLARE) ** (1 / 2.2), alpha=230)
    return edits.noise(np.asarray(photo, np.uint8), 4, rng)
