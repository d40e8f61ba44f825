"""The picture within a screen's outline: what is left without the bezel and the black bars."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.stamping.quads.geometry import UNIT

SIDE = 240  # samples along each side of the straightened screen
PLAIN = 0.8  # levels: the mean roughness along a line of bezel or bar
EDGE = 5  # samples: a rough strip this narrow is the edge between two plain ones
LEAST = 0.2  # of a side


def without_surround(rgb: Pixels, quad: Floats) -> Floats | None:
    """The quadrilateral less the plain strips along its sides, if it has any."""
    to_frame = cv2.getPerspectiveTransform((SIDE * UNIT - 0.5).astype("f4"), quad.astype("f4"))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(rgb, to_frame, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32)
    left, right = _rough_span(grey[SIDE // 8 : -SIDE // 8])
    margin = (right - left) // 8
    top, bottom = _rough_span(grey[:, left + margin : right - margin].T)
    size = np.array([right - left, bottom - top])
    if size.min() > SIDE - 3:
        return None
    corners = (UNIT * size + (left, top) - 0.5).astype(np.float32)
    return cv2.perspectiveTransform(corners[None], to_frame)[0]


def _rough_span(grey: Floats) -> tuple[int, int]:
    """The first column that is not plain, and the one after the last."""
    roughness = abs(cv2.blur(grey, (1, 3)) - cv2.blur(grey, (1, 25))).mean(0)
    is_rough = (roughness > PLAIN).astype(np.uint8)[None]
    opened = cv2.morphologyEx(is_rough, cv2.MORPH_OPEN, np.ones((1, EDGE)), borderValue=0)
    columns = np.flatnonzero(opened)
    if len(columns) < LEAST * SIDE:
        return 0, SIDE
    return int(columns[0]), int(columns[-1]) + 1
