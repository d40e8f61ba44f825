"""Faint random brush strokes along a picture's contours.

They are added before the stylizer, which gives them the painting's weight and colour. A bare sky
has no features for AdaIN to scale, and without them it would stay a photograph's.
"""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels

_WIDTH, _LENGTH = 7, 28  # pixels
_CONTRAST = 0.2  # the deviation of their shades, as a share of the picture's
_COATS = 2.0  # how many strokes cover a pixel, on average
_SHADES = 32
_TINT = 0.3  # how much strokes differ in colour, beside lightness
_LEAST_DEVIATION = 16
_FLOW_CELL = 4
_DRIFT_CELL = 48  # where the picture is flat, strokes turn over about this distance


def draw_strokes(picture: Pixels, rng: np.random.Generator) -> Floats:
    """H×W×3 -> (3, H, W), to add to the picture on a scale of 0 to 1."""
    height, width = picture.shape[:2]
    count = 1 + int(_COATS * height * width / (_WIDTH * _LENGTH * _SHADES))
    starts = rng.random((_SHADES * count, 2)) * (width, height)
    steps = _LENGTH / 4 * rng.uniform(0.5, 1.5, (len(starts), 1))
    paths = _trace(_flow(picture, rng), starts, steps).reshape(_SHADES, count, -1, 2)

    lightness = rng.permutation(np.linspace(-1.7, 1.7, _SHADES))[:, None]
    shades = lightness + _TINT * rng.standard_normal((_SHADES, 3))
    shades *= _CONTRAST * max(_LEAST_DEVIATION, picture[::3, ::3].std()) / 255
    canvas = np.zeros(picture.shape, np.float32)
    for coat, shade in zip(paths, shades.tolist(), strict=True):
        cv2.polylines(canvas, list(coat), False, shade, _WIDTH)
    cv2.GaussianBlur(canvas, (3, 3), 0.6, canvas)
    return canvas.transpose(2, 0, 1)


def _flow(picture: Pixels, rng: np.random.Generator) -> Floats:
    """Unit vectors (x, y) along the contours, one for each cell, from the structure tensor."""
    size = [-(-side // _FLOW_CELL) for side in picture.shape[1::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).mean(2, dtype=np.float32)
    dx, dy = (cv2.Scharr(small, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    # With angles doubled, opposite gradients add up.
    doubled = np.dstack([dx * dx - dy * dy, 2 * dx * dy])
    knots = [2 + side // _DRIFT_CELL for side in picture.shape[:2]]
    drift = cv2.resize(
        rng.standard_normal((*knots, 2), np.float32), size, None, 0, 0, cv2.INTER_CUBIC
    )
    near, far = (cv2.GaussianBlur(doubled, (0, 0), sigma) for sigma in (1.5, 5))
    tensor = near + 0.3 * far + drift
    across = np.arctan2(tensor[..., 1], tensor[..., 0]) / 2
    return np.dstack([-np.sin(across), np.cos(across)])


def _trace(flow: Floats, starts: Floats, steps: Floats) -> np.ndarray:
    """Five points (x, y) along the flow for each start, which is the middle one."""

    def heading(points: Floats) -> Floats:
        x, y = (points // _FLOW_CELL).astype(np.intp).T
        return flow[y.clip(0, flow.shape[0] - 1), x.clip(0, flow.shape[1] - 1)]

    first, halves = heading(starts), []
    for direction in (first, -first):
        near = starts + steps * direction
        onward = heading(near)
        # Where the flow crosses the stroke, the stroke ends; the sign of a heading means nothing.
        halves.append([near, near + steps * onward * (onward * direction).sum(1, keepdims=True)])
    return np.rint(np.stack([*halves[0][::-1], starts, *halves[1]], 1)).astype(np.int32)
