"""Undoing the clipping of a decoded JPEG, when only its pixels are at hand.

The file's coefficients were multiples of their steps, and clipping moves the fine ones by far less
than a step. So they tell how far past black or white each clipped sample lay.
"""

import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.hiding.jpeg.spectrum import (
    QUALITIES,
    Spectrum,
    luma_of,
    luma_weights,
    standard_steps,
)
from underprint.hiding.scatter import scattered
from underprint.pictures.jpeg.dct import BASIS
from underprint.threads import map_on_cores

# ffmpeg's steps at `-q:v 8`, in zigzag order: MPEG-1's for a whole frame.
_MPEG = np.array(
    [
        [8, 16, 16, 19, 16, 19, 22, 22, 22, 22, 22, 22, 26, 24, 26, 27],
        [27, 27, 26, 26, 26, 26, 27, 27, 27, 29, 29, 29, 34, 34, 34, 29],
        [29, 29, 27, 27, 29, 29, 32, 32, 34, 34, 37, 38, 37, 35, 35, 34],
        [35, 38, 38, 40, 40, 40, 48, 48, 46, 46, 56, 56, 58, 69, 69, 83],
    ]
).ravel()
_AC = np.arange(1, 64)  # decoders disagree on the mean
_SAMPLE_BLOCKS = 256
_STRIP_BLOCKS = 2048
_HEADROOM = 3  # an inexact decoder leaves white a little short
_ITERATIONS = 8


def declipped(spectrum: Spectrum, quality: int, bands: Indices, numbers: Indices) -> Floats:
    """(blocks, bands), as a file of this quality or above most likely had them."""
    steps = _likeliest_steps(spectrum, quality)
    strips = np.array_split(numbers, len(numbers) // _STRIP_BLOCKS + 1)

    def values(strip: Indices) -> Floats:
        return _luma(spectrum.pixels(strip), steps) @ BASIS[bands].T

    return np.vstack(map_on_cores(values, strips))


def _likeliest_steps(spectrum: Spectrum, quality: int) -> Floats:
    """(63,): of libjpeg's tables and ffmpeg's, the one whose multiples the blocks lie nearest."""
    tables = [standard_steps(each, _AC) for each in range(quality, QUALITIES.stop)]
    tables += [_MPEG[_AC] * scale // 8 for scale in range(1, 9)]
    steps = np.array(tables, np.float32)
    cells = spectrum.values(_AC, scattered(spectrum.size, _SAMPLE_BLOCKS)) / steps[:, None]
    fits = np.cos(2 * np.pi * cells) * (np.abs(cells) > 0.5)
    return steps[fits.sum(axis=(1, 2)).argmax()]


def _luma(blocks: Pixels, steps: Floats) -> Floats:
    """(blocks, 64, C) -> (blocks, 64), less 128, by accelerated projection onto the multiples."""
    luma = luma_of(blocks) - 128
    weights = luma_weights(blocks.shape[2])
    white, black = (blocks > 255 - _HEADROOM) @ weights, (blocks < _HEADROOM) @ weights
    chosen = np.flatnonzero((white + black).any(axis=1))
    white, black, seen = white[chosen], black[chosen], luma[chosen]
    freedom = np.minimum(1, 2 * (white + black))
    most, least = np.float32(128) * (white > 0), np.float32(-128) * (black > 0)
    excess = ahead = np.zeros_like(seen)
    for iteration in range(_ITERATIONS):
        values = (seen + ahead) @ BASIS[_AC].T
        pull = (steps * np.rint(values / steps) - values) @ BASIS[_AC]
        earlier, excess = excess, (ahead + freedom * pull).clip(least, most)
        ahead = excess + (excess - earlier) * np.float32(iteration / (iteration + 3))
    luma[chosen] += excess
    return luma
