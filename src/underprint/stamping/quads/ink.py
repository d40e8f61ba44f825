"""Maps of how far each pixel stands out from the ground (paper or a window) around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels

_COARSE = 4  # the ground is estimated on every fourth pixel
_BARE = 10  # the most ink that noise leaves on bare ground


@dataclass(frozen=True)
class Ink:
    """One guess at the ground, and what lies on it."""

    levels: tuple[np.ndarray, ...]  # a pyramid of uint8 maps: 0 on the ground, 255 on black
    credence: Floats  # coarse, 0 to 1: whether the ground here looks like a page

    @property
    def bare_share(self) -> float:
        """How much of the frame is bare ground that looks like a page."""
        level = self.levels[1]
        return float(np.mean((level < _BARE) * cv2.resize(self.credence, level.shape[::-1])))

    def credence_at(self, x: float, y: float) -> float:
        height, width = self.credence.shape
        row, column = min(max(y / _COARSE, 0), height - 1), min(max(x / _COARSE, 0), width - 1)
        return float(self.credence[int(row), int(column)])


def strongest_band(colour: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(colour)
    return cv2.max(cv2.max(red, green), blue)


def _pyramid(ink: np.ndarray) -> tuple[np.ndarray, ...]:
    levels = [ink]
    while min(levels[-1].shape) > 128 or len(levels) < 3:
        levels.append(cv2.pyrDown(levels[-1]))
    return tuple(levels)


def _on_paper(rgb: np.ndarray, coarse: np.ndarray, reach: float) -> Ink:
    """Ink only darkens, so closing over dark things narrower than `reach` leaves the lit paper.

    Unlike a blur, a closing follows ramps of light, the edges of shadows and the page's own edge.
    """
    side = int(reach * min(coarse.shape[:2])) | 1
    paper = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    ground = cv2.resize(paper, rgb.shape[1::-1])
    ink = strongest_band(cv2.divide(cv2.subtract(ground, rgb), ground, scale=255))
    # A closing rides on the peaks of the noise, so bare paper comes out a little above zero.
    floor = np.bincount(ink[::_COARSE, ::_COARSE].ravel(), minlength=16)[1:16].argmax()
    light = cv2.cvtColor(paper, cv2.COLOR_RGB2GRAY).astype(np.float32)
    credence = np.clip(1.4 * light / max(light.max(), 1), 0, 1) ** 2
    return Ink(_pyramid(cv2.subtract(ink, np.full_like(ink, floor))), credence)


def _on_colour(rgb: np.ndarray, colour: np.ndarray, credence: float) -> Ink:
    distance = np.clip(2 * np.abs(np.arange(256)[:, None, None] - colour), 0, 255)
    ink = strongest_band(cv2.LUT(rgb, distance.astype(np.uint8)))
    return Ink(_pyramid(ink), np.full((1, 1), credence, np.float32))


def _flat_colours(rgb: np.ndarray) -> list[np.ndarray]:
    """A screen's grounds are of one colour, dark or light, and so stand out in a histogram."""
    sample = rgb[::7, ::7].reshape(-1, 3)
    codes = sample.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    colours: list[np.ndarray] = []
    for index in np.argsort(-counts)[:3]:
        colour = sample[first[index]].astype(float)
        if counts[index] > 0.06 * len(sample) and all(abs(colour - c).max() > 3 for c in colours):
            colours.append(colour)
    return colours


def ink_maps(rgb: Pixels) -> list[Ink]:
    """The frame's ink under each likely ground."""
    height, width = rgb.shape[:2]
    half = cv2.resize(rgb, (width // 2, height // 2), interpolation=cv2.INTER_LINEAR)
    # The median drops the bright halos that sharpening leaves around print.
    coarse = cv2.resize(cv2.medianBlur(half, 5), (width // _COARSE, height // _COARSE))
    flat = _flat_colours(rgb)
    inks = [_on_colour(rgb, colour, 1) for colour in flat]
    # The sharp map keeps narrow gaps open; the smooth one joins halftone dots and line art.
    inks += [_on_paper(rgb, coarse, 1.0), _on_paper(cv2.blur(rgb, (3, 3)), coarse, 0.3)]
    # A dark page, or a dark screen that is no longer flat. It may just be a desk, so trust it less.
    usual = np.median(coarse[::4, ::4], axis=(0, 1))
    if usual.mean() < 110 and all(abs(usual - colour).max() > 3 for colour in flat):
        inks.append(_on_colour(rgb, usual, 0.7))
    return inks
