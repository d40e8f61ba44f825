"""Looking for a DocSafe stamp: in the likeliest quadrilaterals, and then near them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.docsafe.grid import Grid
from underprint.stamping.docsafe.margins import find_margins
from underprint.stamping.docsafe.networks import TURNS, Networks
from underprint.stamping.geometry import between, project, rectangle, sides
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.method import Band
from underprint.stamping.scene import Scene

SMALLEST_SIDE = 40  # pixels
MOST_REDRAWN = 4  # the outline, and the likeliest quadrilaterals
# In deviations of chance. A stamp that only just decodes has a lock of about 6.
WORTH_DECODING, LOCKED, ALIGNED = 2.5, 4.0, 20.0
NUDGES = (0.012, 0.008, 0.005)  # of a side


@dataclass(frozen=True)
class Sighting:
    grid: Grid
    quad: Floats
    """From the picture's own top left."""
    cells: Floats

    @cached_property
    def lock(self) -> float:
        return float(self.grid.lock(self.cells))

    @property
    def sureness(self) -> float:
        return self.lock / LOCKED

    @property
    def thorough(self) -> bool:
        return self.lock > LOCKED

    @property
    def is_certain(self) -> bool:
        return self.lock > 2 * LOCKED

    @property
    def band(self) -> Band:
        return Band(self.grid.name, float(sides(self.quad).mean()) / len(self.cells))

    @property
    def most_snr(self) -> float:
        return math.inf

    def evidence(self, key: bytes) -> Floats:
        return self.grid.pool_evidence(self.cells, key)

    def corners(self, message: bytes, key: bytes) -> Floats:
        return self.quad


def sightings(scene: Scene, networks: Networks) -> Iterator[Sighting]:
    """The whole scene, then each picture in it, then a closer fit of the one that came nearest."""
    seen = []
    for sighting in _everywhere(scene, networks):
        seen.append(sighting)
        yield sighting
    if seen:
        yield from _closer(scene, max(seen, key=lambda sighting: sighting.lock), networks)


def sightings_at(scene: Scene, quad: Floats, networks: Networks) -> Iterator[Sighting]:
    for sighting in _likely(_turns(scene, quad, networks)):
        yield sighting
        yield from _closer(scene, sighting, networks)


def _everywhere(scene: Scene, networks: Networks) -> Iterator[Sighting]:
    def places() -> Iterator[Floats]:
        yield scene.outline
        yield from scene.quads  # found only if the outline fails

    seen: list[Sighting] = []
    for quad in places():
        turns = _turns(scene, quad, networks)
        seen += turns[:1]
        yield from _likely(turns)
    for near in seen[: MOST_REDRAWN if scene.is_page else 1] if networks.any_turn else ():
        if (better := find_margins(near.quad, near.cells, near.grid)) is not None:
            yield from _likely(_turns(scene, better, networks))


def _turns(scene: Scene, quad: Floats, networks: Networks) -> list[Sighting]:
    if sides(quad).min() < max(SMALLEST_SIDE, sides(quad).max() / (2 * LONGEST_SHAPE)):
        return []
    turns = zip(TURNS, networks.decode_turns(scene, quad), strict=True)
    return [Sighting(networks.grid, quad[turn], cells) for turn, cells in turns]


def _likely(turns: list[Sighting]) -> list[Sighting]:
    """The ways up in which the copies agree; all of them for a model that has no copies."""
    return [s for s in turns if s.lock > WORTH_DECODING or s.grid.copies == 1]


def _closer(scene: Scene, best: Sighting, networks: Networks) -> Iterator[Sighting]:
    """Nudge each corner along each side in turn, and keep whatever raises the lock."""
    if not LOCKED < best.lock < ALIGNED:
        return
    unit = rectangle(1, 1)
    for nudge in NUDGES:
        before = best
        for move in nudge * np.eye(8).reshape(8, 4, 2):
            quads = [project(between(unit, best.quad), unit + way * move) for way in (1, -1)]
            for quad, cells in zip(quads, networks.decode(scene, quads), strict=True):
                if (nudged := Sighting(networks.grid, quad, cells)).lock > best.lock:
                    best = nudged
        if best is not before:
            yield best
