"""Searching a scene for a stamp, as a cascade: each step is taken only if a cheaper one allows it.

One search serves every format, since all have the same pilot.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import shift, sides
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.modem.alignment import align_to_edges, alignments
from underprint.stamping.modem.networks import Networks, View, format_1_networks
from underprint.stamping.modem.sighting import EDGE_LOCK, LOCKED, Sighting
from underprint.stamping.modem.views import Look, all_looks, first_looks, looks_at
from underprint.stamping.scene import Scene

WINDOW, FIRST_WINDOW = 27_000, 100_000  # samples: a look sees only the middle of a larger view
# Over all looks at parts of the scene. A page or a room, being mostly not the picture, gets more.
MOST_SAMPLES, MOST_IF_FRAMED = 45_000, 230_000
OVERHEAD = 2_000  # what any look costs, in samples
MARGIN = 14  # chips around a closer look
CENTRINGS, WORTH_CENTRING = 2, 8.5  # a count, and a lock
CLEAR = 35  # a lock so strong that only the key can be wrong
# Nine clean views in ten stay under a lock of 8.3. A grey layer's pilot is louder than its data,
# so one that can be read does better than that.
PROMISING = {"print": 8.3, "screen": 8.6}
UPRIGHT = 1.0  # less for an upright guess
SURELY_EVEN, RIVAL = 0.65, 0.8  # under this evenness, shifts with this share of the lock are tried
WORTH_DECODING = 7.2  # a closer look's lock; chance gives about 6


def sightings(scene: Scene, networks: Mapping[str, Networks]) -> Iterator[Sighting]:
    return Search(scene, networks).through(all_looks(scene))


def sightings_at(
    scene: Scene, quad: Floats, networks: Mapping[str, Networks]
) -> Iterator[Sighting]:
    is_whole = np.array_equal(quad, scene.outline)
    return Search(scene, networks).through(first_looks(scene) if is_whole else looks_at(quad))


class Search:
    """It goes on only while nothing that it has yielded has given a message."""

    def __init__(self, scene: Scene, networks: Mapping[str, Networks]) -> None:
        self._scene, self._networks = scene, networks
        self._spent = [0, 0]  # on the quadrilaterals, and on the screens
        self._foreign: list[Sighting] = []  # clear stamps that this key does not open

    def through(self, looks: Iterable[Look]) -> Iterator[Sighting]:
        for number, (medium, quad, chips, is_offset, is_new) in enumerate(looks):
            if sides(quad).min() < max(0.6 * chips, sides(quad).max() / (2 * LONGEST_SHAPE)):
                continue
            whole = View.over(quad, chips)
            view = whole.middle(WINDOW if number else FIRST_WINDOW)
            if quad is not self._scene.outline and not self._affords(view, quad):
                continue
            if is_offset:
                view = View(view.to_scene @ shift(0.5, 0.5), view.size)
            newest, older = self._networks[medium], format_1_networks(medium)
            # Each is half deaf to the other's grey stamps, and quite deaf to its colour ones.
            is_grey = medium == "screen"
            yield from self._in_view(view, view is whole, newest, older if is_grey else None)
            if not is_new:
                yield from self._in_view(view, view is whole, older, None)

    def _affords(self, view: View, quad: Floats) -> bool:
        is_screen = not any(quad is each for each in self._scene.quads) and any(
            quad is screen for screen in self._scene.screens
        )
        spent = self._spent[is_screen] + math.prod(view.size) + OVERHEAD
        if spent > (MOST_IF_FRAMED if is_screen or self._scene.is_page else MOST_SAMPLES):
            return False
        self._spent[is_screen] = spent
        return True

    def _in_view(
        self, view: View, has_edges: bool, networks: Networks, fallback: Networks | None
    ) -> Iterator[Sighting]:
        field = networks.demodulate(self._scene, view)
        for _ in range(2):
            found = []
            for sighting in self._in_field(view, field, has_edges, networks):
                found.append(sighting)
                yield sighting
            if not found or not (surest := max(found, key=lambda each: each.lock)).is_certain:
                return
            if fallback:
                yield surest.heard_by(fallback)
            # It may be shouting over another stamp.
            self._foreign.append(surest)
            view, field, has_edges = surest.view, surest.rest, False

    def _in_field(
        self, view: View, field: Floats, has_edges: bool, networks: Networks
    ) -> Iterator[Sighting]:
        """Every lock on a pilot, each followed by closer looks while the lock holds."""
        snapped = None
        if has_edges:
            edgewise = Sighting(self._scene, networks, view, field, align_to_edges(field))
            if self._is_new(edgewise, EDGE_LOCK) and (snapped := edgewise.snap_to_edges()):
                yield snapped
        guesses = alignments(field)
        if (alignment := next(guesses, None)) is None:
            return
        sighting = Sighting(self._scene, networks, view, field, alignment)
        if not self._is_new(sighting, PROMISING[networks.medium] - UPRIGHT * alignment.is_upright):
            return
        if sighting.lock > LOCKED and not snapped:
            yield sighting
        if sighting.lock > LOCKED and sighting.evenness < SURELY_EVEN:
            rivals = (replace(sighting, alignment=guess) for guess in guesses)
            yield from (rival for rival in rivals if rival.is_worth(RIVAL * sighting.lock))
        if has_edges and not snapped and (snapped := sighting.snap_to_edges()):
            yield snapped
        if (sighting := sighting.look_closer(0)).is_worth(WORTH_DECODING):
            yield from self._closer(sighting, is_window=not has_edges)

    def _closer(self, sighting: Sighting, is_window: bool) -> Iterator[Sighting]:
        """This closer look, then wider ones, then better centred ones."""
        yield sighting
        for margin in (MARGIN, max(sighting.view.size)) if is_window else (MARGIN,):
            if sighting.spans_scene and sighting.lock > LOCKED:
                break
            if not (wider := sighting.look_closer(margin)).is_worth(WORTH_DECODING):
                break
            yield (sighting := wider)
            if sighting.lock < LOCKED:
                break
        for _ in range(CENTRINGS if sighting.networks is self._networks["screen"] else 0):
            if WORTH_CENTRING < sighting.lock < CLEAR:
                yield (sighting := sighting.centred())

    def _is_new(self, sighting: Sighting, lock: float) -> bool:
        return sighting.is_worth(lock) and not any(map(sighting.repeats, self._foreign))
