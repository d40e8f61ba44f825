"""Every stamp in a scene, and each only once."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import project, shift
from underprint.stamping.masks import SMALLEST_SIDE
from underprint.stamping.method import Reading, StampMethod
from underprint.stamping.quads.geometry import overlap
from underprint.stamping.scene import Scene
from underprint.stamping.search import decode, search, unkeyed_message

FILLED = 0.75  # of a scene's area: a stamp that covers this much leaves no room for another
TAKEN = 0.3  # of a place's area, or of the stamp's in it
# Beyond the first search, for all methods together. The odds of a false read rest on it.
MOST_FURTHER_SIGHTINGS = 512


class Collection:
    def __init__(self) -> None:
        self._readings: list[Reading] = []
        self.saw_unkeyed = False
        """Whether there is a stamp with no key, though a key was given."""

    def add(self, reading: Reading) -> None:
        """Keep it, unless this message was already read at about this place."""
        quad = np.array(reading.corners)
        same = (other for other in self._readings if other.message == reading.message)
        if all(_shared(quad, np.array(other.corners)) < 0.1 for other in same):
            self._readings.append(reading)

    def takes(self, place: Floats) -> bool:
        return any(_shared(place, np.array(r.corners)) > TAKEN for r in self._readings)

    def in_reading_order(self) -> list[Reading]:
        """Row by row, from the left."""
        rows: list[list[Reading]] = []
        for reading in sorted(self._readings, key=lambda r: np.min(r.corners, 0)[1]):
            if not rows or np.min(reading.corners, 0)[1] > np.mean(rows[-1][0].corners, 0)[1]:
                rows.append([])
            rows[-1].append(reading)
        return [r for row in rows for r in sorted(row, key=lambda r: np.mean(r.corners, 0)[0])]


def gather(methods: Iterable[StampMethod], scene: Scene, key: bytes) -> Collection:
    """A stamp that fills the scene ends the search."""
    found, further, first = Collection(), Glances(methods, key), None
    for method in methods:
        attempt = search(method, scene, key)
        if first := attempt.reading(method, key):
            found.add(first)
            if fills(first, scene):
                return found
            break
        found.saw_unkeyed |= bool(unkeyed_message(method, attempt, key))

    searched = [] if first else scene.quads[:4]
    for place in scene.places():
        if found.takes(place) or any(_is_alike(place, quad) for quad in searched):
            continue
        searched.append(place)
        if reading := further.at(scene.with_quad(place), place):
            found.add(reading)
    if first:
        for reading in _neighbours(scene, first, further):
            if not found.takes(np.array(reading.corners)):
                found.add(reading)
    return found


class Glances:
    """Quick looks at places, by every method, that share one allowance of decodes."""

    def __init__(self, methods: Iterable[StampMethod], key: bytes) -> None:
        self._methods, self._key = methods, key
        self._allowance = iter(range(MOST_FURTHER_SIGHTINGS))

    def at(self, scene: Scene, place: Floats) -> Reading | None:
        for method in self._methods:
            rationed = zip(method.sightings_at(scene, place), self._allowance, strict=False)
            attempt = decode(method.seal, (sighting for sighting, _ in rationed), self._key)
            if reading := attempt.reading(method, self._key):
                return reading
        return None


def _neighbours(scene: Scene, known: Reading, glances: Glances) -> Iterator[Reading]:
    """Other messages in a collage, whose pictures leave no ground between them to be found by."""
    height, width = scene.rgb.shape[:2]
    corners = np.clip(known.corners, 0, (width, height))
    left, top, right, bottom = np.r_[corners.min(0), corners.max(0)].round().astype(int)
    if sorted((left, top, width - right, height - bottom))[1] > 0.03 * max(height, width):
        return  # it does not reach two of the scene's sides
    beside = [(0, 0, left, height), (right, 0, width, height)]
    for x0, y0, x1, y1 in (*beside, (left, 0, right, top), (left, bottom, right, height)):
        if min(x1 - x0, y1 - y0) < SMALLEST_SIDE:
            continue
        part = Scene(scene.rgb[y0:y1, x0:x1])
        reading = glances.at(part, part.outline)
        if reading and reading.message != known.message:
            for each in (reading, *_neighbours(part, reading, glances)):
                yield moved(each, shift(x0, y0))


def fills(reading: Reading, scene: Scene) -> bool:
    return _area(np.array(reading.corners)) > FILLED * _area(scene.outline)


def moved(reading: Reading, homography: Floats) -> Reading:
    corners = project(homography, np.array(reading.corners))
    return Reading.at(corners, reading.message, reading.method)


def _is_alike(first: Floats, second: Floats) -> bool:
    return overlap(first.astype(np.float32), second.astype(np.float32)) > 0.88


def _area(quad: Floats) -> float:
    return cv2.contourArea(quad.astype(np.float32))


def _shared(first: Floats, second: Floats) -> float:
    """The share of the smaller quadrilateral that lies in the other."""
    one, other = (cv2.convexHull(quad.astype(np.float32)) for quad in (first, second))
    return cv2.intersectConvexConvex(one, other)[0] / max(min(_area(first), _area(second)), 1e-6)
