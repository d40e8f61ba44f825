"""A sheet of a picture's bit planes, in which a hidden block or shape can be seen."""

from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from underprint.detection.bit_planes import CHANNELS
from underprint.pictures import Picture

_LONGEST, _SHORTEST = 640, 160  # a plane's longer side
_GAP, _CAPTION, _GROUND = 12, 42, 225


def draw_planes(picture: Picture) -> Picture:
    """Bits 0 to 3 of each channel, then bits 4 to 7. Pixels are skipped, and never mixed."""
    longer = max(picture.colour.shape[:2])
    skip, repeat = -(-longer // _LONGEST), max(1, _SHORTEST // longer)
    layers = [picture.colour[::skip, ::skip]]
    layers += [] if picture.alpha is None else [picture.alpha[::skip, ::skip, None]]
    samples = np.dstack(layers).repeat(repeat, 0).repeat(repeat, 1)
    across, down = max(samples.shape[1], _SHORTEST) + _GAP, len(samples) + _CAPTION
    names = ("ya" if picture.is_grey else "rgba")[: samples.shape[2]]
    sheet = Image.new("L", (4 * across + _GAP, 2 * len(names) * down + _GAP), _GROUND)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(24)
    for (channel, name), bit in product(enumerate(names), range(8)):
        left, top = _GAP + bit % 4 * across, (bit // 4 * len(names) + channel) * down
        plane = (samples[..., channel] >> bit & 1) * np.uint8(255)
        pen.text((left, top + 10), f"{CHANNELS[name]}, bit {bit}", 0, font)
        sheet.paste(Image.fromarray(plane), (left, top + _CAPTION))
    return Picture(np.array(sheet)[..., None])
