"""Searching a scene for a stamp: the likeliest views first, until a tag fits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import sides
from underprint.stamping.modem.alignment import align
from underprint.stamping.modem.extent import find_corners
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.modem.sighting import Sighting
from underprint.stamping.modem.tile import COARSE, FINE, SEAL, screen_chips
from underprint.stamping.scene import Scene

# A view finds stamps that have from about 0.6 to 1.15 times its chips on the short side.
Look = tuple[str, Floats, float]  # medium, quadrilateral, chips

CLOSER_LOOKS = 2
MOST_DECODES = 128  # for each frame; the odds of a false read rest on it
MOST_SAMPLES = 1_000_000  # over all views after the first, which bounds the time
# The best of a view's many alignments reaches a lock of about 8 by chance, and 6 on a closer look.
PROMISING, LOCKED = 7.0, 9.5


def glance(scene: Scene, key: bytes, networks: Mapping[str, Networks]) -> bytes | None:
    sightings = _sightings(scene, _glances(scene), networks, promising=LOCKED)
    return next(filter(None, (SEAL.decode(s.evidence(key), key) for s in sightings)), None)


def read(
    frames: Sequence[Scene], key: bytes, networks: Mapping[str, Networks]
) -> tuple[bytes, Floats, int] | None:
    """Decode each sighting, alone and added to the best sightings of the frames before it."""
    pooled = np.zeros(SEAL.length)
    for frame, scene in enumerate(frames):
        lock = 0.0
        best: Floats = np.zeros(SEAL.length)
        for sighting in islice(_sightings(scene, _looks(scene), networks), MOST_DECODES // 2):
            evidence = sighting.evidence(key)
            message = SEAL.decode(evidence, key)
            if message is None and pooled.any():
                message = SEAL.decode(pooled + evidence, key)
            if message is not None:
                return message, find_corners(sighting, message, key), frame
            if sighting.lock > lock:
                lock, best = sighting.lock, evidence
        pooled += best
    return None


def _screen(quad: Floats, zoom: float = 1) -> Look:
    return "screen", quad, zoom * screen_chips(sides(quad).min())


def _print(quad: Floats, zoom: float = 1) -> Look:
    return "print", quad, zoom * COARSE


def _glances(scene: Scene) -> list[Look]:
    """The picture as it was stamped, cropped, or shrunk."""
    whole = scene.outline
    looks = [_screen(whole), _print(whole), _screen(whole, 0.62)]
    return [*looks, _screen(whole, 1.7)] if looks[0][2] < 0.85 * FINE else looks


def _looks(scene: Scene) -> Iterator[Look]:
    yield from _glances(scene)
    whole, likeliest, others = scene.outline, scene.quads[:4], scene.quads[4:]
    yield from (_print(quad) for quad in likeliest)
    yield from (_print(quad, 0.7) for quad in likeliest)  # a short message
    yield from (_screen(quad, 1.05) for quad in likeliest)
    yield from (_print(quad, 1.6) for quad in (*likeliest, whole))  # made for a larger print
    yield "screen", whole, 1.55 * FINE  # turned on a larger canvas, or framed
    yield from (_screen(quad, 1.8) for quad in likeliest)
    yield from (_screen(whole, 0.4), _print(whole, 0.62))
    yield from (_print(quad) for quad in others)
    yield "screen", whole, 2.4 * FINE
    yield from (_screen(quad, 1.05) for quad in others)


def _sightings(
    scene: Scene,
    looks: Iterable[Look],
    networks: Mapping[str, Networks],
    promising: float = PROMISING,
) -> Iterator[Sighting]:
    """Every lock on a pilot, each followed by closer looks while those improve it."""
    budget = None
    for medium, quad, chips in looks:
        if sides(quad).min() < 0.6 * chips:
            continue
        view = View.over(quad, chips)
        if budget is not None and np.prod(view.size) > budget:
            continue
        field = networks[medium].demodulate(scene, view)
        budget = max(MOST_SAMPLES, 3 * field.size) if budget is None else budget - field.size
        alignment = align(field)
        if alignment is None or alignment.lock < promising:
            continue
        sighting = Sighting(scene, networks[medium], view, field, alignment)
        if sighting.lock > LOCKED:
            yield sighting
        for look in range(CLOSER_LOOKS):
            sighting = sighting.look_closer(margin=12 * look)
            budget -= sighting.field.size
            if sighting.lock < promising:
                break
            yield sighting
