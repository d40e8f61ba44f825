"""The `modem` stamp: a learned modem under a polar code, with a pilot that a reader locks on to."""

from collections.abc import Iterator
from pathlib import Path

from underprint.arrays import Floats
from underprint.pictures import Picture
from underprint.stamping.method import Sighting, Stamp
from underprint.stamping.modem import layers, reader, writer
from underprint.stamping.modem.networks import load_networks
from underprint.stamping.modem.tile import SEAL
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.search import search


class Modem:
    name = "modem"
    summary = "up to 128 bytes, unseen, that survive edits or a print and a camera"
    seal = SEAL

    def __init__(self, weights: Path | None = None) -> None:
        self.networks = load_networks(weights)

    def stamp(self, picture: Picture, stamp: Stamp) -> Picture:
        def is_found(stamped: Picture) -> bool:
            return search(self, Scene(appearance(stamped)), stamp.key).message == stamp.message

        return writer.write(picture, stamp, self.networks, is_found)

    def capacity(self, picture: Picture, stamp: Stamp) -> int:
        return writer.capacity(picture, stamp, self.networks)

    def print_sizes(self, stamp: Stamp) -> tuple[float, float]:
        return layers.print_sizes(stamp)

    def sightings(self, scene: Scene) -> Iterator[Sighting]:
        return reader.sightings(scene, self.networks)

    def sightings_at(self, scene: Scene, quad: Floats) -> Iterator[Sighting]:
        return reader.sightings_at(scene, quad, self.networks)
