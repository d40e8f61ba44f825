"""A picture as a reader sees it: a source of clean views at any scale, and of places to look."""

import copy
from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import Picture
from underprint.stamping.geometry import Size, project, rectangle, scaling, shift, sides, warp
from underprint.stamping.quads import Survey
from underprint.stamping.quads.geometry import overlap
from underprint.stamping.quads.screens import find_screens

MOST_QUADS, MOST_RIVALS, MOST_SCREENS = 7, 4, 4
_EDGE = cv2.BORDER_REPLICATE
_HALVING = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256  # Catmull–Rom


def appearance(picture: Picture) -> Pixels:
    """The picture in RGB as it shows on white, whatever lies under its transparent pixels."""
    if picture.alpha is None or picture.is_opaque:
        return picture.rgb
    alpha = cv2.merge([picture.alpha] * 3)
    return np.asarray(255 - cv2.multiply(255 - picture.rgb, alpha, scale=1 / 255), np.uint8)


class Scene:
    def __init__(self, rgb: Pixels) -> None:
        self.rgb = rgb
        self.outline = rectangle(rgb.shape[1], rgb.shape[0])
        self._pyramid = [rgb]

    @cached_property
    def quads(self) -> list[Floats]:
        """Where pictures may lie within this one, likeliest first."""
        return [quad.astype(float) + 0.5 for quad in self._survey.likeliest(MOST_QUADS)]

    @cached_property
    def rivals(self) -> list[Floats]:
        """The first few `quads`, which are about equally likely. The rest are seldom a picture."""
        return self.quads[: self._survey.count_rivals(MOST_RIVALS)]

    @cached_property
    def screens(self) -> list[Floats]:
        """Where a screen may stand in a room, if that is not among the likeliest `quads`."""
        found = (quad + 0.5 for quad in find_screens(self.rgb, MOST_SCREENS))
        known = [quad.astype(np.float32) for quad in self.quads[:2]]
        return [q.astype(float) for q in found if all(overlap(q, k) < 0.97 for k in known)]

    @property
    def is_page(self) -> bool:
        return self._survey.is_page

    def places(self) -> Iterator[Floats]:
        """Every picture on a page that may have many, some of them in more than one guess."""
        return (quad.astype(float) + 0.5 for quad in self._survey.every_picture())

    def with_quad(self, quad: Floats) -> "Scene":
        """The same scene, with this as its likeliest quadrilateral."""
        quads = [quad, *self.quads]
        scene = copy.copy(self)
        scene.quads = quads
        scene.rivals = [quad, *self.rivals]
        return scene

    def render(self, to_scene: Floats, size: Size) -> Pixels:
        """A view of `size` pixels, without aliasing: a halftone must not fold into the stamp."""
        step = float(np.min(sides(project(to_scene, rectangle(*size))) / size))
        if step < 1.3:
            return warp(self.rgb, to_scene, size, cv2.INTER_CUBIC, _EDGE)
        level = max(0, int(np.log2(step / 2)))
        # Pixel 0 of every level is centred on pixel 0 of the scene.
        to_level = shift(0.5, 0.5) @ scaling(0.5**level) @ shift(-0.5, -0.5) @ to_scene
        double = (2 * size[0], 2 * size[1])
        view = warp(self._level(level), to_level @ scaling(0.5), double, border=_EDGE)
        view = cv2.sepFilter2D(view, -1, _HALVING, _HALVING, anchor=(3, 3), borderType=_EDGE)
        return np.asarray(view[::2, ::2], np.uint8)

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self.rgb)

    def _level(self, level: int) -> Pixels:
        while len(self._pyramid) <= level:
            self._pyramid.append(np.asarray(cv2.pyrDown(self._pyramid[-1]), np.uint8))
        return self._pyramid[level]
