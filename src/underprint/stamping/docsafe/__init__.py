"""The DocSafe stamps: 256 bits over a whole picture, which is read from edge to edge."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from underprint.arrays import Floats
from underprint.coding.stamp_seal import STEP
from underprint.errors import InputError
from underprint.models import load_model
from underprint.pictures import Picture
from underprint.stamping.docsafe import reader, writer
from underprint.stamping.docsafe.grid import SEAL
from underprint.stamping.docsafe.networks import Networks
from underprint.stamping.masks import print_zoom
from underprint.stamping.method import Sighting, Stamp
from underprint.stamping.scene import Scene

MODELS = {
    "docsafe-m1": ("in colour on a portrait", writer.Aim(2, (3, 3.8, 7), in_colour=True)),
    "docsafe-m2": ("in grey on any photo", writer.Aim(3, (3.2, 5, 14))),
    "docsafe-m3": ("in grey, drawn for the area that it may use", writer.Aim(3, (3.2, 5, 14))),
}


class DocSafe:
    seal = SEAL

    def __init__(self, name: str, weights: Path | None = None) -> None:
        how, self.aim = MODELS[name]
        self.name = name
        self.summary = f"{SEAL.capacity} bytes {how}, for a {self.aim.print_size} cm print"
        self.networks = Networks(load_model(name, weights))
        self.card = self.networks.model.card

    def stamp(self, picture: Picture, stamp: Stamp) -> Picture:
        return writer.write(picture, stamp, self.networks, self.aim)

    def capacity(self, picture: Picture, stamp: Stamp) -> int:
        for size in range(SEAL.capacity, 0, -STEP):
            with suppress(InputError):
                self.stamp(picture, replace(stamp, message=bytes(size)))
                return size
        return 0

    def print_sizes(self, stamp: Stamp) -> tuple[float, float]:
        return (self.aim.print_size * print_zoom(stamp.mask),) * 2

    def sightings(self, scene: Scene) -> Iterator[Sighting]:
        return reader.sightings(scene, self.networks)

    def sightings_at(self, scene: Scene, quad: Floats) -> Iterator[Sighting]:
        return reader.sightings_at(scene, quad, self.networks)
