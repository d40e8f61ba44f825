"""A picture in ink: colour separation, screening, and light's path through ink and paper."""

from functools import cache
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from underprint.arrays import Floats, Pixels
from underprint.channels.layout import scale_to

Printer = Literal["laser", "inkjet", "mono"]

DOTS_PER_CM = 800 / 2.54
BLEED = 12  # dots of bare paper around a printed picture, for plates that miss

# Linear RGB reflectance of solid cyan, magenta, yellow and black relative to the paper, near the
# SWOP solids. Their products are near its overprints, so they give all 16 Neugebauer primaries.
_SOLIDS = np.array([[0.03, 0.40, 0.82], [0.80, 0.04, 0.25], [0.98, 0.86, 0.04], [0.02, 0.02, 0.02]])
_SCREEN_ANGLES = (15, 75, 0, 45)


def linear_light(levels: np.ndarray) -> Floats:
    """sRGB on 0 to 1 -> linear light."""
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def smooth_noise(shape: tuple[int, ...], grain: float, rng: Generator) -> Floats:
    """A random field of about unit deviation whose features are `grain` pixels wide."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape[:2]], np.float32)
    return scale_to(coarse, shape[1], shape[0])


def _profile(black_start: float, mono: bool) -> ImageFilter.Color3DLUT:
    """The driver's RGB -> CMYK table: the inverse of Yule-Nielsen's model with n = 2."""
    steps = 17
    rgb = np.stack(np.meshgrid(*[np.linspace(0, 1, steps)] * 3, indexing="ij")[::-1], -1)
    light = linear_light(rgb.reshape(-1, 3))
    if mono:
        light = np.repeat(light @ [[0.2126], [0.7152], [0.0722]], 3, axis=1)
    wanted = np.sqrt(0.02 + 0.98 * light)
    absorbed = 1 - np.sqrt(_SOLIDS)
    grey = (1 - wanted.max(axis=1)) / absorbed[3, 0]
    inks = np.zeros((len(wanted), 4))
    inks[:, 3] = grey if mono else np.clip((grey - black_start) / (1 - black_start), 0, 1) ** 1.5
    # Each colour ink in turn settles the band that it absorbs; clipping is the gamut's edge.
    for ink in () if mono else (0, 1, 2) * 5:
        inks[:, ink] = 0
        rest = np.prod(1 - inks * absorbed[:, ink], axis=1)
        inks[:, ink] = np.clip((1 - wanted[:, ink] / rest) / absorbed[ink, ink], 0, 1)
    return ImageFilter.Color3DLUT(steps, inks.astype(np.float32), channels=4, target_mode="CMYK")


def _clustered_dots(amount: Pixels, lines_per_inch: float, degrees: float) -> Pixels:
    """Screen with round dots that merge at 50%: the share of each printer dot that is covered."""
    pitch = DOTS_PER_CM * 2.54 / lines_per_inch
    a, b = 2 * np.pi / pitch * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    y, x = np.arange(amount.shape[0]), np.arange(amount.shape[1])
    # cos(ax + by) + cos(ay - bx), as one matrix product.
    rows = np.stack([np.cos(b * y), -np.sin(b * y), np.cos(a * y), np.sin(a * y)], 1)
    columns = np.stack([np.cos(a * x), np.sin(a * x), np.cos(b * x), np.sin(b * x)])
    spot = rows.astype(np.float32) @ columns.astype(np.float32)
    steepness = pitch / 5  # a dot's edge is about one printer dot wide
    cuts = np.linspace(-2 - 0.5 / steepness, 2 + 0.5 / steepness, 64)
    phases = np.cos(np.linspace(0, np.pi, 32))
    covered = np.clip((cuts[:, None, None] - phases - phases[:, None]) * steepness + 0.5, 0, 1)
    cut = np.interp(np.linspace(0, 1, 256), covered.mean(axis=(1, 2)), cuts).astype(np.float32)
    gain = 255 * steepness
    dots = cv2.addWeighted(cv2.LUT(amount, cut), gain, spot, -gain, 127.5, dtype=cv2.CV_8U)
    return np.asarray(dots, np.uint8)


@cache
def _blue_noise() -> Pixels:
    """A tile of evenly spread thresholds without low frequencies."""
    tile = np.random.default_rng(0).random((256, 256))
    frequency = np.hypot(np.fft.fftfreq(256)[:, None], np.fft.rfftfreq(256))
    for _ in range(4):
        tile = np.fft.irfft2(np.fft.rfft2(tile) * (1 - np.exp(-((frequency / 0.2) ** 2))))
        tile = tile.ravel().argsort().argsort().reshape(tile.shape) / tile.size
    return (tile * 255).astype(np.uint8)


def _dithered_drops(amount: Pixels, drop: float, rng: Generator) -> Pixels:
    """Scatter drops that are `drop` printer dots wide, and let them wick into the paper."""
    height, width = amount.shape
    coarse = cv2.resize(amount, None, fx=1 / drop, fy=1 / drop)
    tile = np.roll(_blue_noise(), rng.integers(256, size=2), (0, 1))
    thresholds = np.tile(tile, (len(coarse) // 256 + 1, coarse.shape[1] // 256 + 1))
    fired = cv2.compare(coarse, thresholds[: len(coarse), : coarse.shape[1]], cv2.CMP_GT)
    return np.asarray(cv2.GaussianBlur(cv2.resize(fired, (width, height)), (3, 3), 0.5), np.uint8)


def _unevenness(shape: tuple[int, ...], banding: float, mottle: float, rng: Generator) -> Floats:
    """A factor near 1 on the ink laid down: bands from rollers or the head's passes, and mottle."""
    coarse = (shape[0] // 4 + 1, shape[1] // 4 + 1)
    field = 1 + mottle * smooth_noise(coarse, rng.uniform(2, 8), rng)
    phase = np.arange(coarse[0]) * 4 / (DOTS_PER_CM * rng.uniform(0.1, 1)) + rng.random()
    field += banding * np.sin(2 * np.pi * phase)[:, None]
    field += banding / 2 * smooth_noise((coarse[0], 1), 3, rng)
    return np.asarray(cv2.resize(field, (shape[1], shape[0])), np.float32)


def halftone(pixels: Pixels, size_cm: float, printer: Printer, rng: Generator) -> Floats:
    """Print with this short side: linear RGB reflectance relative to the paper, with `BLEED`."""
    height, width = pixels.shape[:2]
    zoom = size_cm * DOTS_PER_CM / min(height, width)
    size = round(width * zoom), round(height * zoom)
    source = Image.fromarray(scale_to(pixels, *size) if zoom < 1 else pixels)
    plates = source.filter(_profile(rng.uniform(0.1, 0.6), printer == "mono")).split()

    inkjet = printer == "inkjet"
    ruling, drop = rng.uniform(100, 170), rng.uniform(1, 2)
    banding, mottle = rng.uniform(0, 0.025), rng.uniform(0.005, 0.03 if inkjet else 0.02)
    gain = rng.uniform(0.02, 0.16) if inkjet else rng.uniform(0, 0.12)  # left after calibration
    slip = DOTS_PER_CM * rng.uniform(0.001, 0.003 if inkjet else 0.006)
    density = rng.uniform(0.7, 1) if inkjet else rng.uniform(0.85, 1.1)
    ramp = np.linspace(0, 1, 256)

    shape = size[1] + 2 * BLEED, size[0] + 2 * BLEED
    passed = np.full((*shape, 3), 255, np.uint8)
    for ink in (3,) if printer == "mono" else range(4):
        grown = ramp + 4 * (gain + rng.normal(0, 0.015)) * ramp * (1 - ramp)
        plate = cv2.LUT(np.asarray(plates[ink]), np.rint(255 * grown).astype(np.uint8))
        x, y = BLEED + np.clip(np.rint(rng.normal(0, slip, 2)), -6, 6).astype(int) * (ink != 3)
        amount = np.zeros(shape, np.uint8)
        amount[y : y + size[1], x : x + size[0]] = scale_to(plate, *size)
        uneven = _unevenness(shape, banding, mottle, rng)
        amount[:] = cv2.multiply(amount, uneven, dtype=cv2.CV_8U)
        if inkjet:
            covered = _dithered_drops(amount, drop, rng)
        else:
            covered = _clustered_dots(amount, ruling, _SCREEN_ANGLES[ink])
        solid = _SOLIDS[ink] ** (density * rng.uniform(0.93, 1.07) / 2)
        film = np.rint(255 * (1 - ramp[:, None, None] * (1 - solid))).astype(np.uint8)
        cv2.multiply(passed, cv2.applyColorMap(covered, film), passed, 1 / 255)

    # Light crosses the ink, spreads in the paper and crosses the ink again elsewhere: the cause of
    # optical dot gain (the Yule-Nielsen effect).
    spread = cv2.GaussianBlur(passed, (0, 0), DOTS_PER_CM * rng.uniform(0.003, 0.007))
    surface = rng.uniform(0.01, 0.04 if inkjet else 0.025)
    body = cv2.multiply(passed, spread, scale=(1 - surface) / 255**2, dtype=cv2.CV_32F)
    return np.asarray(body, np.float32) + np.float32(surface)
