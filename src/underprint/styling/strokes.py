"""Random brush strokes along a picture's contours: the noise that the stylizer paints with."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels

# In pixels: each layer's stroke width, and the length of each of a stroke's four segments.
LAYERS = ((6, 6.0), (2, 5.0))

_COATS = 2.0  # how many strokes cover a pixel, on average
_SHADES = 32
_FLOW_CELL = 4
_DRIFT_CELL = 48  # where the picture is flat, strokes turn over about this distance


def stroke_noise(picture: Pixels, rng: np.random.Generator) -> Floats:
    """H×W×3 -> (layers, H, W), each stroke of one random shade, with a deviation of about 1."""
    height, width = picture.shape[:2]
    flow = _flow(picture, rng)
    layers = np.full((len(LAYERS), height, width), 128, np.uint8)
    for layer, (thickness, step) in zip(layers, LAYERS, strict=True):
        count = max(1, round(_COATS * height * width / (thickness * 4 * step * _SHADES)))
        starts = rng.random((_SHADES * count, 2)) * (width, height)
        paths = _trace(flow, starts, step * rng.uniform(0.5, 1.5, (len(starts), 1)))
        shades = rng.permutation(np.linspace(0, 255, _SHADES))
        for coat, shade in zip(paths.reshape(_SHADES, count, -1, 2), shades, strict=True):
            cv2.polylines(layer, list(coat), False, (shade,), thickness - 1)
        cv2.GaussianBlur(layer, (3, 3), 0.6, layer)
    return (layers - np.float32(128)) / np.float32(64)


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
