"""Clean JPEGs of many histories, to train on."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from underprint.arrays import Pixels
from underprint.detection.coefficients import encoders
from underprint.detection.coefficients.quantised import Quantised
from underprint.detection.graphics import drawn

_NOISE = np.random.default_rng(0).standard_normal((640, 640, 3), np.float32)
_FILTERS = cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4, cv2.INTER_NEAREST


def any_cover(scenes: Sequence[Pixels], rng: Generator) -> tuple[Quantised, bool]:
    """From RGB `scenes` of one size; and whether its encoder drops coefficients to save bits."""
    side = rng.choice([128, 192, 256, 320, 384, 496], p=[0.1, 0.14, 0.2, 0.2, 0.18, 0.18])
    pixels = _scene(scenes, int(side), rng)
    for step, chance in _STEPS:
        if rng.random() < chance:
            pixels = step(pixels, rng)
    for chance in (0.38, 0.15):
        if rng.random() >= chance:
            break
        pixels = _resaved(pixels, rng)
    return encoders.compressed(pixels, encoders.any_tables(rng), rng)


def _scene(scenes: Sequence[Pixels], side: int, rng: Generator) -> Pixels:
    way = rng.random()
    if way < 0.05:
        scenes = [np.rint(drawn(150, 150, rng)).clip(0, 255).astype(np.uint8) for _ in range(2)]
    if not 0.04 < way < 0.24:
        return _montage(scenes, side, rng)
    small = _montage(scenes, round(side / rng.choice([2, rng.uniform(1.05, 4)])), rng)
    method = int(rng.choice(_FILTERS, p=[0.2, 0.55, 0.2, 0.05]))
    large = np.asarray(cv2.resize(small, (side, side), interpolation=method), np.uint8)
    return _noisy(large, rng) if rng.random() < 0.6 else large  # as a camera's own file is


def _montage(scenes: Sequence[Pixels], side: int, rng: Generator) -> Pixels:
    """Of several scenes or of one, each turned its own way and off the grid of blocks."""
    canvas = np.empty((side, side, 3), np.uint8)
    is_one, chosen = rng.random() < 0.4, rng.integers(len(scenes))
    step = len(scenes[0]) - 7
    for top in range(0, side, step):
        for left in range(0, side, step):
            scene = scenes[int(chosen if is_one else rng.integers(len(scenes)))]
            scene = scene if rng.random() < 0.7 else np.asarray(cv2.transpose(scene), np.uint8)
            place = canvas[top : top + step, left : left + step]
            y, x = rng.integers(len(scene) + 1 - np.array(place.shape[:2]))
            place[:] = scene[y : y + len(place), x : x + place.shape[1]][:: rng.choice((1, -1))]
    return canvas


def _noisy(pixels: Pixels, rng: Generator) -> Pixels:
    top, left = rng.integers(len(_NOISE) - len(pixels), size=2)
    noise: np.ndarray = _NOISE[top : top + len(pixels), left : left + len(pixels)]
    noise = noise if rng.random() < 0.5 else cv2.merge([cv2.extractChannel(noise, 0)] * 3)
    if rng.random() < 0.6:
        noise = cv2.GaussianBlur(noise, (5, 5), rng.uniform(0.4, 1.2))
    deviation = 0.7 * 25 ** rng.random()
    return np.asarray(cv2.addWeighted(pixels, 1, noise, deviation, 0, dtype=cv2.CV_8U), np.uint8)


def _demosaiced(pixels: Pixels, rng: Generator) -> Pixels:
    mosaic = pixels[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = pixels[::2, ::2, 0], pixels[1::2, 1::2, 2]
    method = cv2.COLOR_BayerRGGB2RGB_EA if rng.random() < 0.5 else cv2.COLOR_BayerRGGB2RGB
    return np.asarray(cv2.cvtColor(mosaic, method), np.uint8)


def _smoothed(pixels: Pixels, rng: Generator) -> Pixels:
    if rng.random() < 0.4:
        return np.asarray(cv2.medianBlur(pixels, 3), np.uint8)
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.6)), np.uint8)


def _sharpened(pixels: Pixels, rng: Generator) -> Pixels:
    blurred, amount = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 2)), rng.uniform(0.2, 2)
    return np.asarray(cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0), np.uint8)


def _toned(pixels: Pixels, rng: Generator) -> Pixels:
    levels = (0.5 + 2 ** rng.uniform(-1.2, 1) * np.linspace(-0.5, 0.5, 256)).clip(0, 1)
    levels **= 2 ** rng.uniform(-0.8, 1)
    if rng.random() < 0.12:
        count = rng.integers(1, 32)
        levels = np.rint(levels * count) / count
    return np.asarray(cv2.LUT(pixels, np.rint(255 * levels).astype(np.uint8)), np.uint8)


def _grey(pixels: Pixels, rng: Generator) -> Pixels:
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    return grey if rng.random() < 0.75 else np.dstack([grey] * 3)


def _resaved(pixels: Pixels, rng: Generator) -> Pixels:
    """Through an earlier JPEG, whose grid mostly stays where it was."""
    file, _ = encoders.compressed(pixels, encoders.any_tables(rng), rng)
    pixels, way = encoders.decompressed(file, rng), rng.random()
    if way < 0.15:
        return np.roll(pixels, rng.choice([0, 1, 2, 3, 4, 4, 5, 6, 7], 2), (0, 1))
    if way < 0.2:
        return np.ascontiguousarray(np.rot90(pixels))
    if way < 0.34:
        return (_sharpened if way < 0.27 else _toned)(pixels, rng)
    return pixels


# Each step and how often it is taken, in the order of a picture's life.
_STEPS: tuple[tuple[Callable[[Pixels, Generator], Pixels], float], ...] = (
    (_noisy, 0.14),
    (_demosaiced, 0.06),
    (_smoothed, 0.08),
    (_toned, 0.22),
    (_sharpened, 0.2),
    (_grey, 0.17),
)
