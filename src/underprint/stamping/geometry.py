"""Homographies and quadrilaterals. Pixel (i, j) covers the square from (i, j) to (i + 1, j + 1)."""

from typing import Any

import cv2
import numpy as np

from underprint.arrays import Floats

Size = tuple[int, int]  # width, height


def scaling(x: float, y: float | None = None) -> Floats:
    return np.diag([x, x if y is None else y, 1.0])


def shift(x: float, y: float) -> Floats:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def project(homography: Floats, points: Floats) -> Floats:
    """Map (n, 2) points."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def rectangle(width: float, height: float) -> Floats:
    """Corners, clockwise from the top left at the origin: (4, 2)."""
    return np.array([[0.0, 0], [width, 0], [width, height], [0, height]])


def box(first: Floats, last: Floats) -> Floats:
    """The rectangle from a top left to a bottom right corner."""
    return first + rectangle(*(last - first))


def between(source: Floats, target: Floats) -> Floats:
    """The homography that takes one quadrilateral to another."""
    return np.asarray(cv2.getPerspectiveTransform(source.astype("f4"), target.astype("f4")), "f8")


def sides(quad: Floats) -> Floats:
    """A quadrilateral's mean width and height."""
    return np.linalg.norm(quad - np.roll(quad, -1, 0), axis=1).reshape(2, 2).mean(0)


def warp(
    source: Any,
    to_source: Floats,
    size: Size,
    interpolation: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_CONSTANT,
) -> Any:
    """An array of `size` whose every point shows the source at `to_source` of that point."""
    matrix = shift(-0.5, -0.5) @ to_source @ shift(0.5, 0.5)  # OpenCV counts from pixel centres
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(source, matrix, size, flags=flags, borderMode=border)
