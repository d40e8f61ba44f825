"""Clean pictures that no camera made: text, lines and gradients, as on a screen."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from underprint.arrays import Floats

_LETTERS = list("etaoinshrdlucmfwypvbgk  TAHIWM0123456789.,:/()=_|")
BAYER = sum(
    np.kron(np.tile([[0, 2], [3, 1]], (4 >> level, 4 >> level)), np.ones((1 << level,) * 2))
    / 4 ** (level + 1)
    for level in range(3)
)


def drawn(height: int, width: int, rng: np.random.Generator) -> Floats:
    """H×W×3, in levels and not yet rounded."""
    samples = _ground(height, width, rng)
    for _ in range(rng.choice(4, p=[0.15, 0.35, 0.3, 0.2])):
        cover = _text(height, width, rng) if rng.random() < 0.7 else _lines(height, width, rng)
        samples += cover * (_colour(rng) - samples)
    return samples


def _colour(rng: np.random.Generator) -> Floats:
    kinds = (np.full(3, 255 * rng.integers(2)), np.full(3, rng.integers(256)))
    return rng.choice([*kinds, 255 * rng.integers(2, size=3), rng.integers(256, size=3)]) / 1


def _ground(height: int, width: int, rng: np.random.Generator) -> Floats:
    """One colour, a stipple of two, or a gradient: plain, or in ordered or random dither."""
    ground = np.tile(_colour(rng), (height, width, 1))
    if rng.random() < 0.5:
        return ground
    y, x = np.indices((height, width))
    if rng.random() < 0.15:
        return np.where(
            ((x + y) % 2 if rng.random() < 0.6 else x * y % 2)[..., None], ground, _colour(rng)
        )
    towards = (_colour(rng) - ground) * np.exp(rng.uniform(-8, -5))
    ground += towards * np.hypot(y - rng.uniform(-99, 99), x - rng.uniform(-99, 99))[..., None]
    dithers = (0.5, np.asarray(BAYER)[y % 8, x % 8, None], rng.random(ground.shape))
    return ground + dithers[rng.integers(3)] - 0.5


def _text(height: int, width: int, rng: np.random.Generator) -> Floats:
    """How much of each sample it covers. Each colour has a third of a pixel, if it is so drawn."""
    size = int(rng.integers(9, 22))
    image, font = Image.new("L", (3 * width, 3 * height)), ImageFont.load_default(3 * size)
    for top in range(-int(rng.integers(size)), height, int(size * rng.uniform(1.1, 2.5))):
        line = "".join(rng.choice(_LETTERS, 3 * width // size))
        ImageDraw.Draw(image).text((-int(rng.integers(9)), 3 * top), line, 255, font)
    thirds = cv2.resize(np.asarray(image), (3 * width, height), interpolation=cv2.INTER_AREA)
    cover = cv2.blur(thirds, (3, 1)).reshape(height, width, 3) / 255
    return cover if rng.random() < 0.5 else cover[..., 1:2]


def _lines(height: int, width: int, rng: np.random.Generator) -> Floats:
    cover = np.zeros((height, width), np.uint8)
    edges = cv2.LINE_AA if rng.random() < 0.6 else cv2.LINE_8
    for start, end in rng.integers(0, (width, height), (rng.integers(1, 9), 2, 2)).tolist():
        shape = cv2.line if rng.random() < 0.6 else cv2.rectangle
        shape(cover, start, end, (255,), int(rng.integers(1, 3)), edges)
    return cover[..., None] / 255
