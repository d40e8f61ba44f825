"""The images on a PDF page: where they lie, and their pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures.decoders import MAX_PIXELS, check_size
from underprint.stamping.geometry import between, project, rectangle, sides
from underprint.stamping.pdf.document import Document
from underprint.stamping.pdf.layout import Patch, grid_over

PATTERN_DENSITY = 300 / 72  # pixels a point

_TO_RGB = {1: cv2.COLOR_GRAY2RGB, 3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGB}


@dataclass(frozen=True)
class Image:
    patch: Patch
    stored: int | None = None
    """Its number on the page, or None for a part of the page that has to be rendered."""


class Page:
    """Of use until the document's next page is made."""

    def __init__(self, document: Document, index: int) -> None:
        self._document = document
        self.size, corners, placements = document.ask("turn_to", index)
        """In points, once cropped and turned."""
        to_shown = between(np.array(corners), rectangle(*self.size))
        self.images: list[Image] = []
        """Those that lie on the page at least in part."""
        for number, (size, (a, b, c, d, e, f)) in enumerate(placements):
            from_unit = to_shown @ np.array([[a, c, e], [b, d, f], [0, 0, 1]])
            quad = project(from_unit, rectangle(1, 1))
            if not self._shows(quad):
                continue
            if size is not None:
                check_size(*size)
                self.images.append(Image(Patch.of_image(size, from_unit), number))
            elif np.ptp(seen := quad.clip(0, self.size), axis=0).min() > 1:
                box = np.r_[seen.min(0), seen.max(0)]
                self.images.append(Image(grid_over(box, PATTERN_DENSITY)))
        self._pixels = min(MAX_PIXELS, sum(image.patch.area for image in self.images))

    def identity(self, image: Image) -> bytes | None:
        """The same wherever one stored image is placed."""
        if image.stored is None:
            return None
        return self._document.ask("digest", image.stored) + repr(image.patch.size).encode()

    def pixels(self, image: Image) -> Pixels:
        """RGB. A stored image comes whole, whatever masks, clips or covers it."""
        if image.stored is None:
            from_shown = np.linalg.inv(image.patch.to_page)[:2].T.ravel().tolist()
            request: tuple = ("render", *image.patch.size, from_shown)
        else:
            request = ("decode", image.stored)
        shape, stride, rows = self._document.ask(*request, pixels=self._pixels)
        bitmap = np.ndarray(shape, np.uint8, rows, strides=(stride, shape[2], 1))
        rgb = cv2.cvtColor(bitmap, _TO_RGB[shape[2]])
        if rgb.shape[1::-1] != image.patch.size:  # a JPEG can disagree with its dictionary
            rgb = cv2.resize(rgb, image.patch.size)
        return np.asarray(rgb, np.uint8)

    def drawn(self, long_side: int) -> Pixels:
        """The whole page, in RGB."""
        return self.pixels(Image(grid_over(np.r_[0, 0, self.size], long_side / max(self.size))))

    def _shows(self, quad: Floats) -> bool:
        meets = (quad.max(0) > 0).all() and (quad.min(0) < self.size).all()
        return bool(meets and np.isfinite(quad).all() and sides(quad).min() > 1e-3)
