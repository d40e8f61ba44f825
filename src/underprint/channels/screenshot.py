"""A picture as it appears in a screenshot of a web page or an app."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from underprint.arrays import Pixels
from underprint.channels import layout
from underprint.channels.layout import Photo

_SCREENS = ((1280, 800), (1366, 768), (1440, 900), (1920, 1080), (828, 1792), (1080, 1920))


def screenshot(pixels: Pixels, rng: Generator, *, others: Sequence[Pixels] = ()) -> Photo:
    """Show the picture at 0.6 to 1.5 times its size in a light or dark window, among text."""
    zoom = rng.uniform(0.6, 1.5)
    picture = layout.scale_to(pixels, round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
    h, w = picture.shape[:2]
    bar = int(rng.integers(30, 110))
    side = int(rng.integers(120, 280)) if rng.random() < 0.4 else 0
    width, height = _SCREENS[rng.integers(len(_SCREENS))]
    width, height = max(width - side, w + int(rng.integers(80))), max(height - bar, h + 40)
    x, y = int(rng.integers(width - w + 1)), int(rng.integers(height - h + 1))

    dark = rng.random() < 0.4
    level = rng.uniform(0, 45) if dark else min(rng.uniform(235, 275), 255)
    ground = np.clip(level + rng.uniform(0, 6, 3), 0, 255)
    type_colour = np.full(3, rng.uniform(190, 255) if dark else rng.uniform(0, 70))
    line_height = int(rng.integers(15, 30))
    ink, boxes = layout.surround((width, height), (x, y, w, h), line_height, rng)
    ink = np.pad(ink, ((bar, 0), (side, 0)), constant_values=int(rng.integers(8, 50)))
    layout.write(ink, (12, bar + 12, side - 24, height // 2), line_height, rng)
    layout.write(ink, (90, 6, width // 2, bar - 6), line_height, rng)
    screen = layout.inked(ink, ground, type_colour)
    for index, colour in enumerate(((255, 95, 87), (254, 188, 46), (40, 200, 64))):
        cv2.circle(screen, (18 + 20 * index, 15), 6, colour, -1, cv2.LINE_AA)
    page = screen[bar:, side:]
    for left, top, wide, tall in boxes:
        layout.paste(page, layout.other_picture(wide, tall, rng, others), left, top)
    layout.paste(page, picture, x, y)
    return Photo(screen, layout.box_corners((x + side, y + bar, w, h)))
