"""Running one medium's trained modem on views of a scene."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.errors import InputError
from underprint.models import SHIPPED, Card, Model, load_model
from underprint.stamping.geometry import Size, between, rectangle, scaling, shift, sides
from underprint.stamping.method import MEDIA
from underprint.stamping.scene import Scene

WORTH_SHARING = 30_000  # samples; on a smaller view, more cores cost more time than they save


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

    def middle(self, samples: int) -> "View":
        """This view, or as square a part of it as has at most so many samples."""
        if math.prod(self.size) <= samples:
            return self
        short = min(*self.size, math.isqrt(samples))
        kept = [short, samples // short][:: 1 if self.size[0] <= self.size[1] else -1]
        width, height = (side // 2 * 2 for side in kept)
        corner = (self.size[0] - width) // 2, (self.size[1] - height) // 2
        return View(self.to_scene @ shift(*corner), (width, height))

    def frame(self, scene: Scene) -> Floats:
        """What the networks see: (1, 3, 2·height, 2·width) in [0, 1]."""
        rgb = scene.render(self.to_scene @ scaling(0.5), (2 * self.size[0], 2 * self.size[1]))
        return np.multiply(rgb.transpose(2, 0, 1)[None], np.float32(1 / 255), order="C")


@dataclass(frozen=True)
class Networks:
    medium: str
    model: Model

    def modulate(
        self, modulator: str, frame: Floats, chips: Floats, masking: Floats, size: Size
    ) -> Floats:
        """The residual that carries these chips, of no set scale, for a picture of this size."""
        if "scales" not in self.model.card.recipe["settings"]:
            raise InputError(
                "this model is from Underprint 1.0, and only reads; train it again", about="weights"
            )
        by_chip = cv2.resize(masking, chips.shape[::-1], interpolation=cv2.INTER_AREA)[None, None]
        mark = self.model.run(modulator, frame=frame, chips=chips[None, None], masking=by_chip)[0]
        mark = cv2.resize(cv2.merge(list(mark)), size, interpolation=cv2.INTER_LANCZOS4)
        return np.asarray(np.atleast_3d(mark) * cv2.resize(masking, size)[..., None])

    def demodulate(self, scene: Scene, view: View) -> Floats:
        """The field: the expected value of the chip at each sample, near 0 where unsure."""
        run = self.model.run if math.prod(view.size) > WORTH_SHARING else self.model.run_on_one_core
        return run("demodulator", frame=view.frame(scene))[0, 0]


def load_networks(weights: Path | None) -> dict[str, Networks]:
    """Each medium's networks. A user's own model replaces the one for its medium."""
    names = {f"modem-{medium}": medium for medium in MEDIA}
    own = weights and Card.read(weights).name
    if own and own not in names:
        raise InputError(f"{weights} holds a model for {own!r}; give one trained for stamps")
    return {
        medium: Networks(medium, load_model(name, weights if name == own else None))
        for name, medium in names.items()
    }


@cache
def format_1_networks(medium: str) -> Networks:
    """They only demodulate."""
    return Networks(medium, load_model(f"modem-{medium}", SHIPPED / f"modem-{medium}-1"))
