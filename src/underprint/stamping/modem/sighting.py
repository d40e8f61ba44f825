"""A stamp seen in one view of a scene."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import (
    Size,
    between,
    box,
    project,
    rectangle,
    scaling,
    shift,
    sides,
    warp,
)
from underprint.stamping.method import Band
from underprint.stamping.modem.alignment import OVERSAMPLING, Alignment, evenness, refine
from underprint.stamping.modem.centring import centring
from underprint.stamping.modem.evidence import pool_evidence
from underprint.stamping.modem.extent import find_corners
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.modem.tile import PILOT_SHARE, TILE, pilot
from underprint.stamping.scene import Scene

MOST_CHIPS = 520  # along a side of a closer look
SNAP, EXACT = 1.7, 0.5  # chips
PILOT_WEIGHT = 0.25  # against that of the edges
# The best of a view's many alignments reaches a lock of about 8 by chance, and 6 on a closer look.
LOCKED = 10
EDGE_LOCK = 6.1  # chance gives about 4.5
FAINT = 7  # a lock under which a longer list is of no help
CERTAIN, EVEN = 12.5, 0.6  # a lock and an evenness that no clean picture reaches together
CLEARER = 1.3
CLEAREST_CHIP = 0.55  # a signal-to-noise ratio that no long message is written to need
UNEVEN = 0.42
LOUDER = 2  # the most by which the data can be clearer than the pilot suggests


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
        return self.snapped and FAINT < self.lock < CERTAIN

    @cached_property
    def evenness(self) -> float:
        return evenness(*self.chips)

    @property
    def is_certain(self) -> bool:
        return self.lock > CERTAIN and self.evenness > EVEN

    @property
    def band(self) -> Band:
        pixels = sides(project(self.view.to_scene, rectangle(*self.view.size))) / self.view.size
        return Band(self.networks.medium, float(pixels.mean()) / self.scale)

    @property
    def most_snr(self) -> float:
        by_pilot = LOUDER * self.lock**2 / PILOT_SHARE if self.lock > LOCKED else 0
        return min(by_pilot, CLEAREST_CHIP * self.field.size * self.scale**2)

    @property
    def scale(self) -> float:
        """Chips to a sample of the view."""
        chips = project(self.alignment.to_chips, rectangle(*self.view.size))
        return float((sides(chips) / self.view.size).mean())

    @property
    def spans_scene(self) -> bool:
        corners = project(np.linalg.inv(self.view.to_scene), self.scene.outline)
        return bool(np.all((corners > -2) & (corners < np.add(self.view.size, 2))))

    @property
    def rest(self) -> Floats:
        """The field without this stamp's pilot."""
        to_table = scaling(OVERSAMPLING) @ self.alignment.to_chips
        waves = warp(pilot(OVERSAMPLING), to_table, self.view.size, border=cv2.BORDER_WRAP)[..., 0]
        shown = waves * cv2.GaussianBlur(self.field * self.field, (0, 0), 2)
        return self.field - shown * np.sum(self.field * waves) / (np.sum(shown * waves) + 1e-9)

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

    def is_worth(self, lock: float) -> bool:
        """Whether it has this lock, and not from a few waves alone, as text or a weave does."""
        return self.lock > lock and self.evenness > UNEVEN

    def repeats(self, other: "Sighting") -> bool:
        """Whether this is the other's pilot again, and no clearer."""
        middle = project(self.view.to_scene, (rectangle(1, 1) + 1) * self.view.size / 3)
        ours, theirs = (project(np.linalg.inv(s.chips_to_scene), middle) for s in (self, other))
        is_same = np.all((ours - theirs + SNAP) % TILE < 2 * SNAP)
        return bool(is_same) and self.lock < CLEARER * other.lock

    def heard_by(self, networks: Networks) -> "Sighting":
        """The same view through another demodulator."""
        return replace(self, networks=networks, field=networks.demodulate(self.scene, self.view))

    def look_closer(self, margin: int) -> "Sighting":
        """Demodulate again, squarely on the stamp's grid and `margin` chips further out."""
        origin, size = self._bounds(margin, MOST_CHIPS)
        view = View(self.chips_to_scene @ shift(*origin), size)
        field = self.networks.demodulate(self.scene, view)
        return Sighting(self.scene, self.networks, view, field, refine(field, shift(*origin)))

    def centred(self) -> "Sighting":
        """After a closer look: demodulate again, with the samples moved on to the chips."""

        def moved(nudge: Floats) -> View:
            return View(self.view.to_scene @ nudge, self.view.size)

        middle = np.divide([self.view.size], 2)
        x, y = np.rint(project(self.alignment.to_chips, middle) - middle)[0].astype(int).tolist()
        nudge = centring(
            lambda step: self.networks.demodulate(self.scene, moved(step)), (x, y), self.view.size
        )
        field = self.networks.demodulate(self.scene, moved(nudge))
        alignment = Alignment(shift(x, y), refine(field, shift(x, y)).lock)
        return Sighting(self.scene, self.networks, moved(nudge), field, alignment)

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
        if errors.max() < EXACT and tuple(extent) == self.view.size:
            on_grid = Alignment(between(rectangle(*self.view.size), exact), self.lock)
            if abs(on_grid.to_chips[:2, :2] - np.eye(2)).max() < 1e-3:
                return replace(self, alignment=on_grid, snapped=True)
        # Paper curls, but a screen's edges are surer than a faint pilot.
        is_faint_grey = self.networks.medium == "screen" and self.lock < LOCKED
        blended = exact + PILOT_WEIGHT * (not is_faint_grey) * np.clip(corners - exact, -1, 1)
        to_view = between(blended, rectangle(*self.view.size))
        view = View(self.view.to_scene @ to_view @ shift(*origin), (int(extent[0]), int(extent[1])))
        field = self.networks.demodulate(self.scene, view)
        alignment = Alignment(shift(*origin), self.lock)
        return Sighting(self.scene, self.networks, view, field, alignment, snapped=True)

    def _bounds(self, margin: int = 0, most: int | None = None) -> tuple[Size, Size]:
        """The first chip and the even size of a box around the view, within the scene."""
        corners = project(self.alignment.to_chips, rectangle(*self.view.size))
        first, last = corners.min(0) - margin, corners.max(0) + margin
        if margin:
            reach = project(self.chips_to_scene, box(first, last))
            seen = np.clip([reach.min(0), reach.max(0)], 0, self.scene.outline[2])
            limits = project(np.linalg.inv(self.chips_to_scene), box(*seen))
            first = np.minimum(np.maximum(first, limits.min(0)), corners.min(0))
            last = np.maximum(np.minimum(last, limits.max(0)), corners.max(0))
        extent = np.minimum(last - first, most or 3 * max(self.view.size))
        size = 2 * np.ceil(extent / 2 - 0.01).astype(int)
        origin = np.round((first + last - size) / 2).astype(int)
        return (int(origin[0]), int(origin[1])), (int(size[0]), int(size[1]))
