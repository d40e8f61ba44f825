"""Searching a scene for a stamp: the likeliest views first, until a tag fits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import sides
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.modem.alignment import align, align_to_edges
from underprint.stamping.modem.extent import find_corners
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.modem.sighting import Sighting
from underprint.stamping.modem.tile import SEAL
from underprint.stamping.modem.views import Look, all_looks, first_looks
from underprint.stamping.scene import Scene

CLOSER_LOOKS = 2
MOST_DECODES = 128  # for each frame; the odds of a false read rest on it
MOST_SAMPLES = 800_000  # over all views after the first, which bounds the time
# The best of a view's many alignments reaches a lock of about 8 by chance, and 6 on a closer look.
PROMISING, WORTH_DECODING, LOCKED = 7.0, 7.7, 9.5
EDGE_LOCK = 6.0  # chance gives about 4


def glance(scene: Scene, key: bytes, networks: Mapping[str, Networks]) -> bytes | None:
    sightings = _sightings(scene, first_looks(scene), networks, promising=LOCKED)
    return next(filter(None, (SEAL.decode(s.evidence(key), key) for s in sightings)), None)


def read(
    frames: Sequence[Scene], key: bytes, networks: Mapping[str, Networks]
) -> tuple[bytes, Floats, int] | None:
    """Decode each sighting, alone and added to the best sightings of the frames before it."""
    pooled = np.zeros(SEAL.length)
    for frame, scene in enumerate(frames):
        surest = 0.0
        best: Floats = np.zeros(SEAL.length)
        sightings = _sightings(scene, all_looks(scene), networks)
        for sighting in islice(sightings, MOST_DECODES // 2):
            evidence = sighting.evidence(key)
            message = SEAL.decode(evidence, key, thorough=sighting.snapped)
            if message is None and pooled.any():
                message = SEAL.decode(pooled + evidence, key)
            if message is not None:
                return message, find_corners(sighting, message, key), frame
            sureness = sighting.lock / (EDGE_LOCK if sighting.snapped else LOCKED)
            if sureness > surest:
                surest, best = sureness, evidence
        pooled += best
    return None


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
        if medium == "print":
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
        for look in range(CLOSER_LOOKS):
            sighting = sighting.look_closer(margin=12 * look)
            budget -= sighting.field.size
            if sighting.lock < max(promising, WORTH_DECODING):
                break
            yield sighting
