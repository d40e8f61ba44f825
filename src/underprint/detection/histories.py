"""What may have happened to a clean picture. A detector must learn none of it as a payload."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from underprint.arrays import Floats, Pixels
from underprint.detection.graphics import drawn

History = Callable[[Pixels, np.random.Generator], Pixels]

_SUBSAMPLINGS = (
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444) * 2,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422,
)


def rounded(samples: Floats) -> Pixels:
    return np.rint(samples).clip(0, 255).astype(np.uint8)


def resized(pixels: Pixels, side: int, rng: np.random.Generator) -> Pixels:
    """With its short side at `side`, by one of the usual filters."""
    height, width = (round(n * side / min(pixels.shape[:2])) for n in pixels.shape[:2])
    if rng.random() < 0.25:  # these do not smooth before they shrink
        method = rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
        return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)
    kernel = Image.Resampling.LANCZOS if rng.random() < 0.7 else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(pixels).resize((width, height), kernel))


def jpeg(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    quality = 100 - int(60 * rng.random() ** 2)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, int(rng.choice(_SUBSAMPLINGS))]
    _, file = cv2.imencode(".jpg", pixels[..., ::-1], options)
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), np.uint8)


def sharpened(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    samples = pixels.astype(np.float32)
    detail = samples - cv2.GaussianBlur(samples, (0, 0), rng.uniform(0.6, 2))
    if rng.random() < 0.5:
        detail = detail.mean(2, keepdims=True)
    return rounded(samples + rng.uniform(0.2, 1) * detail)


def toned(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Another saturation, white balance, contrast and gamma, which may clip."""
    samples = pixels / np.float32(255)
    grey = samples.mean(2, keepdims=True)
    samples = (grey + rng.uniform(0.6, 1.5) * (samples - grey)) * rng.uniform(0.9, 1.1, 3)
    samples = (0.5 + rng.uniform(0.85, 1.3) * (samples - 0.5)).clip(0, 1)
    return rounded(255 * samples ** rng.uniform(0.8, 1.25))


def photographed(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Through a noisy Bayer sensor, with its colour noise smoothed as most cameras do."""
    mosaic = pixels[..., 1].astype(np.float32)
    mosaic[::2, ::2], mosaic[1::2, 1::2] = pixels[::2, ::2, 0], pixels[1::2, 1::2, 2]
    mosaic += rng.uniform(0.5, 5) * rng.standard_normal(mosaic.shape, np.float32)
    raw = (256 * mosaic).clip(0, 65535).astype(np.uint16)
    method = cv2.COLOR_BayerRGGB2RGB_EA if rng.random() < 0.5 else cv2.COLOR_BayerRGGB2RGB
    samples = cv2.cvtColor(raw, method) / np.float32(256)
    if rng.random() < 0.6:
        grey = samples.mean(2, keepdims=True)
        samples = grey + cv2.GaussianBlur(samples - grey, (0, 0), rng.uniform(0.5, 2))
    return rounded(samples)


def noisy(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """With what is left of a sensor's noise in a lossless file. It is the nearest thing to ±1
    changes, but differs between channels, varies with brightness and is seldom white.
    """
    noise: np.ndarray = rng.standard_normal(pixels.shape, np.float32)
    noise += rng.uniform(0, 3) * noise.mean(2, keepdims=True)
    noise = cv2.GaussianBlur(noise, (3, 3), rng.uniform(0.3, 0.6))
    noise *= rng.uniform(0.25, 1.2) * rng.uniform((0.8, 0.5, 0.8), (1.4, 0.9, 1.6)) / noise.std()
    return rounded(pixels + noise * ((pixels + 16.0) / 128) ** rng.uniform(-0.5, 0.3))


def grainy(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """With white noise. Under about one level it would be the same thing as ±1 embedding."""
    shape = (*pixels.shape[:2], rng.choice([1, 3]))
    deviation = 1.2 * 40 ** (rng.random() ** 2)
    return rounded(pixels + deviation * rng.standard_normal(shape, np.float32))


def paletted(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    image = Image.fromarray(pixels)
    reduced = image.quantize(int(rng.integers(8, 257)), Image.Quantize.FASTOCTREE)
    if rng.random() < 0.5:
        reduced = image.quantize(palette=reduced)  # only this form dithers
    return np.asarray(reduced.convert("RGB"))


def redrawn(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """A screenshot or a chart of the same size in its place, or now and then a scan of one."""
    samples = drawn(pixels.shape[0], pixels.shape[1], rng)
    if rng.random() < 0.15:
        samples = 20 + 0.85 * cv2.GaussianBlur(samples, (0, 0), rng.uniform(0.5, 1))
        return grainy(rounded(samples), rng)
    return rounded(samples)


def doubled(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Its top left quarter, with each pixel repeated."""
    return pixels.repeat(2, 0).repeat(2, 1)[: pixels.shape[0], : pixels.shape[1]]


def grey(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    return np.asarray(Image.fromarray(pixels).convert("L"))[..., None]


# Each step and how often it is taken, in the order of a picture's life.
STEPS: tuple[tuple[History, float], ...] = (
    (redrawn, 0.09),
    (photographed, 0.06),
    (noisy, 0.12),
    (toned, 0.15),
    (sharpened, 0.14),
    (grainy, 0.04),
    (paletted, 0.02),
    (jpeg, 0.15),
    (doubled, 0.015),
    (grey, 0.12),
)


def aged(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """H×W×3 after a random few of the steps. It comes back H×W×1 if it turned grey."""
    for step, chance in STEPS:
        if rng.random() < chance:
            pixels = step(pixels, rng)
    return pixels
