"""Searching a scene for a stamp, as a cascade: each step is taken only if a cheaper one allows it.

One search serves every format, since all have the same pilot.
"""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import sides
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.modem.alignment import align, align_to_edges
from underprint.stamping.modem.networks import Networks, View, format_1_networks
from underprint.stamping.modem.sighting import EDGE_LOCK, FAINT, LOCKED, Sighting
from underprint.stamping.modem.views import Look, all_looks, first_looks, looks_at
from underprint.stamping.scene import Scene

WINDOW, FIRST_WINDOW = 27_000, 100_000  # samples: a look sees only the middle of a larger view
# Over all looks at parts of the scene. A page or a room, being mostly not the picture, gets more.
MOST_SAMPLES, MOST_ON_A_PAGE = 60_000, 220_000
MARGINS = (0, 14)  # chips around each closer look
# Nine clean views in ten stay under a lock of 8.3. A grey layer's pilot is louder than its data,
# so one that can be read does better than that.
PROMISING = {"print": 8.3, "screen": 8.8}
UPRIGHT = 1.0  # less for an upright guess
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
        self._spent = 0
        self._foreign: list[Sighting] = []  # clear stamps that this key does not open

    def through(self, looks: Iterable[Look]) -> Iterator[Sighting]:
        for number, (medium, quad, chips) in enumerate(looks):
            if sides(quad).min() < max(0.6 * chips, sides(quad).max() / (2 * LONGEST_SHAPE)):
                continue
            whole = View.over(quad, chips)
            view = whole.middle(WINDOW if number else FIRST_WINDOW)
            if quad is not self._scene.outline and not self._affords(view, quad):
                continue
            newest, older = self._networks[medium], format_1_networks(medium)
            if medium == "print":  # the two formats use different colours
                for networks in (newest, older):
                    yield from self._in_view(view, view is whole, networks, [networks])
            else:  # format 1's hears both pilots, in half the time and at more scales
                listener = older if number and newest.is_shipped else newest
                yield from self._in_view(view, view is whole, listener, [newest, older])

    def _affords(self, view: View, quad: Floats) -> bool:
        is_framed = self._scene.is_page or any(quad is screen for screen in self._scene.screens)
        spent = self._spent + math.prod(view.size)
        if spent > (MOST_ON_A_PAGE if is_framed else MOST_SAMPLES):
            return False
        self._spent = spent
        return True

    def _in_view(
        self, view: View, has_edges: bool, listener: Networks, readers: list[Networks]
    ) -> Iterator[Sighting]:
        field = listener.demodulate(self._scene, view)
        for _ in range(2):
            found = []
            for sighting in self._in_field(view, field, has_edges, listener, readers[0]):
                found.append(sighting)
                yield sighting
            if not found or (surest := max(found, key=lambda each: each.lock)).lock < FAINT:
                return
            yield from (surest.heard_by(other) for other in readers if other != surest.networks)
            if not surest.is_certain:
                return
            # It may be shouting over another stamp.
            self._foreign.append(surest)
            view, field, has_edges, listener = surest.view, surest.rest, False, surest.networks

    def _in_field(
        self, view: View, field: Floats, has_edges: bool, listener: Networks, reader: Networks
    ) -> Iterator[Sighting]:
        """Every lock on a pilot, each followed by closer looks while the lock holds."""
        snapped = None
        if has_edges:
            edgewise = Sighting(self._scene, listener, view, field, align_to_edges(field))
            if self._is_new(edgewise, EDGE_LOCK) and (snapped := edgewise.snap_to_edges(reader)):
                yield snapped
        if (alignment := align(field)) is None:
            return
        sighting = Sighting(self._scene, listener, view, field, alignment)
        if not self._is_new(sighting, PROMISING[reader.medium] - UPRIGHT * alignment.is_upright):
            return
        if sighting.lock > LOCKED and not snapped:
            yield sighting
        if has_edges and not snapped and (snapped := sighting.snap_to_edges(reader)):
            yield snapped
        for margin in MARGINS:
            if margin and sighting.spans_scene and sighting.is_certain:
                return
            sighting = sighting.look_closer(margin, reader)
            if not sighting.is_worth(WORTH_DECODING):
                return
            yield sighting
        if sighting.lock > LOCKED and not has_edges and not sighting.spans_scene:
            yield sighting.look_closer(max(view.size), reader)

    def _is_new(self, sighting: Sighting, lock: float) -> bool:
        return sighting.is_worth(lock) and not any(map(sighting.repeats, self._foreign))
