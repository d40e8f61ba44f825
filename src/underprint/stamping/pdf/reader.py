"""Reading every stamp in a PDF, a page at a time."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace

import numpy as np

from underprint.errors import InputError
from underprint.stamping.collecting import FILLED, Collection, Glances, fills, gather, moved
from underprint.stamping.geometry import sides
from underprint.stamping.masks import LONGEST_SHAPE
from underprint.stamping.method import Reading, StampMethod
from underprint.stamping.pdf import Source, naming
from underprint.stamping.pdf.document import Document
from underprint.stamping.pdf.layout import LONGEST_TILE, Patch, join
from underprint.stamping.pdf.page import Image, Page
from underprint.stamping.scene import Scene

SMALLEST_SIDE = 48  # pixels: under one for each chip of the coarsest stamp
MOST_PICTURES = 500  # on a page, once strips are joined and icons left out
MOST_PIXELS = 2_000_000_000  # in all of those


class PdfReader:
    def __init__(self, methods: Iterable[StampMethod], key: bytes) -> None:
        self._methods, self._key = methods, key
        self._known: dict[bytes, list[Reading]] = {}  # so that a letterhead is searched once
        self.saw_unkeyed = False
        """Whether a picture had a stamp with no key, though a key was given."""

    def read(self, source: Source) -> Generator[Reading, None, None]:
        """Stamps by page, then in reading order. A refusal starts with any path."""
        with naming(source), closing(Document(source)) as document:
            for number in range(1, document.page_count + 1):
                try:
                    readings = self._on_page(Page(document, number - 1))
                except InputError as error:
                    raise error.within(f"page {number}") from error
                yield from (replace(reading, page=number) for reading in readings)

    def _on_page(self, page: Page) -> list[Reading]:
        images, pictures = page.images, []
        for patch, indices in join([image.patch for image in images]):
            if _could_hold(patch):
                pictures.append((patch, [images[index] for index in indices]))
        if len(pictures) > MOST_PICTURES:
            raise InputError(f"over {MOST_PICTURES} pictures; put fewer on a page")
        if sum(image.patch.area for _, parts in pictures for image in parts) > MOST_PIXELS:
            raise InputError(f"over {MOST_PIXELS // 10**6} megapixels in all; put fewer on a page")

        found = Collection()
        for patch, parts in pictures:
            whole = self._search(page, parts[0] if len(parts) == 1 else Image(patch))
            separate = self._separate(page, parts) if len(parts) > 1 else []
            # The tiles of one stamped picture all read too.
            messages = {reading.message for reading in (*separate, *whole)}
            are_tiles = len(messages) == 1 < len(separate) and any(_fills(r, patch) for r in whole)
            for reading in [] if are_tiles else separate:
                found.add(reading)
            for reading in whole:
                found.add(moved(reading, patch.to_page))
        return found.in_reading_order()

    def _separate(self, page: Page, parts: list[Image]) -> list[Reading]:
        """What look like the tiles of one picture may be whole ones, each with its own message."""
        glances, readings = Glances(self._methods, self._key), []
        shapely = [part for part in parts if _could_hold(part.patch, longest_shape=LONGEST_TILE)]
        for part in shapely[:MOST_PICTURES]:
            scene = Scene(page.pixels(part))
            reading = glances.at(scene, scene.outline)
            if reading and fills(reading, scene):
                readings.append(moved(reading, part.patch.to_page))
        return readings

    def _search(self, page: Page, image: Image) -> list[Reading]:
        identity = page.identity(image)
        if identity in self._known:
            return self._known[identity]
        found = gather(self._methods, Scene(page.pixels(image)), self._key)
        readings = found.in_reading_order()
        self.saw_unkeyed |= found.saw_unkeyed
        if identity is not None:
            self._known[identity] = readings
        return readings


def _fills(reading: Reading, patch: Patch) -> bool:
    return bool(sides(np.array(reading.corners)).prod() > FILLED * patch.area)


def _could_hold(patch: Patch, longest_shape: float = 2 * LONGEST_SHAPE) -> bool:
    short, long = sorted(patch.size)
    return short >= SMALLEST_SIDE and long <= longest_shape * short
