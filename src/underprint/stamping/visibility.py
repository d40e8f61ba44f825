"""A model of what the eye sees of a small change to a picture, place by place.

A change is filtered by the eye's contrast sensitivity, and weighed by how little the picture's own
detail and darkness mask it there. The modem is trained on this budget, and reports by it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels

# Rows: luma, red against green, blue against yellow.
OPPONENT = np.array([[0.299, 0.587, 0.114], [1, -1, 0], [-0.5, -0.5, 1]], np.float32)
BAND_EDGES = (0.8, 2.0, 6.0)  # Gaussian deviations, in pixels
# For each opponent axis, the weight of each band from the finest to the coarsest.
CONTRAST_SENSITIVITY = ((0.3, 1.08, 1.26, 1.6), (0.14, 0.16, 0.2, 0.4), (0.04, 0.055, 0.09, 0.25))
CELL = 2  # pixels along a sample of a masking map
SPREAD = 1.2  # cells over which the eye sums a change
GAIN = 1.3  # puts the figure on about the scale of Butteraugli's 3-norm
NORM = 5  # so high that a place where the change shows cannot hide behind the others
WORDS = ((0.8, "invisible"), (1.2, "hard to see"), (2.0, "faint"))

_DARKNESS = np.interp(np.arange(256), (0, 50, 100, 150), (0.45, 0.8, 1, 0.92)).astype(np.float32)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def masking(rgb: Pixels) -> Floats:
    """How many times more change each cell hides than a flat mid-grey does: from 1 to about 6."""
    luma = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    size = -(-luma.shape[1] // CELL), -(-luma.shape[0] // CELL)
    fine = cv2.resize(cv2.absdiff(luma, _blur(luma, 1.2)), size, interpolation=cv2.INTER_AREA)
    luma = np.asarray(cv2.resize(luma, size, interpolation=cv2.INTER_AREA), np.float32)
    level = _blur(luma, 1.5)
    detail = _texture(fine, 1.3) + 0.7 * _texture(cv2.absdiff(luma, level), 2)
    sensitivity = (0.2 + (1 + detail) ** -0.55) * cv2.LUT(cv2.convertScaleAbs(level), _DARKNESS)
    return np.asarray(1.2 / sensitivity, np.float32)


def perceived_power(axes: Sequence[Any], blur: Callable[[Any, float], Any]) -> Any:
    """The squared contrast of a change along the first opponent axes, as arrays or tensors."""
    power = 0
    for plane, weights in zip(axes, CONTRAST_SENSITIVITY, strict=False):
        steps = zip(BAND_EDGES, np.diff(weights).tolist(), strict=True)
        seen = sum((step * blur(plane, edge) for edge, step in steps), weights[0] * plane)
        power = power + seen * seen
    return power


def visibility_map(change: Floats, hidden: Floats) -> Floats:
    """For each cell of `hidden`, a masking map, how much an H×W×1 or H×W×3 change shows."""
    axes = [change[..., 0]] if change.shape[2] == 1 else cv2.split(cv2.transform(change, OPPONENT))
    power = perceived_power(axes, _blur)
    power = cv2.resize(power, hidden.shape[::-1], interpolation=cv2.INTER_AREA)
    return GAIN * np.sqrt(_blur(power, SPREAD)) / hidden


def pooled(seen: Floats, share: float = 1) -> float:
    """One figure for a visibility map, of which this share is marked."""
    return float((cv2.mean(cv2.pow(seen, NORM))[0] / share) ** (1 / NORM))


def in_words(figure: float) -> str:
    return next((words for most, words in WORDS if figure <= most), "visible")


def _texture(contrast: Any, spread: float) -> Floats:
    """A local mean that an edge alone does not raise, since an edge hides nothing beside it."""
    root = cv2.erode(_blur(cv2.sqrt(contrast + 0.1), spread), _NEIGHBOURS)
    return np.maximum(np.square(root) - 0.1, 0)


def _blur(plane: Any, deviation: float) -> Floats:
    side = 2 * round(2.5 * deviation) + 1
    return np.asarray(cv2.GaussianBlur(plane, (side, side), deviation), np.float32)
