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
# Over all looks. Most of a page or a screen is not the picture, so it gets more.
MOST_SAMPLES, MOST_ON_A_PAGE = 60_000, 220_000
MARGINS = (0, 14)  # chips around each closer look
# Nine clean views in ten stay under a lock of 8.3. A grey layer's pilot is louder than its data,
# so one that can be read does better than that.
PROMISING = {"print": 8.3, "screen": 9.0}
UPRIGHT = 1.0  # less for an upright guess
WORTH_DECODING = 7.2  # a closer look's lock; chance gives about 6


def sightings(scene: Scene, networks: Mapping[str, Networks]) -> Iterator[Sighting]:
    return _sightings(scene, all_looks(scene), networks)


def sightings_at(
    scene: Scene, quad: Floats, networks: Mapping[str, Networks]
) -> Iterator[Sighting]:
    is_whole = np.array_equal(quad, scene.outline)
    return _sightings(scene, first_looks(scene) if is_whole else looks_at(quad), networks)


def _sightings(
    scene: Scene, looks: Iterable[Look], networks: Mapping[str, Networks]
) -> Iterator[Sighting]:
    spent = 0
    for number, (medium, quad, chips) in enumerate(looks):
        if sides(quad).min() < max(0.6 * chips, sides(quad).max() / (2 * LONGEST_SHAPE)):
            continue
        whole = View.over(quad, chips)
        view = whole.middle(WINDOW if number else FIRST_WINDOW)
        if quad is not scene.outline:
            is_framed = scene.is_page or any(quad is screen for screen in scene.screens)
            if spent + np.prod(view.size) > (MOST_ON_A_PAGE if is_framed else MOST_SAMPLES):
                continue
            spent += math.prod(view.size)
        field = networks[medium].demodulate(scene, view)
        surest = None
        for sighting in _in_field(scene, networks[medium], view, field, view is whole):
            surest = sighting if surest is None or sighting.lock >= surest.lock else surest
            yield sighting
        if surest is None or surest.lock < FAINT:
            continue
        yield surest.heard_by(format_1_networks(medium))
        if surest.is_certain:  # but not under this key, so it may be shouting over another
            yield from _in_field(scene, networks[medium], surest.view, surest.rest, False)


def _in_field(
    scene: Scene, networks: Networks, view: View, field: Floats, has_edges: bool
) -> Iterator[Sighting]:
    """Every lock on a pilot, each followed by closer looks while the lock holds."""
    snapped = None
    if has_edges:
        edgewise = Sighting(scene, networks, view, field, align_to_edges(field))
        if edgewise.is_worth(EDGE_LOCK) and (snapped := edgewise.snap_to_edges()):
            yield snapped
    alignment = align(field)
    if alignment is None:
        return
    sighting = Sighting(scene, networks, view, field, alignment)
    if not sighting.is_worth(PROMISING[networks.medium] - UPRIGHT * alignment.is_upright):
        return
    if sighting.lock > LOCKED:
        yield sighting
    if has_edges and not snapped and (snapped := sighting.snap_to_edges()):
        yield snapped
    for margin in MARGINS:
        sighting = sighting.look_closer(margin)
        if not sighting.is_worth(WORTH_DECODING):
            return
        yield sighting
    if sighting.lock > LOCKED and not has_edges and not sighting.spans_scene:
        yield sighting.look_closer(margin=max(view.size))
