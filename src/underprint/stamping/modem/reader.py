"""Searching a scene for a stamp: the likeliest views first."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import sides
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.modem.alignment import align, align_to_edges, evenness
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.modem.sighting import EDGE_LOCK, LOCKED, Sighting
from underprint.stamping.modem.views import Look, all_looks, first_looks, looks_at
from underprint.stamping.scene import Scene

CLOSER_LOOKS = 2
MOST_SAMPLES = 650_000  # over all views after the first, which bounds the time
PROMISING, WORTH_DECODING = 7.0, 7.7  # locks
# A view of more samples has pilot enough without its edges, and earns a closer look by evenness.
COSTLY, UNEVEN = 12_000, 0.45


def sightings(scene: Scene, networks: Mapping[str, Networks]) -> Iterator[Sighting]:
    return _sightings(scene, all_looks(scene), networks)


def sightings_at(
    scene: Scene, quad: Floats, networks: Mapping[str, Networks]
) -> Iterator[Sighting]:
    if np.array_equal(quad, scene.outline):
        return _sightings(scene, first_looks(scene), networks, promising=LOCKED)
    return _sightings(scene, looks_at(quad), networks)


def _sightings(
    scene: Scene,
    looks: Iterable[Look],
    networks: Mapping[str, Networks],
    promising: float = PROMISING,
) -> Iterator[Sighting]:
    """Every lock on a pilot, each followed by closer looks while the lock holds."""
    budget = None
    for medium, quad, chips in looks:
        if sides(quad).min() < max(0.6 * chips, sides(quad).max() / (2 * LONGEST_SHAPE)):
            continue
        view = View.over(quad, chips)
        if budget is not None and np.prod(view.size) > budget:
            continue
        field = networks[medium].demodulate(scene, view)
        budget = max(MOST_SAMPLES, 3 * field.size) if budget is None else budget - field.size
        snapped = None
        if medium == "print" and field.size <= COSTLY:
            edgewise = Sighting(scene, networks[medium], view, field, align_to_edges(field))
            if edgewise.lock > EDGE_LOCK and (snapped := edgewise.snap_to_edges()):
                yield snapped
        alignment = align(field)
        if alignment is None or alignment.lock < promising:
            continue
        sighting = Sighting(scene, networks[medium], view, field, alignment)
        if sighting.lock > LOCKED:
            yield sighting
        if medium == "print" and not snapped and (snapped := sighting.snap_to_edges()):
            yield snapped
        if sighting.lock < _chance_lock(field.size):
            continue
        if field.size > COSTLY and evenness(*sighting.chips) < UNEVEN:
            continue
        for look in range(CLOSER_LOOKS):
            sighting = sighting.look_closer(margin=12 * look)
            budget -= sighting.field.size
            if sighting.lock < max(promising, WORTH_DECODING):
                break
            yield sighting


def _chance_lock(samples: int) -> float:
    """Half of all clean views stay under this lock, since a larger one has more alignments."""
    return min(7.7 + 0.45 * math.log(samples / 2500), LOCKED)
