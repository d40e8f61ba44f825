"""A stamp seen in one view of a scene."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, between, project, rectangle, shift, warp
from underprint.stamping.modem.alignment import Alignment, refine
from underprint.stamping.modem.evidence import pool_evidence
from underprint.stamping.modem.extent import find_corners
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.modem.tile import TILE
from underprint.stamping.scene import Scene

MOST_CHIPS = 512  # along a side of a closer look
SNAP = 1.7  # chips
PILOT_WEIGHT = 0.25  # against that of the edges
# The best of a view's many alignments reaches a lock of about 8 by chance, and 6 on a closer look.
LOCKED = 9.5
EDGE_LOCK = 6.0  # chance gives about 4


@dataclass(frozen=True)
class Sighting:
    scene: Scene
    networks: Networks
    view: View
    field: Floats
    alignment: Alignment
    snapped: bool = False
    """Whether the picture's edges bear the alignment out."""

    @property
    def lock(self) -> float:
        return self.alignment.lock

    @property
    def sureness(self) -> float:
        return self.lock / (EDGE_LOCK if self.snapped else LOCKED)

    @property
    def thorough(self) -> bool:
        return self.snapped

    @property
    def chips_to_scene(self) -> Floats:
        return self.view.to_scene @ np.linalg.inv(self.alignment.to_chips)

    @cached_property
    def chips(self) -> tuple[Floats, Size]:
        """The field on the stamp's own grid, and the chip at which that starts."""
        origin, size = self._bounds()
        to_field = np.linalg.inv(self.alignment.to_chips) @ shift(*origin)
        return warp(self.field, to_field, size, cv2.INTER_LANCZOS4), origin

    def evidence(self, key: bytes) -> Floats:
        """A soft value for each code bit, positive for a 0."""
        field, origin = self.chips
        return pool_evidence(field, key, origin)

    def corners(self, message: bytes, key: bytes) -> Floats:
        return find_corners(self, message, key)

    def look_closer(self, margin: int) -> "Sighting":
        """Demodulate again, squarely on the stamp's grid and `margin` chips further out."""
        origin, size = self._bounds(margin, MOST_CHIPS)
        view = View(self.chips_to_scene @ shift(*origin), size)
        field = self.networks.demodulate(self.scene, view)
        return Sighting(self.scene, self.networks, view, field, refine(field, shift(*origin)))

    def snap_to_edges(self) -> "Sighting | None":
        """Demodulate again on the grid that the view's own corners imply, if it is the picture.

        Visible edges fix the grid more finely than a faint pilot does.
        """
        corners = project(self.alignment.to_chips, rectangle(*self.view.size))
        origin = TILE * np.round(corners.min(0) / TILE)
        far = corners > corners.mean(0)
        extent = 2 * np.round((corners - origin).mean(0, where=far) / 2)  # a writer's are even
        exact = origin + far * extent
        # The pilot only guesses at the corners on a masked side.
        errors = abs(corners - exact).max(1)
        if not (np.median(errors) < SNAP and errors.max() < 2 * SNAP):
            return None
        blended = exact + PILOT_WEIGHT * np.clip(corners - exact, -1, 1)
        to_view = between(blended, rectangle(*self.view.size))
        view = View(self.view.to_scene @ to_view @ shift(*origin), (int(extent[0]), int(extent[1])))
        field = self.networks.demodulate(self.scene, view)
        alignment = Alignment(shift(*origin), self.lock)
        return Sighting(self.scene, self.networks, view, field, alignment, snapped=True)

    def _bounds(self, margin: int = 0, most: int | None = None) -> tuple[Size, Size]:
        """The first chip and the even size of a box around the view."""
        corners = project(self.alignment.to_chips, rectangle(*self.view.size))
        extent = np.minimum(np.ptp(corners, axis=0) + 2 * margin, most or 3 * max(self.view.size))
        size = 2 * np.ceil(extent / 2).astype(int)
        origin = np.round((corners.min(0) + corners.max(0) - size) / 2).astype(int)
        return (int(origin[0]), int(origin[1])), (int(size[0]), int(size[1]))
