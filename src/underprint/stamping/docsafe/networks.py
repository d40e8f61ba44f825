"""Running a trained DocSafe model on quadrilaterals of a scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from underprint.arrays import Bits, Floats, Pixels
from underprint.models import Model
from underprint.stamping.docsafe.grid import Grid
from underprint.stamping.geometry import between, rectangle, sides
from underprint.stamping.scene import Scene

# Each way in which a picture may lie, as the order of the quadrilateral's corners that sets it up.
TURNS = [np.roll(order, -turn) for order in ([0, 1, 2, 3], [0, 3, 2, 1]) for turn in range(4)]


def each_turn(cells: Floats) -> list[Floats]:
    """Cells (..., side, side) as they would be seen in each of `TURNS`."""
    return [np.rot90(grid, turn, (-2, -1)) for grid in (cells, cells.mT) for turn in range(4)]


class Networks:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.frame: int = model.card.traits["frame"]
        self.grid = Grid(model.card.name, model.card.traits["copies"])
        self.any_turn: bool = model.card.traits["any_turn"]

    def encode(self, scene: Scene, cells: Bits, mask: Pixels | None) -> Floats:
        """The RGB residual, of no set scale, for the whole scene: (frame, frame, 3)."""
        size = (self.frame, self.frame)
        open_area = np.ones(size) if mask is None else _shrunk(mask, self.frame) / 255
        residual = self.model.run(
            "encoder",
            picture=self._view(scene, scene.outline)[None],
            bits=cells[None, None],
            mask=open_area[None, None],
        )[0]
        # Training never saw what is drawn under a closed mask.
        return np.broadcast_to(residual * (open_area > 0), (3, *size)).transpose(1, 2, 0).copy()

    def decode(self, scene: Scene, quads: Sequence[Floats]) -> Floats:
        """Each cell's logit, for upright pictures in these quadrilaterals: (quads, side, side)."""
        views = np.stack([self._view(scene, quad) for quad in quads])
        return self.model.run("decoder", picture=views)[:, 0]

    def decode_turns(self, scene: Scene, quad: Floats) -> list[Floats]:
        """The same for one quadrilateral in each of `TURNS`."""
        if not self.any_turn:
            return list(self.decode(scene, [quad[turn] for turn in TURNS]))
        return each_turn(self.decode(scene, [quad])[0])

    def _view(self, scene: Scene, quad: Floats) -> Floats:
        """(3, frame, frame) in [0, 1]. An oblong is squeezed last, so that it cannot alias."""
        width, height = np.rint(sides(quad) / sides(quad).min() * self.frame).astype(int).tolist()
        view = scene.render(between(rectangle(width, height), quad), (width, height))
        return _shrunk(view, self.frame).transpose(2, 0, 1) / np.float32(255)


def _shrunk(pixels: Pixels, side: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA), np.uint8)
