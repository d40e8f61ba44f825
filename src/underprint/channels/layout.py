"""What surrounds a picture on a page or a screen: text, rules and other pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from underprint.arrays import Floats, Pixels

Box = tuple[int, int, int, int]  # left, top, width, height

_WORDS = (
    "the of and to in a is that for on with as by at from Harbour council report light paper "
    "morning figure 2024 garden, between public season. North through annual bridge quality "
    "journey people (see below) market, history. Library typical evening 17 photograph"
)


@dataclass(frozen=True)
class Photo:
    """A photo or screenshot, and where the picture lies in it."""

    pixels: Pixels
    corners: Floats  # 4×2 of x, y, from the picture's top left, clockwise; see `box_corners`


def box_corners(box: Box) -> Floats:
    """The outer corners of a box of pixels, with pixel centres on whole numbers as in OpenCV."""
    x, y, w, h = box
    return np.array([[x, y], [x + w, y], [x + w, y + h], [x, y + h]], np.float32) - 0.5


def scale_to(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resample to a size, without aliasing when shrinking."""
    shrinking = width < pixels.shape[1] or height < pixels.shape[0]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return cv2.resize(pixels, (max(width, 1), max(height, 1)), interpolation=method)


@cache
def _lines(type_size: int) -> Pixels:
    """Ink coverage of some lines of text: (lines, height, width)."""
    rng = np.random.default_rng(0)
    font = ImageFont.load_default(type_size)
    lines = []
    for index in range(8):
        line = Image.new("L", (60 * type_size, type_size * 5 // 4))
        words = " ".join(rng.choice(_WORDS.split(), 30))
        bold = type_size / 40 if index == 0 else 0
        ImageDraw.Draw(line).text((0, 0), words, 255, font, stroke_width=bold)
        lines.append(np.asarray(line))
    return np.stack(lines)


def text_line(width: int, height: int, rng: Generator) -> Pixels:
    """Ink coverage of one line of text: height × width."""
    lines = _lines(16 if height < 28 else 48)
    line = lines[rng.integers(len(lines))]
    wanted = max(1, width * line.shape[0] // height)
    columns = np.arange(wanted) + rng.integers(line.shape[1])
    return cv2.resize(line.take(columns, axis=1, mode="wrap"), (width, height)).astype(np.uint8)


def window(canvas: np.ndarray, box: Box) -> np.ndarray:
    """A view of the part of a box that lies on the canvas."""
    x, y, w, h = box
    return canvas[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)]


def paste(canvas: np.ndarray, patch: np.ndarray, x: int, y: int) -> None:
    """Copy a patch onto the canvas, dropping whatever falls outside."""
    target = window(canvas, (x, y, patch.shape[1], patch.shape[0]))
    target[:] = patch[max(-y, 0) :, max(-x, 0) :][: target.shape[0], : target.shape[1]]


def write(ink: Pixels, box: Box, line_height: int, rng: Generator) -> None:
    """Fill a box of an ink-coverage map with ragged paragraphs."""
    area = window(ink, box)
    height, width = area.shape
    if width < 2 * line_height:
        return
    for y in range(0, height - line_height + 1, round(line_height * rng.uniform(1.0, 1.35))):
        length = int(width * (rng.uniform(0.93, 1) if rng.random() < 0.85 else rng.uniform(0, 0.8)))
        if length > line_height:
            area[y : y + line_height, :length] = text_line(length, line_height, rng)


def other_picture(width: int, height: int, rng: Generator, pool: Sequence[Pixels]) -> Pixels:
    """One of the pool, or else overlapping discs, whose statistics are near a photograph's."""
    if len(pool):
        return scale_to(pool[int(rng.integers(len(pool)))], width, height)
    discs = np.empty((128, 128, 3), np.uint8)
    discs[:] = base = rng.uniform(60, 190, 3)
    for radius in np.sort(3 / rng.uniform(0.05, 1, 60))[::-1]:
        colour = np.clip(base + rng.normal(0, 45) + rng.normal(0, 22, 3), 0, 255)
        x, y = rng.integers(128, size=2).tolist()
        cv2.circle(discs, (x, y), int(radius), colour.tolist(), -1, cv2.LINE_AA)
    return scale_to(discs, width, height)


def surround(
    size: tuple[int, int], box: Box, line_height: int, rng: Generator
) -> tuple[Pixels, list[Box]]:
    """Lay out a page of (width, height) around a picture: ink coverage, other pictures' boxes."""
    width, height = size
    x, y, w, h = box
    ink = np.zeros((height, width), np.uint8)
    left, right, above, below = (line_height * 0.25 * 12 ** rng.random(4)).astype(int).tolist()
    margin = int(min(line_height * rng.uniform(1, 4), x, y))
    inner = width - 2 * margin
    others = []

    write(ink, (margin, margin, inner, y - above - margin), line_height, rng)
    for start, end, beside in (
        (margin, x - left, x - left - w),
        (x + w + right, width - margin, x + w + right),
    ):
        choice = rng.random()
        if choice < 0.25 and start <= beside and beside + w <= end:
            others.append((beside, y, w, h))
        elif choice < 0.8:
            write(ink, (start, y, end - start, h), line_height, rng)

    top = y + h + below
    if rng.random() < 0.4:
        write(ink, (x, top, w, line_height), max(line_height * 4 // 5, 1), rng)
        top += 2 * line_height
    if rng.random() < 0.25:
        window(ink, (margin, top, inner, max(line_height // 14, 1)))[:] = 255
        top += line_height // 2
    if rng.random() < 0.3:
        wide, tall = (min(w, h) * rng.uniform(0.6, 1.6, 2)).astype(int).tolist()
        if top + tall < height - margin and wide < inner:
            others.append((margin + int(rng.integers(inner - wide)), top, wide, tall))
            top += tall + line_height
    write(ink, (margin, top, inner, height - margin - top), line_height, rng)
    return ink, others


def inked(
    ink: Pixels, ground: Sequence[float] | Floats, colour: Sequence[float] | Floats
) -> Pixels:
    """Turn ink coverage into RGB."""
    ramp = np.linspace(ground, colour, 256).round().astype(np.uint8)
    return cv2.applyColorMap(ink, ramp[:, None]).astype(np.uint8, copy=False)
