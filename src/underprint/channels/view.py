"""The geometry of a phone held over a page, or before a screen."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from underprint.arrays import Floats

_FOCAL_LENGTH = 3000  # pixels: a 12-megapixel main camera. A smaller frame is a crop of its view.
_GRID = 16


@dataclass(frozen=True)
class View:
    """Maps a frame's pixels to centimetres on the page."""

    frame: tuple[int, int]  # width, height
    pixels_per_cm: float  # on the optical axis
    rotation: Floats  # 3×3, camera axes -> page axes
    target: Floats  # where the optical axis meets the page
    distortion: float  # radial, k1
    curl: Floats  # the page rises by (curl · (point - crest))²
    crest: Floats

    def to_page(self, points: Floats) -> Floats:
        """(..., 2) pixels -> (..., 2) centimetres."""
        slopes = (points - (np.array(self.frame) - 1) / 2) / _FOCAL_LENGTH
        slopes *= 1 + self.distortion * np.sum(slopes**2, axis=-1, keepdims=True)
        rays = slopes @ self.rotation[:, :2].T + self.rotation[:, 2]
        eye = np.r_[self.target, 0] - self.rotation[:, 2] * _FOCAL_LENGTH / self.pixels_per_cm
        run = rays[..., :2] / rays[..., 2:]
        flat = eye[:2] - eye[2] * run
        rise = np.tanh(((flat - self.crest) @ self.curl) ** 2)  # levels off at 1 cm
        return flat - rise[..., None] * run

    def to_frame(self, places: Floats) -> Floats:
        """The inverse of `to_page`, for places in or near the frame."""
        centre = (np.array(self.frame) - 1) / 2
        step = np.linalg.inv(self.to_page(centre + np.eye(2)) - self.to_page(centre))
        points = np.zeros_like(places) + centre
        for _ in range(20):
            points += (places - self.to_page(points)) @ step
        return points

    def page_map(self) -> Floats:
        """`to_page` of every pixel: H×W×2."""
        width, height = self.frame
        x, y = ((np.arange(side // _GRID + 3) - 0.5) * _GRID - 0.5 for side in self.frame)
        coarse = self.to_page(np.stack(np.meshgrid(x, y), -1)).astype(np.float32)
        fine = np.asarray(cv2.resize(coarse, None, fx=_GRID, fy=_GRID), np.float32)
        return fine[_GRID : _GRID + height, _GRID : _GRID + width]


def random_view(
    corners: Floats, frame: tuple[int, int] | None, pixels_per_cm: float, rng: Generator
) -> View:
    """Any rotation and up to 20° of tilt, backing away if the corners do not fit the frame."""
    if frame is None:
        height = max(960, round(0.6 * pixels_per_cm * np.linalg.norm(corners[2] - corners[0])) * 2)
        frame = height * 4 // 3, height
    turn, lean, bend = rng.uniform(0, 2 * np.pi, 3)
    centre = corners.mean(axis=0)
    view = View(
        frame=frame,
        pixels_per_cm=pixels_per_cm,
        rotation=_rotation(np.radians(rng.uniform(0, 20)), lean, turn),
        target=centre,
        distortion=rng.uniform(-0.03, 0.03),
        curl=np.sqrt(rng.uniform(0, 0.008)) * np.array([np.cos(bend), np.sin(bend)]),
        crest=centre,
    )
    return _aimed(view, corners, rng)


def upright_view(corners: Floats, frame: tuple[int, int], zoom: float, rng: Generator) -> View:
    """A flat screen, tilted 8° to 30° and within about 10° of upright. Its pixels are the unit."""
    centre = corners.mean(axis=0)
    tilt, turn = np.radians([rng.uniform(8, 30), rng.normal(0, 4)])
    rotation = _rotation(tilt, rng.uniform(0, 2 * np.pi), turn)
    view = View(frame, zoom, rotation, centre, rng.uniform(-0.03, 0.03), np.zeros(2), centre)
    return _aimed(view, corners, rng)


def _rotation(tilt: float, lean: float, turn: float) -> Floats:
    """Turned about the optical axis, then tilted about the direction `lean`. In radians."""
    axis = np.array([np.cos(lean), np.sin(lean), 0])
    return np.asarray(cv2.Rodrigues(tilt * axis)[0] @ cv2.Rodrigues(np.r_[0, 0, turn])[0], float)


def _aimed(view: View, corners: Floats, rng: Generator) -> View:
    """Aimed off centre, and moved back until the corners fit the frame."""
    frame = view.frame
    aim = rng.uniform(-0.35, 0.35, 2) * frame
    while True:
        moved = replace(view, target=view.to_page(np.array(frame) / 2 + aim))
        seen = moved.to_frame(corners)
        if (seen > 1).all() and (seen < np.array(frame) - 2).all():
            return moved
        aim *= 0.7
        if np.abs(aim).max() < 10:
            view = replace(view, pixels_per_cm=view.pixels_per_cm * 0.95)
