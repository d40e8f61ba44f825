"""Every stamp in a scene, and each only once."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.method import Reading, Sighting, StampMethod
from underprint.stamping.scene import Scene
from underprint.stamping.search import decode, glance, search

FILLED = 0.75  # of a scene's area: stamps that cover this much leave no room for another
TAKEN = 0.3  # of a place's area, or of the stamp's in it
# Beyond the first search, for all methods together. The odds of a false read rest on it.
MOST_FURTHER_SIGHTINGS = 512


class Collection:
    def __init__(self) -> None:
        self._readings: list[Reading] = []

    def add(self, reading: Reading) -> None:
        """Keep it, unless this message was already read at about this place."""
        quad = np.array(reading.corners)
        same = (other for other in self._readings if other.message == reading.message)
        if all(_shared(quad, np.array(other.corners)) < 0.1 for other in same):
            self._readings.append(reading)

    def takes(self, place: Floats) -> bool:
        return any(_shared(place, np.array(r.corners)) > TAKEN for r in self._readings)

    @property
    def area(self) -> float:
        return sum(_area(np.array(reading.corners)) for reading in self._readings)

    def in_reading_order(self) -> list[Reading]:
        """Row by row, from the left."""
        rows: list[list[Reading]] = []
        for reading in sorted(self._readings, key=lambda r: np.min(r.corners, 0)[1]):
            if not rows or np.min(reading.corners, 0)[1] > np.mean(rows[-1][0].corners, 0)[1]:
                rows.append([])
            rows[-1].append(reading)
        return [r for row in rows for r in sorted(row, key=lambda r: np.mean(r.corners, 0)[0])]


def collect(
    methods: Iterable[StampMethod], scene: Scene, key: bytes, *, filling: bool = False
) -> list[Reading]:
    """The stamps in reading order. With `filling`, only one that fills the scene is looked for."""
    found = Collection()
    for method in methods:
        if reading := (glance if filling else search)(method, scene, key).reading(method, key):
            found.add(reading)
            break
    if filling or found.area > FILLED * _area(scene.outline):
        return found.in_reading_order()

    allowance = iter(range(MOST_FURTHER_SIGHTINGS))

    def rationed(sightings: Iterator[Sighting]) -> Iterator[Sighting]:
        return (sighting for _, sighting in zip(allowance, sightings, strict=False))

    for place in scene.places():
        if found.takes(place):
            continue
        for method in methods:
            sightings = rationed(method.sightings_at(scene.with_quad(place), place))
            if reading := decode(method.seal, sightings, key).reading(method, key):
                found.add(reading)
                break
    return found.in_reading_order()


def _area(quad: Floats) -> float:
    return cv2.contourArea(quad.astype(np.float32))


def _shared(first: Floats, second: Floats) -> float:
    """The share of the smaller quadrilateral that lies in the other."""
    hulls = [cv2.convexHull(quad.astype(np.float32)) for quad in (first, second)]
    return cv2.intersectConvexConvex(*hulls)[0] / max(min(_area(first), _area(second)), 1e-6)
