"""Finding the face in a portrait, with one linear template over oriented gradients.

`examples/fit_face_template.py` makes the template. No format depends on it.
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.channels.layout import scale_to
from underprint.stamping.geometry import rectangle
from underprint.verifying.planes import luma, smooth

TEMPLATE = Path(__file__).with_name("face_template.json")
CELLS, CELL = 12, 3  # along the template, and pixels along a cell
DIRECTIONS = 8
SIDES = 0.14 * 1.13 ** np.arange(16)  # of the picture's short side
LEAST_SCORE = 0.56  # the template is fitted to give 1 for a face, and 0 for anything else


class Face(NamedTuple):
    """A square from the forehead to the chin, in units of the picture's short side."""

    x: float
    y: float
    """Of its centre."""
    side: float

    @property
    def features(self) -> Floats:
        """The corners of a square over the eyes, nose and mouth."""
        centre = self.x, self.y + 0.06 * self.side
        return 0.58 * self.side * (rectangle(1, 1) - 0.5) + centre


def find_face(rgb: Pixels) -> Face | None:
    """The clearest upright face that looks at the camera."""
    score, face = max(candidates(rgb, _template()))
    return face if score > LEAST_SCORE else None


def candidates(rgb: Pixels, template: Floats) -> Iterator[tuple[float, Face]]:
    """The best place for a face of each size, and its score."""
    grey = luma(_with_short_side(rgb, min(*rgb.shape[:2], 2 * CELLS * CELL / SIDES[0])))
    for side in SIDES:
        planes = gradients(grey, side)
        scores = sum(
            cv2.matchTemplate(plane, weights, cv2.TM_CCORR)
            for plane, weights in zip(planes, template, strict=True)
        )
        _, score, _, corner = cv2.minMaxLoc(np.asarray(scores))
        x, y = (np.divide(corner, CELLS) + 0.5) * side
        yield score, Face(float(x), float(y), float(side))


def gradients(grey: Floats, side: float) -> Floats:
    """Edges by direction, at the scale at which a face of this side fills the template."""
    grey = _with_short_side(grey, CELLS * CELL / side)
    across, down = (cv2.Scharr(grey, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    contrast = smooth(np.hypot(across, down), 2 * CELL) + 1
    size = grey.shape[1] // CELL, grey.shape[0] // CELL
    planes = []
    for angle in np.arange(DIRECTIONS, dtype=np.float32) * np.float32(2 * np.pi / DIRECTIONS):
        rising = np.sqrt(np.maximum(np.cos(angle) * across + np.sin(angle) * down, 0) / contrast)
        planes.append(scale_to(rising[: size[1] * CELL, : size[0] * CELL], *size))
    return np.array(planes)


def _with_short_side(pixels: np.ndarray, side: float) -> np.ndarray:
    height, width = np.rint(np.multiply(pixels.shape[:2], side / min(pixels.shape[:2]))).astype(int)
    return scale_to(pixels, width, height)


@cache
def _template() -> Floats:
    return np.array(json.loads(TEMPLATE.read_bytes()), np.float32)
