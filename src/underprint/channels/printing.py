"""A printed page, lying on a desk. Lengths are centimetres from the page's top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from underprint.arrays import Floats, Pixels
from underprint.channels import layout
from underprint.channels.halftone import BLEED, DOTS_PER_CM, Printer, halftone, linear_light

TEXT_DOTS_PER_CM = 120

_LINEAR = linear_light(np.linspace(0, 1, 256)).astype(np.float32)
_PAPER_SIZES = ((21.0, 29.7), (14.8, 21.0), (14.8, 10.5), (8.6, 5.4))


@dataclass(frozen=True)
class Patch:
    """An inked area of the page."""

    reflectance: Floats  # H×W×3, linear, relative to the paper
    origin: Floats  # x, y of its top left corner
    dots_per_cm: float


@dataclass(frozen=True)
class Print:
    """One sheet, which can be photographed any number of times."""

    text: Pixels  # coverage of black ink over the whole page
    patches: tuple[Patch, ...]
    corners: Floats  # the picture's, 4×2
    paper: Floats  # linear RGB reflectance
    fibres: Floats  # a tile of the paper's texture: factors near 1, at `TEXT_DOTS_PER_CM`
    desk: Floats  # H×W×3 linear reflectance


def _desk(rng: Generator, backgrounds: Sequence[Pixels]) -> Floats:
    scene = cv2.LUT(layout.other_picture(384, 384, rng, backgrounds), _LINEAR)
    clutter = 1 if len(backgrounds) else rng.random() ** 2
    plain = 0.75 * rng.uniform(0.2, 1) ** 2 * np.array([1, 0.7, 0.45]) ** rng.random()
    return (0.8 * clutter * scene + (1 - clutter) * plain).astype(np.float32)


def print_picture(
    pixels: Pixels,
    size_cm: float,
    printer: Printer,
    rng: Generator,
    *,
    backgrounds: Sequence[Pixels] = (),
) -> Print:
    """Print a picture with a short side of `size_cm`, somewhere on a page or card with text.

    `backgrounds` supply the desk and the page's other pictures; without them these are drawn.
    """
    inked = halftone(pixels, size_cm, printer, rng)
    extent = (np.array(inked.shape[1::-1]) - 2 * BLEED) / DOTS_PER_CM
    page = np.maximum(_PAPER_SIZES[rng.integers(len(_PAPER_SIZES))], extent + 1.5)
    origin = np.rint(rng.uniform(0.4, page - extent - 0.4) * TEXT_DOTS_PER_CM) / TEXT_DOTS_PER_CM
    x, y, w, h, width, height = np.rint(np.r_[origin, extent, page] * TEXT_DOTS_PER_CM).astype(int)
    line_height = round(rng.uniform(0.3, 0.55) * TEXT_DOTS_PER_CM)  # 7 to 12 point type
    text, boxes = layout.surround((width, height), (x, y, w, h), line_height, rng)

    patches = [Patch(inked, origin - BLEED / DOTS_PER_CM, DOTS_PER_CM)]
    for left, top, wide, tall in boxes:
        other = cv2.LUT(layout.other_picture(wide, tall, rng, backgrounds), 0.04 + 0.96 * _LINEAR)
        if printer == "mono":
            other[:] = other[..., 1:2]
        place = np.array([left, top]) / TEXT_DOTS_PER_CM
        patches.append(Patch(np.asarray(other, np.float32), place, TEXT_DOTS_PER_CM))

    grain = cv2.GaussianBlur(rng.standard_normal((256, 256), np.float32), (0, 0), 0.8)
    return Print(
        text=text,
        patches=tuple(patches),
        corners=origin + extent * np.array([[0, 0], [1, 0], [1, 1], [0, 1]]),
        paper=rng.uniform(0.8, 0.9) * np.array([1, 0.98, 0.9]) ** rng.uniform(-0.6, 1),
        fibres=(1 + rng.uniform(0.005, 0.025) * grain / grain.std()).astype(np.float32),
        desk=_desk(rng, backgrounds),
    )
