"""Rough rectangles around solid patches of ink."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.quads.ink import Ink

# (pyramid level, ink threshold, width of the strokes to erase, width of the gaps to bridge).
# A low threshold keeps a pale sky; a high one parts a picture from text or a shadow.
_CUTS = ((0, 24, 5, 0), (0, 100, 5, 0), (1, 8, 7, 0), (1, 40, 7, 0), (1, 50, 3, 9), (2, 75, 7, 0))
_LEAST_AREA = 500
_LEAST_SIDE = 12


@dataclass(frozen=True)
class Blob:
    ink: Ink
    outline: np.ndarray  # N×1×2
    promise: float


def _disc(width: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))


def _outlines(ink: Ink) -> Iterator[np.ndarray]:
    for level, threshold, stroke, gap in _CUTS:
        mask = cv2.threshold(ink.levels[level], threshold, 255, cv2.THRESH_BINARY)[1]
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _disc(stroke))
        if gap:
            mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(gap))
        for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            # Holes wind the other way.
            if -cv2.contourArea(outline, oriented=True) * 4**level > _LEAST_AREA:
                yield outline * 2**level


def find_blobs(inks: list[Ink]) -> list[Blob]:
    """Patches that may be a picture or a part of one, the most promising first."""
    blobs = []
    for ink in inks:
        height, width = ink.levels[0].shape
        for outline in _outlines(ink):
            centre, sides, _ = cv2.minAreaRect(outline)
            short, long = sorted(sides)
            if short < _LEAST_SIDE:
                continue
            fill = cv2.contourArea(outline) / (short * long)
            x, y, w, h = cv2.boundingRect(outline)
            cut_off = (x < 2) + (y < 2) + (x + w > width - 3) + (y + h > height - 3)
            shape = fill**2 * min(1, 2 * short / long) * min(short, 100) ** 0.7
            blobs.append(Blob(ink, outline, shape * 0.6**cut_off * ink.credence_at(*centre)))
    return sorted(blobs, key=lambda blob: -blob.promise)


def enclosing_rectangle(outline: np.ndarray) -> Floats:
    """Clockwise corners, square to the outline's straight stretches.

    The rectangle of least area would follow the skyline when a sky has melted into the paper.
    """
    points = cv2.approxPolyDP(outline, 1.5, True)[:, 0].astype(np.float32)
    steps = np.diff(points @ np.array([1, 1j]), append=complex(*points[0]))
    turns = np.exp(4j * np.angle(steps))  # the same for all four sides
    weights = np.abs(steps) ** 2
    agree = (turns[:, None] * turns.conj()).real > np.cos(4 * np.radians(5))
    best = (agree @ weights).argmax()
    angle = np.angle((agree[best] * weights) @ turns) / 4
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    along = points @ axes.T
    (left, top), (right, bottom) = along.min(axis=0) - 0.5, along.max(axis=0) + 0.5
    box = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return (box @ axes).astype(np.float32)
