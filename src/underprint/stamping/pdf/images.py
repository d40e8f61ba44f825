"""The images on a PDF page: where they lie, and their pixels."""

import ctypes
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import cv2
import numpy as np
import pypdfium2
from pypdfium2 import raw

from underprint.arrays import Floats, Pixels
from underprint.errors import InputError
from underprint.pictures.decoders import check_size
from underprint.stamping.geometry import between, project, rectangle, scaling, shift, sides
from underprint.stamping.pdf.document import pdfium_lock
from underprint.stamping.pdf.layout import Patch, grid_over

MOST_IMAGES = 20_000  # on a page; some printer drivers write one for each row of a picture
PATTERN_DENSITY = 300 / 72  # pixels a point
# PDFium does not list the images in a tiling pattern, but gives this as the colour of its fill.
PATTERN_GREY = (191, 191, 191)

_TO_RGB = {1: cv2.COLOR_GRAY2RGB, 3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGB}


@dataclass(frozen=True)
class Image:
    page: pypdfium2.PdfPage
    patch: Patch
    stored: pypdfium2.PdfImage | None = None
    """None for a part of the page that has to be rendered."""

    def identity(self) -> bytes | None:
        """The same wherever one stored image is placed."""
        if self.stored is None:
            return None
        with pdfium_lock:
            data = self.stored.get_data()
        return hashlib.sha256(data).digest() + repr(self.patch.size).encode()

    def pixels(self) -> Pixels:
        """RGB. A stored image comes whole, whatever masks, clips or covers it."""
        with pdfium_lock:
            try:
                bitmap = self._render() if self.stored is None else self.stored.get_bitmap()
            except pypdfium2.PdfiumError as error:
                raise InputError("a picture is damaged; get a fresh copy") from error
            try:
                rgb = cv2.cvtColor(bitmap.to_numpy(), _TO_RGB[bitmap.n_channels])
            finally:
                bitmap.warn_on_close = False  # its pixels were copied
                bitmap.close()
        if rgb.shape[1::-1] != self.patch.size:  # a JPEG can disagree with its dictionary
            rgb = cv2.resize(rgb, self.patch.size)
        return np.asarray(rgb, np.uint8)

    def _render(self) -> pypdfium2.PdfBitmap:
        width, height = self.patch.size
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        matrix = raw.FS_MATRIX(*np.linalg.inv(self.patch.to_page)[:2].T.ravel())
        clip = raw.FS_RECTF(0, 0, width, height)
        flags = raw.FPDF_RENDER_LIMITEDIMAGECACHE
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self.page, matrix, clip, flags)
        return bitmap


def images_on(page: pypdfium2.PdfPage) -> list[Image]:
    """Those that lie on the page at least in part, at any depth of forms."""
    with pdfium_lock:
        size = page.get_size()
        objects = _objects(raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, page)
        images = list(islice(_images(page, objects, _to_shown(page)), MOST_IMAGES + 1))
    if len(images) > MOST_IMAGES:
        raise InputError(f"over {MOST_IMAGES} images; export the page as one picture")

    def shows(quad: Floats) -> bool:
        meets = (quad.max(0) > 0).all() and (quad.min(0) < size).all()
        return bool(meets and np.isfinite(quad).all() and sides(quad).min() > 1e-3)

    shown = [image for image in images if shows(image.patch.quad)]
    for image in shown:
        check_size(*image.patch.size)
    return shown


def _objects(count: Any, get: Any, parent: Any) -> Iterator[Any]:
    return map(partial(get, parent), range(count(parent)))


def _images(page: pypdfium2.PdfPage, objects: Iterator[Any], to_page: Floats) -> Iterator[Image]:
    for handle in objects:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = _objects(raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, handle)
            yield from _images(page, inner, to_page @ _matrix(handle))
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            stored = pypdfium2.PdfObject(handle, page=page)
            width, height = stored.get_px_size()
            if width and height:
                to_unit = shift(0, 1) @ scaling(1 / width, -1 / height)  # y runs up in a PDF
                patch = Patch((width, height), to_page @ _matrix(handle) @ to_unit)
                yield Image(page, patch, stored)
        elif kind == raw.FPDF_PAGEOBJ_PATH and _fill(handle) == PATTERN_GREY:
            left, bottom, right, top = pypdfium2.PdfObject(handle, page=page).get_bounds()
            corners = project(to_page @ shift(left, bottom), rectangle(right - left, top - bottom))
            corners = corners.clip(0, page.get_size())
            if np.ptp(corners, axis=0).min() > 1:
                yield Image(page, grid_over(np.r_[corners.min(0), corners.max(0)], PATTERN_DENSITY))


def _matrix(handle: Any) -> Floats:
    m = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, m)
    return np.array([[m.a, m.c, m.e], [m.b, m.d, m.f], [0, 0, 1]])


def _fill(handle: Any) -> tuple[int, ...]:
    rgba = [ctypes.c_uint() for _ in range(4)]
    raw.FPDFPageObj_GetFillColor(handle, *rgba)
    return tuple(channel.value for channel in rgba[:3])


def _to_shown(page: pypdfium2.PdfPage) -> Floats:
    """From the page's own coordinates to points from its top left, once cropped and turned."""
    convert = pypdfium2.PdfPosConv(page, (0, 0, 1, 1, 0))
    own = np.array([convert.to_page(x, y) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
    return between(own, rectangle(*page.get_size()))
