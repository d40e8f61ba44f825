"""Running the stylizer on a picture of any size, in bounded time and memory."""

import math

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.models import Model
from underprint.models.tiles import to_pixels, to_planes
from underprint.pictures import Picture
from underprint.styling.strokes import draw_strokes

# A larger picture is painted at this size and enlarged, so its strokes grow with it.
WORKING_PIXELS = 1 << 20
PAINTING_PIXELS = 560 * 560  # the scale at which the network met paintings in training

_LEAST_SAMPLE_SIDE, _MAX_SIDE = 16, 8192
_MULTIPLE = 8
_MARGIN = 8  # mirrored, painted and cut off, so that the border is painted like the rest
_STRIP_ROWS = 64
_KEPT_DETAIL = 0.5  # of the lightness that is too fine for the working size


def repaint(model: Model, picture: Picture, painting: Picture, strength: float) -> Pixels:
    """H×W×3, and black where the picture is fully transparent."""
    original, sample = _filled(picture), _filled(painting)
    content = _resized(original, min(1, math.sqrt(3 * WORKING_PIXELS / original.size)))
    # Enlarging a small painting much would only blur its strokes.
    scale = min(1.5, math.sqrt(3 * PAINTING_PIXELS / sample.size))
    painted = _run(model, content, _resized(sample, scale, _LEAST_SAMPLE_SIDE))
    if painted.shape != original.shape:
        painted = _enlarged(painted, content, original)
    cv2.addWeighted(painted, strength, original, 1 - strength, 0, painted)
    if picture.alpha is not None:
        painted[picture.alpha == 0] = 0
    return painted


def _run(model: Model, content: Pixels, painting: Pixels) -> Pixels:
    """One pass over the whole picture, so that it has one set of statistics and no seams."""
    height, width = content.shape[:2]
    sides = [(_MARGIN, _MARGIN + -side % _MULTIPLE) for side in (height, width)]
    padded = np.pad(content, [*sides, (0, 0)], "symmetric")
    planes = to_planes(padded)
    if model.card.traits["strokes"]:
        planes += draw_strokes(padded, np.random.default_rng(0))
    output = model.run("paint", content=planes, painting=to_planes(painting))
    return to_pixels(output[..., _MARGIN : _MARGIN + height, _MARGIN : _MARGIN + width])


def _filled(picture: Picture) -> Pixels:
    """RGB, with the mean colour under full transparency: what lay there must not show or count."""
    if picture.alpha is None or picture.alpha.all():
        return picture.rgb
    filled = picture.rgb.copy()
    filled[picture.alpha == 0] = np.rint(cv2.mean(filled, picture.alpha)[:3])
    return filled


def _resized(pixels: Pixels, scale: float, least: int = 1) -> Pixels:
    height, width = (min(max(least, round(side * scale)), _MAX_SIDE) for side in pixels.shape[:2])
    method = cv2.INTER_AREA if scale <= 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def _enlarged(painted: Pixels, content: Pixels, original: Pixels) -> Pixels:
    """At the original's size, with enough of its finest detail to keep edges crisp."""
    size = original.shape[1], original.shape[0]
    coarse = cv2.resize(
        cv2.cvtColor(content, cv2.COLOR_RGB2GRAY), size, None, 0, 0, cv2.INTER_CUBIC
    )
    fine = cv2.cvtColor(original, cv2.COLOR_RGB2GRAY)
    detail = cv2.addWeighted(fine, 1, coarse, -1, 128, fine)
    large = np.asarray(cv2.resize(painted, size, interpolation=cv2.INTER_CUBIC), np.uint8)
    for top in range(0, len(large), _STRIP_ROWS):
        rows = large[top : top + _STRIP_ROWS]
        grey = cv2.cvtColor(detail[top : top + _STRIP_ROWS], cv2.COLOR_GRAY2RGB)
        cv2.addWeighted(rows, 1, grey, _KEPT_DETAIL, -128 * _KEPT_DETAIL, rows)
    return large
