"""Drawing where the evidence lies."""

import numpy as np
from PIL import Image

from underprint.arrays import Floats
from underprint.detection.cells import CELL
from underprint.pictures import Picture

_MAX_SIDE = 2048
# Red to yellow also rises in brightness, so it reads without colour vision.
_HEAT = np.array([[150, 20, 60], [230, 60, 30], [255, 220, 60]])
_OPACITY = 0.75


def draw_heatmap(picture: Picture, heat: Floats) -> Picture:
    """The picture in dim grey, under each cell's heat from 0 to 1. It keeps no metadata."""
    height, width = picture.colour.shape[:2]
    scale = min(1, _MAX_SIDE / max(height, width))
    size = max(1, round(scale * width)), max(1, round(scale * height))
    plane = Image.fromarray(picture.colour[..., picture.colour.shape[2] // 2])  # green, or grey
    backdrop = 20 + 0.5 * np.asarray(plane.resize(size, Image.Resampling.BOX), np.float32)

    whole = np.pad(heat.astype(np.float32), (0, 1), "edge")  # for the part cells at the edges
    box = (0, 0, min(width / CELL, whole.shape[1]), min(height / CELL, whole.shape[0]))
    level = np.asarray(Image.fromarray(whole).resize(size, Image.Resampling.BILINEAR, box))
    stops = np.linspace(0, 1, len(_HEAT))
    colours = np.dstack([np.interp(level, stops, channel) for channel in _HEAT.T])
    cover = _OPACITY * np.minimum(2 * level, 1)[..., None]
    return Picture(np.rint(cover * colours + (1 - cover) * backdrop[..., None]).astype(np.uint8))
