"""The many ways in which clean pictures become JPEGs. A detector must take none for a payload."""

import io

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from underprint.arrays import Floats, Indices, Pixels
from underprint.detection.coefficients.features import STANDARD_TABLES, is_standard
from underprint.detection.coefficients.quantised import (
    COLUMN,
    ROW,
    Quantised,
    to_coefficients,
    to_samples,
)
from underprint.pictures import jpeg

_USUAL_QUALITIES = 50, 60, 70, 75, 75, 75, 75, 80, 80, 85, 85, 90, 90, 90, 92, 95, 95, 96, 98, 100
_CELLS = (1, 1), (2, 1), (2, 2)  # of chroma, across and down, by Pillow's number for them
_STANDARD_CHROMA = np.full((8, 8), 99)
_STANDARD_CHROMA[:4, :4] = [[17, 18, 24, 47], [18, 21, 26, 66], [24, 26, 56, 99], [47, 66, 99, 99]]


def standard_tables(quality: int) -> Indices:
    """(3, 64): libjpeg's."""
    scale = 5000 // quality if quality < 50 else 200 - 2 * quality
    chroma = ((_STANDARD_CHROMA[ROW, COLUMN] * scale + 50) // 100).clip(1, 255)
    return np.array([STANDARD_TABLES[quality - 1], chroma, chroma])


def any_tables(rng: Generator) -> Indices:
    """Mostly libjpeg's, and otherwise of the shapes that cameras, editors and optimisers use."""
    is_usual = rng.random() < 0.65
    quality = rng.choice(_USUAL_QUALITIES) if is_usual else 100 - int(85 * rng.random() ** 2)
    tables = standard_tables(quality)
    if rng.random() < 0.68:
        return tables
    if rng.random() < 0.3:
        return np.rint(tables * rng.uniform(0.8, 1.25, 64)).clip(1, 255).astype(int)
    radius = np.hypot(ROW, COLUMN) if rng.random() < 0.5 else (ROW + COLUMN) / 1.4
    rise = rng.choice([0, 3, 6, 25]) * rng.random() * (radius / 10) ** rng.uniform(1, 2.5)
    luma = tables[0, :3].mean() * rng.uniform(0.8, 1.6) * (1 + rise)
    if rng.random() < 0.3:
        luma = np.minimum(luma, luma[rng.integers(15, 45)])
    if rng.random() < 0.2:
        luma[0] = min(8, luma[0])
    chroma = luma * rng.choice([1, rng.uniform(1, 2)])
    return np.rint([luma, chroma, chroma]).clip(1, 255).astype(int)


def compressed(pixels: Pixels, tables: Indices, rng: Generator) -> tuple[Quantised, bool]:
    """H×W×3 or H×W by some encoder, and whether that one drops coefficients to save bits."""
    subsampling = int(rng.choice(3, p=[0.3, 0.1, 0.6]))
    is_thrifty = rng.random() < (0.15 if is_standard(tables) else 0.45)
    if not is_thrifty and rng.random() < 0.7:
        natural = tables[:2, np.argsort(8 * ROW + COLUMN)].tolist()
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", qtables=natural, subsampling=subsampling)
        return Quantised.of(jpeg.read(file.getvalue())), False

    exact = [to_coefficients(plane) for plane in _components(pixels, subsampling)]
    # Integer transforms keep few bits, and ties then round away from 0.
    if fraction := rng.choice([0, 0, 1, 8]):
        exact = [np.rint(plane * np.float32(fraction)) / np.float32(fraction) for plane in exact]
    way, strength = rng.random(), rng.random()
    planes = []
    for plane, steps in zip(exact, tables.astype(np.float32), strict=False):
        sizes = np.abs(plane) / steps
        if not is_thrifty:
            sizes += 0.5
        elif way < 0.55:
            sizes = _trellis(sizes, plane, strength)
        elif way < 0.8:
            sizes = _zeroed(sizes, plane, strength)
        else:
            sizes += 0.5 - min(0.5, 0.03 + 0.6 * strength**2)  # a dead zone, or plain truncation
        planes.append(np.copysign(np.floor(sizes), plane).astype(np.int16))
    return Quantised(planes, tables[: len(planes)]), is_thrifty


def decompressed(file: Quantised, rng: Generator) -> Pixels:
    """H×W×3 or H×W."""
    planes = [
        np.rint(to_samples(plane * steps.astype(np.float32)) + 128).clip(0, 255).astype(np.uint8)
        for plane, steps in zip(file.planes, file.steps, strict=True)
    ]
    if len(planes) == 1:
        return planes[0]
    method = cv2.INTER_LINEAR if rng.random() < 0.8 else cv2.INTER_NEAREST
    y, cb, cr = (cv2.resize(p, planes[0].shape[::-1], interpolation=method) for p in planes)
    return np.asarray(cv2.cvtColor(cv2.merge([y, cr, cb]), cv2.COLOR_YCrCb2RGB), np.uint8)


def _components(pixels: Pixels, subsampling: int) -> list[Floats]:
    if pixels.ndim == 2:
        return [pixels - np.float32(128)]
    y, cr, cb = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    size = y.shape[1] // _CELLS[subsampling][0], y.shape[0] // _CELLS[subsampling][1]
    chroma = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (cb, cr))
    return [plane - np.float32(128) for plane in (y, *chroma)]


def _trellis(sizes: Floats, exact: Floats, strength: float) -> Floats:
    """Near enough what a trellis chooses: a smaller value wherever its bits outweigh its error."""
    energy = (exact[..., 1:] ** 2).mean(2, keepdims=True)
    per_bit = (1 + energy / 1400) * np.float32(0.008 * 8**strength)  # in steps
    modes = np.arange(64, dtype=np.int8)
    rounded = np.floor(sizes + 0.5)
    for _ in range(2):
        kept = modes * (rounded > 0)
        latest = np.maximum.accumulate(kept, axis=2)
        zeros = (modes - 1 - np.roll(latest, 1, 2)).clip(0).astype(np.float32)
        bits = np.where(kept == latest[..., -1:], 3 + 2 * np.sqrt(zeros), 1.5 + np.sqrt(zeros))
        bits = np.where(rounded == 1, bits, 1.7 * ((rounded == 2) | (rounded == 4)))
        is_dear = (sizes + 0.5 - rounded < per_bit * bits) & (modes > 0)
        rounded -= is_dear & (rounded > 0) & (rounded > sizes - 0.3)
    return rounded


def _zeroed(sizes: Floats, exact: Floats, strength: float) -> Floats:
    """With a higher threshold for ±1 alone, most of all in busy blocks and high modes."""
    activity = np.sqrt(np.abs(exact[..., 1:]).mean(2, keepdims=True) / 8).clip(0, 1)
    slope = np.float32(np.minimum(ROW + COLUMN, 1 + strength * 6) / (1 + strength * 6))
    return (sizes + 0.5) * (sizes > 0.5 + slope * (0.05 + 0.6 * strength * activity))
