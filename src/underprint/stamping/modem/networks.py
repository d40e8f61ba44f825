"""Running one medium's trained modem on views of a scene."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.errors import InputError
from underprint.models import Card, Model, load_model
from underprint.stamping.geometry import Size, between, rectangle, scaling, sides
from underprint.stamping.method import MEDIA
from underprint.stamping.scene import Scene


@dataclass(frozen=True)
class View:
    """A grid laid over part of a scene, with about one sample a chip. Its sides are even."""

    to_scene: Floats
    size: Size

    @classmethod
    def over(cls, quad: Floats, chips: float) -> "View":
        """The grid that fills a quadrilateral, with this many samples on the short side."""
        width, height = np.round(sides(quad) * chips / sides(quad).min() / 2).astype(int) * 2
        return cls.fitted(quad, (int(width), int(height)))

    @classmethod
    def fitted(cls, quad: Floats, size: Size) -> "View":
        return cls(between(rectangle(*size), quad), size)

    def frame(self, scene: Scene) -> Floats:
        """What the networks see: (1, 3, 2·height, 2·width) in [0, 1]."""
        rgb = scene.render(self.to_scene @ scaling(0.5), (2 * self.size[0], 2 * self.size[1]))
        return np.multiply(rgb.transpose(2, 0, 1)[None], np.float32(1 / 255), order="C")


@dataclass(frozen=True)
class Networks:
    model: Model

    def modulate(self, scene: Scene, view: View, chips: Floats, detail: float) -> Floats:
        """The residual that carries these chips, of no set scale: (height, width, 3).

        It is drawn as if the picture's fine detail were multiplied by `detail`.
        """
        frame = view.frame(scene)
        if detail != 1:
            smooth = np.array([cv2.GaussianBlur(plane, (0, 0), 5) for plane in frame[0]])
            frame = smooth + detail * (frame - smooth)
        residual = self.model.run("modulator", frame=frame, chips=chips[None, None])
        return np.ascontiguousarray(residual[0].transpose(1, 2, 0))

    def demodulate(self, scene: Scene, view: View) -> Floats:
        """The field: the expected value of the chip at each sample, near 0 where unsure."""
        return self.model.run("demodulator", frame=view.frame(scene))[0, 0]


def load_networks(weights: Path | None) -> dict[str, Networks]:
    """Each medium's networks. A user's own model replaces the one for its medium."""
    names = {f"modem-{medium}": medium for medium in MEDIA}
    own = weights and Card.read(weights).name
    if own and own not in names:
        raise InputError(f"{weights} holds a model for {own!r}; give one trained for the modem")
    return {
        medium: Networks(load_model(name, weights if name == own else None))
        for name, medium in names.items()
    }
