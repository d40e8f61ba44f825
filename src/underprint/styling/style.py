"""A painting as a style."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from underprint.errors import InputError
from underprint.models import Model, load_model
from underprint.pictures import Picture
from underprint.pictures.srgb import in_srgb

MIN_PAINTING_SIDE = 16


@dataclass(frozen=True)
class Style:
    painting: Picture
    strength: float = 1.0
    """From 0, the picture as it is, to 1."""

    def __post_init__(self) -> None:
        if not isinstance(self.strength, Real) or not 0 <= self.strength <= 1:
            raise InputError(
                f"the strength is {self.strength!r}; give a number from 0 to 1", about="strength"
            )
        if min(self.painting.colour.shape[:2]) < MIN_PAINTING_SIDE:
            raise InputError(
                f"the painting has a side of under {MIN_PAINTING_SIDE} pixels; use a larger one",
                about="style",
            )
        colour, alpha = self.painting.colour, self.painting.alpha
        seen = colour.reshape(-1, colour.shape[2]) if alpha is None else colour[alpha > 0]
        if (seen == seen[:1]).all():
            raise InputError(
                "the painting is all one colour, or transparent; use another", about="style"
            )

    @staticmethod
    def outline(picture: Picture) -> Picture:
        """A black stand-in for the painted picture, to check a file format before the work."""
        return Picture(np.broadcast_to(np.uint8(0), (*picture.colour.shape[:2], 3)), picture.alpha)

    def paint(self, picture: Picture, model: Model | None = None) -> Picture:
        """The picture repainted, in sRGB and without grain. Its alpha and credits stay."""
        from underprint.styling.painter import repaint  # OpenCV is slow to import

        picture, notes = in_srgb(picture, "the picture")
        painting, painting_notes = in_srgb(self.painting, "the painting")
        notes += [f"the painting: {note}" for note in painting.notes] + painting_notes
        colour = repaint(model or load_model("stylizer"), picture, painting, float(self.strength))
        return picture.with_colour(colour, notes=notes)
