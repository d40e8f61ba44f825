"""A simulated phone photo of a picture on a screen in a room. Lengths are the screen's pixels."""

from collections.abc import Sequence
from typing import Literal, get_args

import cv2
import numpy as np
from numpy.random import Generator

from underprint.arrays import Floats, Pixels
from underprint.channels import edits, layout
from underprint.channels.camera import capture
from underprint.channels.halftone import linear_light
from underprint.channels.layout import Photo
from underprint.channels.view import upright_view

# What lies between the picture and the room: nothing, a bezel, or black bars and then a bezel.
Surround = Literal["bare", "bezel", "bars"]
SURROUNDS: tuple[Surround, ...] = get_args(Surround)

_CELL = 24  # samples across one of the screen's pixels
_LEVELS = np.linspace(0, 1, 256)


def photograph_screen(
    pixels: Pixels,
    rng: Generator,
    *,
    surround: Surround | None = None,
    frame: tuple[int, int] = (1600, 1200),
    backgrounds: Sequence[Pixels] = (),
) -> Photo:
    """Show a picture on a screen, and take one hand-held photo of (width, height) from an angle.

    The surround is drawn at random unless given. `backgrounds` supply the room.
    """
    surround = surround or SURROUNDS[rng.integers(len(SURROUNDS))]
    span = rng.uniform(0.6, 0.85) * min(np.divide(frame, pixels.shape[1::-1]))
    zoom = 0.7 * 3 ** rng.random()  # the camera's pixels to one of the screen's
    picture = edits.resize(pixels, span / zoom)
    height, width = picture.shape[:2]
    bars = _bars(width, height) if surround == "bars" else (0, 0)
    corners = layout.box_corners((*bars, width, height))
    view = upright_view(corners, frame, zoom, rng)
    places = view.page_map()
    blur = rng.uniform(0.33, 0.5) / view.pixels_per_cm  # of the lens and a photosite's own area

    panel = cv2.LUT(np.pad(picture, (bars[1:] * 2, bars[:1] * 2, (0, 0))), _response(rng))
    panel = cv2.GaussianBlur(panel, (0, 0), blur)
    glow: np.ndarray = cv2.remap(
        panel, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    # Moiré is not drawn: it arises here and in the Bayer filter, where the grid is sampled.
    within = (places - np.floor(places)) * _CELL
    glow *= cv2.remap(_subpixels(blur), within, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    light = _room(frame, rng, backgrounds)
    glow += _glare(light, rng)
    # How far each of the frame's pixels lies outside the panel.
    half = np.array(panel.shape[1::-1], np.float32) / 2
    outside = np.maximum(*(np.abs(places[..., i] + 0.5 - half[i]) - half[i] for i in range(2)))
    if surround != "bare":
        plastic = rng.uniform(0.3, 0.6) if rng.random() < 0.2 else rng.uniform(0.005, 0.04)
        bezel = rng.uniform(0.015, 0.07) * min(panel.shape[:2])
        light = _over(light, np.full_like(light, plastic), (bezel - outside) * view.pixels_per_cm)
    light = _over(light, glow, -outside * view.pixels_per_cm)
    return Photo(capture(light, rng), view.to_frame(corners.astype(float)).astype(np.float32))


def _bars(width: int, height: int) -> tuple[int, int]:
    """The black at each side, and above and below, when a picture is fitted to 16:9."""
    return max(height * 16 // 9 - width, 0) // 2, max(width * 9 // 16 - height, 0) // 2


def _response(rng: Generator) -> Floats:
    """The light of each level, 1×256×3: a gamma near sRGB's, a white point and a leaky black."""
    curve = linear_light(_LEVELS) ** rng.uniform(0.88, 1.15)
    leak, coolness = rng.uniform(0.001, 0.008), rng.normal(0.04, 0.06)
    white = np.exp([-coolness, 0, coolness])
    return np.outer(leak + (1 - leak) * curve, white).astype(np.float32)[None]


def _subpixels(blur: float) -> Floats:
    """One pixel's red, green and blue stripes in their black matrix, blurred, each with mean 1."""
    cell = np.zeros((3, _CELL, _CELL))
    stripe = _CELL // 3
    for band in range(3):
        cell[band, 2:-2, band * stripe + 1 : (band + 1) * stripe - 1] = 1
    transfer = np.exp(-2 * (np.pi * blur * np.fft.fftfreq(_CELL, 1 / _CELL)) ** 2)
    soft = np.fft.ifft2(np.fft.fft2(cell) * np.outer(transfer, transfer)).real
    return cv2.merge(list((soft / soft.mean()).astype(np.float32))).astype(np.float32)


def _room(frame: tuple[int, int], rng: Generator, backgrounds: Sequence[Pixels]) -> Floats:
    """Linear light, from a fifth as bright as the screen to as bright."""
    scene = layout.other_picture(*frame, rng, backgrounds)
    response = linear_light(_LEVELS) * 0.2 ** (rng.random() ** 2)
    return np.asarray(cv2.LUT(scene, response.astype(np.float32)), np.float32)


def _glare(room: Floats, rng: Generator) -> Floats:
    """What the glass reflects: a haze of the room, and often a lamp or a window."""
    y, x = np.mgrid[-1:1:24j, -1:1:32j]
    (lamp_x, lamp_y), (wide, tall) = rng.uniform(-0.8, 0.8, 2), rng.uniform(0.12, 0.5, 2)
    lamp = np.exp(-(((x - lamp_x) / wide) ** 2) - ((y - lamp_y) / tall) ** 2)
    haze = cv2.GaussianBlur(cv2.flip(cv2.resize(room, (32, 24)), 1), (0, 0), 1.5)
    glare = rng.uniform(0, 0.03) * haze + 0.15 * rng.random() ** 3 * lamp[..., None]
    return np.asarray(cv2.resize(glare.astype(np.float32), room.shape[1::-1]), np.float32)


def _over(ground: Floats, surface: Floats, depth: Floats) -> Floats:
    """Lay a surface on the ground, with a smooth edge. `depth` is in pixels inside that edge."""
    cover = np.clip(depth + 0.5, 0, 1).astype(np.float32)
    return np.asarray(cv2.blendLinear(surface, ground, cover, 1 - cover), np.float32)
