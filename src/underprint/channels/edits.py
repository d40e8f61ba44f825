"""Everyday edits, done with real codecs. Each takes H×W×3 RGB and returns a new array."""

import io
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from underprint.arrays import Pixels
from underprint.channels import layout
from underprint.channels.screenshot import screenshot

Edit = Callable[[Pixels, Generator], Pixels]


def _rounded(values: np.ndarray) -> Pixels:
    if values.dtype == np.uint8:
        return values
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def recode(pixels: Pixels, format: str, **options: Any) -> Pixels:
    """Save in one of Pillow's formats and open again."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    with Image.open(file) as image:
        return np.array(image.convert("RGB"))


def jpeg(pixels: Pixels, quality: int) -> Pixels:
    """JPEG with 4:2:0 chroma, as most programs save it."""
    return recode(pixels, "JPEG", quality=quality)


def resize(pixels: Pixels, factor: float) -> Pixels:
    height, width = pixels.shape[:2]
    return layout.scale_to(pixels, round(width * factor), round(height * factor))


def shrink_to(pixels: Pixels, long_side: int) -> Pixels:
    """At most this many pixels on the long side."""
    return resize(pixels, min(1, long_side / max(pixels.shape[:2])))


def centre_crop(pixels: Pixels, aspect: float) -> Pixels:
    """The largest central part whose width ÷ height is `aspect`."""
    height, width = pixels.shape[:2]
    w, h = (max(1, round(side)) for side in (height * aspect, width / aspect))
    x, y = max(width - w, 0) // 2, max(height - h, 0) // 2
    return pixels[y : y + h, x : x + w].copy()


def portrait_post(pixels: Pixels) -> Pixels:
    """As a social network posts it: cropped to 4:5, at most 1080×1350, and JPEG 75."""
    return jpeg(shrink_to(centre_crop(pixels, 4 / 5), 1350), 75)


def stretch(pixels: Pixels, factor: float) -> Pixels:
    """Multiply width ÷ height by `factor`, by shrinking one side."""
    height, width = pixels.shape[:2]
    return layout.scale_to(pixels, round(width * min(factor, 1)), round(height / max(factor, 1)))


def greyscale(pixels: Pixels) -> Pixels:
    return _rounded(cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def blur(pixels: Pixels, sigma: float) -> Pixels:
    return _rounded(cv2.GaussianBlur(pixels, (0, 0), sigma))


def sharpen(pixels: Pixels, amount: float, sigma: float = 1.5) -> Pixels:
    """Unsharp mask."""
    return _rounded(cv2.addWeighted(pixels, 1 + amount, blur(pixels, sigma), -amount, 0))


def noise(pixels: Pixels, sigma: float, rng: Generator) -> Pixels:
    """Gaussian noise, independent in each channel; `sigma` is in 8-bit levels."""
    grain = rng.standard_normal(pixels.shape, np.float32)
    return _rounded(cv2.addWeighted(pixels, 1, grain, sigma, 0, dtype=cv2.CV_8U))


def contrast(pixels: Pixels, factor: float) -> Pixels:
    """Scale the distance from the mean level."""
    mean = np.mean(cv2.mean(pixels)[:3])
    return _rounded(cv2.LUT(pixels, _rounded(mean + factor * (np.arange(256) - mean))))


def brightness(pixels: Pixels, factor: float) -> Pixels:
    return _rounded(cv2.convertScaleAbs(pixels, alpha=factor))


def gamma(pixels: Pixels, exponent: float) -> Pixels:
    return _rounded(cv2.LUT(pixels, _rounded(255 * np.linspace(0, 1, 256) ** exponent)))


def saturation(pixels: Pixels, factor: float) -> Pixels:
    return _rounded(cv2.addWeighted(pixels, factor, greyscale(pixels), 1 - factor, 0))


def mirror(pixels: Pixels) -> Pixels:
    return _rounded(cv2.flip(pixels, 1))


def rotate(pixels: Pixels, degrees: float, *, expand: bool = True, fill: int = 0) -> Pixels:
    """Turn anticlockwise, on a canvas enlarged to fit or on the same one."""
    size = np.array(pixels.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), degrees, 1)
    canvas = np.ceil(np.abs(matrix[:, :2]) @ size - 1e-6).astype(int) if expand else size
    matrix[:, 2] += (canvas - size) / 2
    return _rounded(cv2.warpAffine(pixels, matrix, canvas.tolist(), borderValue=(fill,) * 3))


def crop(pixels: Pixels, area: float, rng: Generator) -> Pixels:
    """Keep this share of the area, anywhere, in any shape up to a full-length strip."""
    split = np.clip(rng.uniform(-0.15, 1.15), 0, 1)
    return _anywhere(pixels, area**split, area ** (1 - split), rng)


def zoom_in(pixels: Pixels, area: float, rng: Generator) -> Pixels:
    """Keep this share of the area, anywhere, in the picture's own shape."""
    return _anywhere(pixels, area**0.5, area**0.5, rng)


def _anywhere(pixels: Pixels, across: float, down: float, rng: Generator) -> Pixels:
    height, width = pixels.shape[:2]
    w, h = int(np.ceil(width * across)), int(np.ceil(height * down))
    x, y = rng.integers(width - w + 1), rng.integers(height - h + 1)
    return pixels[y : y + h, x : x + w].copy()


def caption_bar(pixels: Pixels, rng: Generator) -> Pixels:
    """Add a black or white bar of text above or below."""
    height, width = pixels.shape[:2]
    line = max(round(height * rng.uniform(0.05, 0.1)), 2)
    ink = np.zeros((round(line * rng.uniform(1.4, 2.5)), width), np.uint8)
    text = layout.text_line(max(width * 9 // 10, 1), line, rng)
    layout.paste(ink, text, width // 20, (len(ink) - line) // 2)
    ground = 255 * int(rng.integers(2))
    bar = layout.inked(ink, (ground,) * 3, (255 - ground,) * 3)
    return np.vstack((bar, pixels) if rng.random() < 0.3 else (pixels, bar))


def caption_over(pixels: Pixels, rng: Generator) -> Pixels:
    """Write large outlined text over the top or bottom of the picture."""
    height, width = pixels.shape[:2]
    line = max(round(height * rng.uniform(0.08, 0.16)), 2)
    ink = np.zeros((height, width), np.uint8)
    text = layout.text_line(max(width * 9 // 10, 1), line, rng)
    layout.paste(ink, text, width // 20, round((height - line) * rng.choice([0.04, 0.96])))
    outline = cv2.dilate(ink, np.ones((line // 12 + 2,) * 2, np.uint8))
    return _rounded(pixels * (1 - outline[..., None] / np.float32(255)) + ink[..., None])


def chain(pixels: Pixels, rng: Generator) -> Pixels:
    """Two or three edits of different kinds, in the order in which people make them."""
    kinds = rng.choice(len(_KINDS), rng.integers(2, 4), replace=False)
    for kind in np.sort(kinds):
        pixels = EDITS[rng.choice(_KINDS[kind])](pixels, rng)
    return pixels


def _either_way(factor: float, rng: Generator) -> float:
    return factor if rng.random() < 0.5 else 1 / factor


EDITS: dict[str, Edit] = {
    "jpeg-50": lambda p, rng: jpeg(p, 50),
    "half-jpeg-75": lambda p, rng: jpeg(resize(p, 0.5), 75),
    "greyscale": lambda p, rng: greyscale(p),
    "blur-1": lambda p, rng: blur(p, 1),
    "noise-8": lambda p, rng: noise(p, 8, rng),
    "contrast-up": lambda p, rng: contrast(p, 1.3),
    "contrast-down": lambda p, rng: contrast(p, 0.7),
    "mirror": lambda p, rng: mirror(p),
    "rotate": lambda p, rng: rotate(p, rng.uniform(0, 360), fill=255 * int(rng.integers(2))),
    "rotate-in-place": lambda p, rng: rotate(p, rng.uniform(0, 360), expand=False),
    "crop-half": lambda p, rng: crop(p, 0.5, rng),
    "screenshot": lambda p, rng: screenshot(p, rng).pixels,
    "aspect": lambda p, rng: stretch(p, _either_way(rng.uniform(1.1, 1.5), rng)),
    "caption-bar": caption_bar,
    "caption-over": caption_over,
    "webp": lambda p, rng: recode(p, "WEBP", quality=80),
    "avif": lambda p, rng: recode(p, "AVIF", quality=60, speed=8, max_threads=1),
    "gif": lambda p, rng: recode(p, "GIF"),
    "sharpen": lambda p, rng: sharpen(p, rng.uniform(0.5, 1.5)),
    "brightness": lambda p, rng: brightness(p, _either_way(1.2, rng)),
    "gamma": lambda p, rng: gamma(p, _either_way(1.4, rng)),
    "saturation": lambda p, rng: saturation(p, _either_way(1.5, rng)),
    "chain": chain,
}

_KINDS = (
    ("crop-half", "aspect"),
    ("mirror", "rotate", "rotate-in-place"),
    ("greyscale", "contrast-up", "contrast-down", "brightness", "gamma", "saturation"),
    ("blur-1", "noise-8", "sharpen"),
    ("caption-bar", "caption-over", "screenshot"),
    ("jpeg-50", "half-jpeg-75", "webp", "avif", "gif"),
)
