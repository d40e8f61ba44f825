"""What may have happened to a clean picture. A detector must learn none of it as a payload.

A step takes H×W×3 float32 levels and returns as many, not yet rounded.
"""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageFilter

from underprint.arrays import Floats, Pixels
from underprint.detection.graphics import BAYER, drawn

Step = Callable[[Floats, np.random.Generator], Floats]

_SUBSAMPLINGS = (
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444) * 2,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422,
)
_ENLARGERS = (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4)
_KERNELS = (ImageFilter.SHARPEN, ImageFilter.DETAIL, ImageFilter.EDGE_ENHANCE)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_YCC = np.array([_LUMA, (0, 0, 1) - _LUMA, (1, 0, 0) - _LUMA], np.float32)  # Y, B − Y, R − Y


def rounded(samples: Floats) -> Pixels:
    return np.rint(samples).clip(0, 255).astype(np.uint8)


def resized(pixels: Pixels, scale: float, rng: np.random.Generator) -> Pixels:
    """By one of the usual filters."""
    size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
    if rng.random() < 0.45:  # these smooth little or not at all before they shrink
        method = rng.choice([*[cv2.INTER_AREA] * 3, *_ENLARGERS])
        return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)
    kernel = Image.Resampling.LANCZOS if rng.random() < 0.7 else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(pixels).resize(size, kernel))


def filling(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Cut to this size, or mirrored out to it."""
    part = pixels[:height, :width]
    return cv2.copyMakeBorder(
        part, 0, height - part.shape[0], 0, width - part.shape[1], cv2.BORDER_REFLECT
    )


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    """Uniform in its logarithm."""
    return float(low * (high / low) ** rng.random())


def _blurred(samples: Floats, deviation: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(samples, (0, 0), deviation), np.float32)


def _mixed(samples: Floats, matrix: Floats) -> Floats:
    return np.asarray(cv2.transform(samples, matrix))


def _saturation(gain: float) -> Floats:
    return gain * np.eye(3) + (1 - gain) * _LUMA


def _noise(samples: Floats, shared: float, size: float, rng: np.random.Generator) -> Floats:
    """Of unit deviation, with a part that the channels share, in grains of this size."""
    noise = _mixed(rng.standard_normal(samples.shape, np.float32), np.eye(3) + shared / 3)
    noise = _blurred(noise, size)
    return noise / noise.std()


def _by_brightness(samples: Floats, rng: np.random.Generator) -> Floats:
    """How a noise's strength follows the level."""
    return ((samples.clip(0, 255) + 16) / 128) ** rng.uniform(-0.6, 0.5)


def demosaiced(samples: Floats, rng: np.random.Generator) -> Floats:
    """Through a noisy Bayer sensor and a raw converter."""
    mixing = _saturation(rng.uniform(1, 1.7))
    seen = _mixed(_blurred(samples, rng.uniform(0.2, 0.9)), np.linalg.inv(mixing))
    mosaic = _mosaic(seen)
    noise = _between(0.4, 6, rng) * rng.standard_normal(mosaic.shape, np.float32)
    mosaic += noise * _by_brightness(mosaic, rng)
    raw = (256 * mosaic).clip(0, 65535).astype(np.uint16)
    method = cv2.COLOR_BayerRGGB2RGB_EA if rng.random() < 0.5 else cv2.COLOR_BayerRGGB2RGB
    result = cv2.cvtColor(raw, method) / np.float32(256)
    if rng.random() < 0.5:  # better converters fill in each channel from the others' detail
        grey = _mixed(result, np.full((3, 3), 1 / 3))
        colour = _blurred(result - grey, rng.uniform(0.4, 2))
        result = (mosaic - _mosaic(colour))[..., None] + colour
    if rng.random() < 0.4:
        grey = _mixed(result, np.full((3, 3), 1 / 3))
        result = grey + _blurred(result - grey, rng.uniform(0.5, 2))
    return _mixed(result, mixing)


def _mosaic(samples: Floats) -> Floats:
    mosaic = samples[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = samples[::2, ::2, 0], samples[1::2, 1::2, 2]
    return mosaic


def noisy(samples: Floats, rng: np.random.Generator) -> Floats:
    """With a sensor's faint noise. It is the nearest thing to ±1 changes, but differs between
    channels, varies with brightness and is seldom white.
    """
    noise = _noise(samples, rng.uniform(0, 3), rng.uniform(0.3, 0.6), rng)
    gains = _between(0.2, 1.5, rng) * rng.uniform((0.8, 0.6, 0.8), (1.4, 1, 1.6))
    scene = _blurred(samples, rng.uniform(0.35, 0.8)) * rng.uniform(0.9, 1.05)  # not whole levels
    return scene + _mixed(noise, np.diag(gains)) * _by_brightness(samples, rng)


def film(samples: Floats, rng: np.random.Generator) -> Floats:
    """A scan of film: grain in each layer, and channels a little out of register."""
    noise = _noise(samples, rng.uniform(0, 4), rng.uniform(0.3, 1.2), rng)
    gains = _between(0.8, 8, rng) * rng.uniform((0.8, 0.7, 0.9), (1.2, 1, 1.6))
    result = _blurred(samples, rng.uniform(0.2, 1))
    result += _mixed(noise, np.diag(gains)) * _by_brightness(samples, rng)
    for channel in (0, 2) if rng.random() < 0.5 else ():
        down, across = (np.array([1 - shift, shift]) for shift in rng.uniform(0, 0.4, 2))
        result[..., channel] = cv2.sepFilter2D(result[..., channel], -1, across, down)
    return result


def scanned(samples: Floats, rng: np.random.Generator) -> Floats:
    """A scan of a print, with what is left of its halftone screens and the sensor's streaks."""
    y, x = np.indices(samples.shape[:2], np.float32) * (2 * np.pi / _between(2, 9, rng))
    angles = np.radians(
        rng.uniform(-2, 2) + np.array([15, 75, 0] if rng.random() < 0.7 else [45] * 3)
    )
    turns = zip(np.cos(angles).tolist(), np.sin(angles).tolist(), strict=True)
    screens = np.dstack([np.cos(c * x + s * y) + np.cos(c * y - s * x) for c, s in turns])
    dots = screens * samples * (255 - samples) * (_between(1, 30, rng) / 128**2)
    printed = 15 + 0.88 * _blurred(samples + dots, rng.uniform(0.4, 1))
    streaks = rng.uniform(0, 0.8) * rng.standard_normal(samples.shape[1:], np.float32)
    return printed + streaks + _between(0.8, 4, rng) * _noise(samples, rng.uniform(0, 3), 0.45, rng)


def generated(samples: Floats, rng: np.random.Generator) -> Floats:
    """As a generator's decoder draws: smooth, with a faint grid and detail that it made up."""
    smooth = _blurred(samples, rng.uniform(0.3, 0.9))
    period = int(rng.choice([2, 4, 8]))
    grid = rng.standard_normal((period, period, 3), np.float32) * _between(0.05, 0.4, rng)
    grid = np.tile(grid, (len(samples) // period + 1, samples.shape[1] // period + 1, 1))
    detail = smooth - _blurred(smooth, 1)
    made_up = _mixed(np.roll(detail, 1, rng.integers(2)), rng.normal(0, 0.12, (3, 3)))
    return smooth + made_up + grid[: len(samples), : samples.shape[1]] * (1 + np.abs(detail) / 8)


def redrawn(samples: Floats, rng: np.random.Generator) -> Floats:
    """A screenshot or a chart of the same size in its place."""
    return drawn(samples.shape[0], samples.shape[1], rng).astype(np.float32)


def captioned(samples: Floats, rng: np.random.Generator) -> Floats:
    """With a drawn panel along one side."""
    height, width = samples.shape[:2]
    size = [height, width]
    size[rng.integers(2)] //= int(rng.integers(2, 8))
    result = samples.copy()
    result[: size[0], : size[1]] = drawn(size[0], size[1], rng)
    return result


def subsampled(samples: Floats, rng: np.random.Generator) -> Floats:
    """Colour stored at half resolution and enlarged, as on Photo CD and in video."""
    height, width = samples.shape[:2]
    is_photo_cd = rng.random() < 0.5
    steps = ((1, 1.772, 1.402), (1.164, 2.017, 1.596))[rng.integers(2)]
    to_ycc = _YCC / np.array((1.3584, 2.2179, 1.8215) if is_photo_cd else steps)[:, None]
    to_ycc *= rng.uniform(0.85, 1.4) if is_photo_cd else 1
    ycc = _mixed(samples, to_ycc)
    down = 1 if rng.random() < 0.15 else 2
    is_cosited = rng.random() < 0.5
    if is_cosited:
        colour = np.rint(_blurred(ycc, rng.uniform(0.3, 1))[::down, ::2])
        shrink = np.array([[0.5, 0, 0], [0, 1 / down, 0]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        full = cv2.warpAffine(colour, shrink, (width, height), None, flags, cv2.BORDER_REPLICATE)
    else:
        colour = np.rint(
            cv2.resize(ycc, (width // 2, height // down), interpolation=cv2.INTER_AREA)
        )
        full = cv2.resize(colour, (width, height), interpolation=rng.choice(_ENLARGERS[:3]))
    if rng.random() < 0.7:
        full = np.floor(full + 0.5)
    full[..., 0] = np.rint(ycc[..., 0])
    result = _mixed(full.astype(np.float32), np.linalg.inv(to_ycc))
    return toned(np.rint(result), rng) if is_photo_cd and rng.random() < 0.5 else result


def jpeg(samples: Floats, rng: np.random.Generator) -> Floats:
    """Decoded, and now and then cropped off its grid."""
    quality = 100 - int(60 * rng.random() ** 2)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, int(rng.choice(_SUBSAMPLINGS))]
    _, file = cv2.imencode(".jpg", rounded(samples)[..., ::-1], options)
    top, left = rng.integers(8, size=2) * (rng.random() < 0.2)
    decoded = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), np.float32)
    return filling(decoded[top:, left:], *samples.shape[:2])


def sharpened(samples: Floats, rng: np.random.Generator) -> Floats:
    """By a fixed kernel, or an unsharp mask: of brightness or each channel, over a threshold."""
    if rng.random() < 0.2:
        kernel = _KERNELS[rng.integers(len(_KERNELS))]
        return np.asarray(Image.fromarray(rounded(samples)).filter(kernel), np.float32)
    blurred = _blurred(samples, _between(0.5, 3, rng))
    if rng.random() < 0.2:
        blurred = np.asarray(Image.fromarray(rounded(samples)).filter(ImageFilter.SMOOTH), "f4")
    detail = samples - (np.rint(blurred) if rng.random() < 0.4 else blurred)
    if rng.random() < 0.25:
        detail = _mixed(detail, _saturation(0))
    threshold = rng.choice([0, 0, 0, 0, 0, 1, 2, 3, 3, 5])
    amount = _between(0.2, 2.5, rng) if rng.random() < 0.6 else int(rng.choice([1, 2, 2, 3, 4])) / 2
    return samples + amount * detail * (np.abs(detail) > threshold)


def saturated(samples: Floats, rng: np.random.Generator) -> Floats:
    gain = _between(1.05, 3, rng) if rng.random() < 0.75 else rng.uniform(0.2, 1)
    grey = _mixed(samples, _saturation(0))
    if rng.random() < 0.3:  # as in HSV or HSL
        planes = cv2.split(samples)
        high, low = np.max(planes, 0)[..., None], np.min(planes, 0)[..., None]
        grey = high if rng.random() < 0.5 else (high + low) / 2
    elif rng.random() < 0.5:
        grey = np.rint(grey)
    return grey + gain * (samples - grey)


def stretched(samples: Floats, rng: np.random.Generator) -> Floats:
    """More contrast, in all channels alike or each on its own, as auto-contrast gives."""
    gains = _between(1.02, 2.5, rng) ** rng.uniform(0.5, 1.3, rng.choice([1, 3]))
    pivots = samples[::8, ::8].mean() + rng.normal(0, 25, len(gains))
    return samples * gains.astype(np.float32) + (pivots * (1 - gains)).astype(np.float32)


def toned(samples: Floats, rng: np.random.Generator) -> Floats:
    """Another exposure, white balance, gamma and S-curve."""
    gains = rng.uniform(0.75, 1.25) * rng.uniform(0.92, 1.08, 3) ** rng.integers(2)
    levels = _mixed(samples, np.diag(gains / 255)).clip(0, 1) ** _between(0.6, 1.6, rng)
    return 255 * (levels + rng.uniform(-0.3, 0.7) * levels * (1 - levels) * (2 * levels - 1))


def tinted(samples: Floats, rng: np.random.Generator) -> Floats:
    """In one hue, as sepia is, or with its channels mixed."""
    if rng.random() < 0.5:
        return _mixed(samples, np.outer(rng.uniform(0.7, 1.2, 3), _LUMA))
    return _mixed(samples, np.eye(3) + rng.normal(0, 0.12, (3, 3)))


def denoised(samples: Floats, rng: np.random.Generator) -> Floats:
    way = rng.integers(3)
    if way == 0:
        return _blurred(samples, _between(0.4, 2.5, rng))
    if way == 1:
        return np.asarray(cv2.medianBlur(rounded(samples), int(rng.choice([3, 5]))), np.float32)
    return np.asarray(cv2.bilateralFilter(samples, 5, _between(5, 50, rng), 2))


def enlarged(samples: Floats, rng: np.random.Generator) -> Floats:
    scale = float(rng.choice([2, 2, 3, 4, *rng.uniform(1.05, 2.5, 4)]))
    height, width = samples.shape[:2]
    part = rounded(samples[: round(height / scale) + 1, : round(width / scale) + 1])
    return filling(resized(part, scale, rng), height, width).astype(np.float32)


def shrunk(samples: Floats, rng: np.random.Generator) -> Floats:
    smaller = resized(rounded(samples), float(rng.choice([0.5, *rng.uniform(0.4, 0.95, 2)])), rng)
    return filling(smaller, *samples.shape[:2]).astype(np.float32)


def grainy(samples: Floats, rng: np.random.Generator) -> Floats:
    """With white noise. Under about one level it would be the same thing as ±1 embedding."""
    shape = (*samples.shape[:2], rng.choice([1, 3, 3]))
    return samples + 0.9 * 40 ** (rng.random() ** 2) * rng.standard_normal(shape, np.float32)


def specked(samples: Floats, rng: np.random.Generator) -> Floats:
    """With dust, hot pixels, or salt and pepper."""
    shape = (*samples.shape[:2], rng.choice([1, 3]))
    is_hit = rng.random(shape, np.float32) < _between(0.0005, 0.08, rng)
    return samples + _between(10, 2000, rng) * rng.standard_normal(shape, np.float32) * is_hit


def lined(samples: Floats, rng: np.random.Generator) -> Floats:
    """From video or a screen: with interlaced fields, scan lines or stripes of colour."""
    result, way = samples.copy(), rng.integers(3)
    if way == 0:
        result[::2] = np.roll(samples[::2], rng.integers(1, 9), 1)
    elif way == 1:
        result[:: rng.integers(2, 5)] *= 1 - _between(0.01, 0.5, rng)
    else:
        turns = np.arange(samples.shape[1])[:, None] / rng.choice([3, *rng.uniform(2.5, 8, 2)])
        result *= 1 + _between(0.03, 0.5, rng) * np.cos(2 * np.pi * (turns + np.arange(3) / 3))
    return result


def dithered(samples: Floats, rng: np.random.Generator) -> Floats:
    """Rounded either way at random, as editors do from 16 bits."""
    shape = (*samples.shape[:2], rng.choice([1, 3]))
    return np.floor(_blurred(samples, rng.uniform(0.3, 1)) + rng.random(shape, np.float32))


def paletted(samples: Floats, rng: np.random.Generator) -> Floats:
    """In few colours, dithered or not, or with few bits."""
    pixels = rounded(samples)
    if rng.random() < 0.4:
        steps = 1 << rng.integers(1, 6) if rng.random() < 0.7 else np.array([8, 4, 8])
        top = 255 // steps
        if rng.random() < 0.3:
            y, x = np.indices(samples.shape[:2]) % 8
            pixels = rounded(samples + steps * np.asarray(BAYER)[y, x, None] - 0.5)
        return (pixels // steps * (steps if rng.random() < 0.5 else 255 / top)).astype(np.float32)
    image = Image.fromarray(pixels)
    reduced = image.quantize(min(256, int(_between(8, 600, rng))), Image.Quantize.FASTOCTREE)
    if rng.random() < 0.5:
        reduced = image.quantize(palette=reduced)  # only this form dithers
    return np.asarray(reduced.convert("RGB"), np.float32)


# In the order of a picture's life: each step and how often it is taken.
STEPS: tuple[tuple[Step, float], ...] = (
    (redrawn, 0.06),
    (generated, 0.05),
    (demosaiced, 0.09),
    (noisy, 0.1),
    (film, 0.06),
    (scanned, 0.025),
    (specked, 0.02),
    (lined, 0.02),
    (subsampled, 0.1),
    (jpeg, 0.25),
    (denoised, 0.04),
    (shrunk, 0.09),
    (enlarged, 0.05),
    (toned, 0.09),
    (stretched, 0.09),
    (saturated, 0.09),
    (tinted, 0.025),
    (sharpened, 0.17),
    (grainy, 0.045),
    (dithered, 0.015),
    (captioned, 0.02),
    (paletted, 0.03),
    (jpeg, 0.05),
)


def grey(pixels: Pixels) -> Pixels:
    """H×W×1."""
    return np.asarray(Image.fromarray(pixels).convert("L"))[..., None]


def aged(pixels: Pixels, rng: np.random.Generator, *, is_grey: bool = False) -> Pixels:
    """H×W×3 after a random few of the steps, or H×W×1 if it is to turn grey at some point."""
    steps = [step for step, chance in STEPS if rng.random() < chance]
    turn = int(rng.integers(len(steps) + 1)) if is_grey else len(steps)
    samples: Floats = pixels.astype(np.float32)
    for index, step in enumerate(steps):
        if index >= turn:
            samples = np.rint(_mixed(samples, _saturation(0)))
        samples = step(samples, rng).clip(0, 255)
        if rng.random() < 0.7:  # most edits start from a saved file, and some editors round down
            samples = np.rint(samples) if rng.random() < 0.7 else np.floor(samples + 0.001)
    return grey(rounded(samples)) if is_grey else rounded(samples)
