"""Reading every stamp in a PDF, a page at a time."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace

import numpy as np
import pypdfium2

from underprint.errors import InputError
from underprint.stamping.collecting import Collection, collect
from underprint.stamping.geometry import project
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.method import Reading, StampMethod
from underprint.stamping.pdf import Source
from underprint.stamping.pdf.document import pages
from underprint.stamping.pdf.images import Image, images_on
from underprint.stamping.pdf.layout import join
from underprint.stamping.scene import Scene

SMALLEST_SIDE = 48  # pixels: under one for each chip of the coarsest stamp
MOST_PICTURES = 500  # on a page, once strips are joined and icons left out


def read_pdf(
    source: Source, methods: Iterable[StampMethod], key: bytes
) -> Generator[Reading, None, None]:
    """Stamps by page, then in reading order. A refusal starts with the path, if there is one."""
    reader = _PageReader(methods, key)
    try:
        with closing(pages(source)) as document:
            for number, page in enumerate(document, 1):
                try:
                    readings = reader.read(page)
                except InputError as error:
                    raise InputError(f"page {number}: {error}") from error
                yield from (replace(reading, page=number) for reading in readings)
    except InputError as error:
        raise InputError(error if isinstance(source, bytes) else f"{source}: {error}") from error


class _PageReader:
    def __init__(self, methods: Iterable[StampMethod], key: bytes) -> None:
        self._methods, self._key = methods, key
        self._known: dict[bytes, list[Reading]] = {}  # so that a letterhead is searched once

    def read(self, page: pypdfium2.PdfPage) -> list[Reading]:
        images = images_on(page)
        wholes, parts = [], []
        for patch, indices in join([image.patch for image in images]):
            members = [images[index] for index in indices]
            wholes.append(members[0] if len(members) == 1 else Image(page, patch))
            parts += members if len(members) > 1 else []
        wholes, parts = list(filter(_could_hold, wholes)), list(filter(_could_hold, parts))
        if len(wholes) > MOST_PICTURES:
            raise InputError(f"over {MOST_PICTURES} pictures; put fewer on a page")

        found = Collection()
        for image in wholes:
            self._add(found, image, self._search(image))
        # What looked like the tiles of one picture may be whole pictures that touch.
        for image in parts[:MOST_PICTURES]:
            scene = Scene(image.pixels())
            self._add(found, image, collect(self._methods, scene, self._key, filling=True))
        return found.in_reading_order()

    def _search(self, image: Image) -> list[Reading]:
        identity = image.identity()
        if identity in self._known:
            return self._known[identity]
        readings = collect(self._methods, Scene(image.pixels()), self._key)
        if identity is not None:
            self._known[identity] = readings
        return readings

    @staticmethod
    def _add(found: Collection, image: Image, readings: list[Reading]) -> None:
        for reading in readings:
            corners = project(image.patch.to_page, np.array(reading.corners))
            found.add(Reading.at(corners, reading.message, reading.method))


def _could_hold(image: Image) -> bool:
    short, long = sorted(image.patch.size)
    return short >= SMALLEST_SIDE and long <= 2 * LONGEST_SHAPE * short
