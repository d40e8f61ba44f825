"""A simulated phone photo: light, lens, sensor and the phone's own processing."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from underprint.arrays import Floats, Pixels
from underprint.channels import edits
from underprint.channels.halftone import Printer, linear_light, smooth_noise
from underprint.channels.layout import Photo
from underprint.channels.printing import TEXT_DOTS_PER_CM, Patch, Print, print_picture
from underprint.channels.view import View, random_view

_PIXEL_BLUR = 0.5  # pixels: diffraction and the pixel's own area, which act before sampling
_WHITE = 4095  # a 12-bit sensor


def _overprint(scene: np.ndarray, patch: Patch, places: Floats, view: View) -> None:
    """Multiply the scene by a patch's reflectance."""
    step = 8
    extent = np.array(patch.reflectance.shape[1::-1]) / patch.dots_per_cm
    near = np.abs(places[::step, ::step] - patch.origin - extent / 2) < extent / 2 + 0.15
    x, y, w, h = (step * side for side in cv2.boundingRect(near.all(axis=2).astype(np.uint8)))
    if w:
        sigma = _PIXEL_BLUR * patch.dots_per_cm / view.pixels_per_cm
        dots = (places[y : y + h, x : x + w] - patch.origin.astype(np.float32)) * patch.dots_per_cm
        soft = cv2.GaussianBlur(patch.reflectance, (0, 0), sigma)
        seen = cv2.remap(soft, dots - 0.5, None, cv2.INTER_LINEAR, borderValue=(1, 1, 1))
        scene[y : y + h, x : x + w] *= seen


def _reflectance(sheet: Print, view: View) -> np.ndarray:
    """The page and the desk as the frame's pixels sample them."""
    places = view.page_map()
    dots = places * TEXT_DOTS_PER_CM - 0.5
    text = cv2.remap(sheet.text, dots, None, cv2.INTER_LINEAR)
    bare = cv2.remap(sheet.fibres, dots, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    bare = bare * cv2.LUT(text, np.linspace(1, 0.04, 256, dtype=np.float32))
    scene = cv2.merge([bare * np.float32(band) for band in sheet.paper])
    for patch in sheet.patches:
        _overprint(scene, patch, places, view)
    on_page = cv2.inRange(dots, np.zeros(2), np.array(sheet.text.shape[::-1], float))
    if not on_page.all():
        spots = places * (len(sheet.desk) / 20)  # the desk's picture is 20 cm wide
        desk = cv2.remap(sheet.desk, spots, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        cv2.copyTo(desk, cv2.bitwise_not(on_page), scene)
    return scene


def _lighting(frame: tuple[int, int], rng: Generator, shadows: float) -> np.ndarray:
    """Exposure over the frame, H×W×3: falloff, a colour cast and sometimes the phone's shadow."""
    y, x = np.mgrid[-1:1:96j, -1:1:128j]
    light = np.exp(rng.normal(0, 0.1) * x + rng.normal(0, 0.1) * y)
    light *= 1 - rng.uniform(0, 0.12) * (x**2 + y**2)
    light *= 1 + rng.uniform(0, 0.04) * smooth_noise(x.shape, 40, rng)
    if rng.random() < shadows:
        angle = rng.uniform(0, 2 * np.pi)
        across = np.cos(angle) * x + np.sin(angle) * y - rng.uniform(-0.3, 0.8)
        light *= 1 - rng.uniform(0.1, 0.25) * (1 + np.tanh(across / rng.uniform(0.04, 0.3)))
    light *= rng.uniform(0.55, 1.15) / np.quantile(light, 0.9)
    warmth = rng.normal(0.03, 0.08) + rng.normal(0, 0.02) * x
    cast = np.exp(np.stack([warmth, np.full_like(x, rng.normal(0, 0.02)), -warmth], -1))
    return cv2.resize((light[..., None] * cast).astype(np.float32), frame)


def _lens_blur(rng: Generator) -> Floats:
    """A kernel of defocus and a short, straight shake."""
    y, x = np.mgrid[-5:6, -5:6]
    sigma = 0.4 + 1.2 * rng.random() ** 1.5
    path = np.linspace(-0.5, 0.5, 7)[:, None] * np.clip(rng.normal(0, 1.2, 2), -3, 3)
    kernel = sum(np.exp(-((x - dx) ** 2 + (y - dy) ** 2) / (2 * sigma**2)) for dx, dy in path)
    return np.asarray(kernel / np.sum(kernel), np.float32)


def _sense(light: np.ndarray, rng: Generator) -> np.ndarray:
    """Sample through a Bayer filter with shot and read noise, then demosaic."""
    raw = light[..., 1].copy()
    raw[::2, ::2], raw[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    electrons = 600 * 10 ** rng.random()  # at white
    deviation = np.sqrt(np.abs(raw) / np.float32(electrons) + np.float32((2.5 / electrons) ** 2))
    raw += deviation * rng.standard_normal(raw.shape, np.float32)
    counts = np.clip(raw * _WHITE + 0.5, 0, _WHITE).astype(np.uint16)
    return cv2.cvtColor(counts, cv2.COLOR_BayerRGGB2RGB_EA)


def _develop(counts: np.ndarray, rng: Generator) -> Pixels:
    """The phone's processing: tone curve, chroma denoising, sharpening and JPEG."""
    levels = np.linspace(0, 1, 256)
    tone = np.interp(np.linspace(0, 1, _WHITE + 1), linear_light(levels), levels)
    tone += rng.uniform(0, 0.5) * (tone**2 * (3 - 2 * tone) - tone)
    curve = np.rint(255 * np.pad(tone, (0, 2**16 - len(tone)), "edge")).astype(np.uint8)
    luma, *chroma = cv2.split(cv2.cvtColor(curve.take(counts), cv2.COLOR_RGB2YCrCb))
    smoothing, vividness = rng.uniform(0.8, 2), rng.uniform(0.85, 1.25)
    chroma = [cv2.GaussianBlur(plane, (0, 0), smoothing) for plane in chroma]
    chroma = [cv2.addWeighted(c, vividness, c, 0, 128 * (1 - vividness)) for c in chroma]
    luma = edits.sharpen(np.asarray(luma, np.uint8), rng.uniform(0.2, 1.2), rng.uniform(0.8, 2))
    rgb = cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2RGB)
    return edits.jpeg(np.asarray(rgb, np.uint8), int(rng.integers(75, 97)))


def capture(light: np.ndarray, rng: Generator, *, shadows: float = 0) -> Pixels:
    """The photo of H×W×3 linear light, which is overwritten. `shadows` is the chance of one."""
    light += np.float32(rng.uniform(0, 0.025))  # flare in the lens, sheen on the surface
    light *= _lighting((light.shape[1], light.shape[0]), rng, shadows)
    return _develop(_sense(cv2.filter2D(light, -1, _lens_blur(rng)), rng), rng)


def photograph(
    sheet: Print,
    rng: Generator,
    *,
    frame: tuple[int, int] | None = None,
    pixels_per_cm: float | None = None,
) -> Photo:
    """Take one hand-held frame of (width, height) with the whole picture in it.

    The camera sees 120 to 300 pixels per centimetre unless told otherwise, or fewer if the picture
    would not fit. The frame is 1280×960 by default, and grows to hold a large print.
    """
    view = random_view(sheet.corners, frame, pixels_per_cm or rng.uniform(120, 300), rng)
    pixels = capture(_reflectance(sheet, view), rng, shadows=0.3)
    return Photo(pixels, view.to_frame(sheet.corners).astype(np.float32))


def photograph_print(
    pixels: Pixels,
    size_cm: float,
    printer: Printer,
    rng: Generator,
    *,
    frame: tuple[int, int] | None = None,
    backgrounds: Sequence[Pixels] = (),
) -> Photo:
    """Print a picture with a short side of `size_cm` and take one photo of the page."""
    sheet = print_picture(pixels, size_cm, printer, rng, backgrounds=backgrounds)
    return photograph(sheet, rng, frame=frame)
