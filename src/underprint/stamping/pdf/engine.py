"""Every call to PDFium. This file runs as a process of its own, which `document` drives.

A few hundred bytes of nested forms can make PDFium take all the memory there is, and it cannot be
stopped, nor shared between threads. Here it has limits, and only this process ends at one.
"""

import ctypes
import faulthandler
import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from underprint.errors import InputError

LARGEST_UNIT = 75_000  # points, as in Acrobat
MOST_IMAGES = 20_000  # on a page; some printer drivers write one for each row of a picture
REOPEN_AFTER = 64 << 20  # bytes: PDFium keeps every stream that it has read until it is closed
# PDFium does not list the images in a tiling pattern, but gives this as the colour of its fill.
PATTERN_GREY = (191, 191, 191)

Pair = tuple[float, float]
Matrix = tuple[float, ...]  # a to f, as in a PDF
Placement = tuple[tuple[int, int] | None, Matrix]
"""An image's size, or None for a shape filled with a pattern, and where its unit square lies."""
Bitmap = tuple[tuple[int, int, int], int, bytes]
"""Height, width and channels; the bytes in a row; and the rows, in grey, BGR or BGRA."""


class _Meter(io.RawIOBase):
    """A file that counts the bytes read from it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.count = file, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self.count += len(buffer)
        return self._file.readinto(buffer)  # type: ignore[attr-defined]


class Engine:
    """One document, turned to one page. Images are numbered as `turn_to` lists them."""

    _page: pypdfium2.PdfPage | None

    def open(self, source: bytes | Path) -> int:
        """Returns the number of pages."""
        file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
        self._meter = _Meter(file)
        self._load()
        file.seek(max(0, file.seek(0, io.SEEK_END) - 1024))
        mended = not raw.FPDF_DocumentHasValidCrossReferenceTable(self._pdf)
        # PDFium would show what is left of such a file, and its lost stamps would go unreported.
        if mended and b"%%EOF" not in file.read():
            raise InputError("the PDF is cut short; get a fresh copy")
        self._units = _user_units(file)
        return len(self._pdf)

    def user_units(self) -> dict[int, float]:
        """By the page's index: the points in a unit of its coordinates, where that is not 1."""
        return self._units

    def turn_to(self, index: int) -> tuple[Pair, list[Pair], list[Placement]]:
        """The page's points as shown, its corners in its own coordinates, and its images."""
        if self._page is not None:
            self._page.close()
        if self._meter.count > REOPEN_AFTER:
            self._pdf.close()
            self._load()
        page = self._pdf[index]
        # A photo in a form field or an annotation joins the page, in memory only.
        if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
            page.close()
            page = self._pdf[index]
        self._page, self._unit = page, self._units.get(index, 1)
        objects = _objects(raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, page)
        found = list(islice(_images(page, objects, PdfMatrix()), MOST_IMAGES + 1))
        if len(found) > MOST_IMAGES:
            raise InputError(f"over {MOST_IMAGES} images; export the page as one picture")
        self._images = [image for image, _ in found]
        convert = pypdfium2.PdfPosConv(page, (0, 0, 1, 1, 0))
        corners = [convert.to_page(x, y) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
        width, height = (side * self._unit for side in page.get_size())
        return (width, height), corners, [placement for _, placement in found]

    def digest(self, number: int) -> bytes:
        return hashlib.sha256(self._images[number].get_data()).digest()

    def decode(self, number: int) -> Bitmap:
        return _packed(self._images[number].get_bitmap())

    def render(self, width: int, height: int, from_shown: Matrix) -> Bitmap:
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        from_units = PdfMatrix().scale(self._unit, self._unit).multiply(PdfMatrix(*from_shown))
        matrix, clip = from_units.to_raw(), raw.FS_RECTF(0, 0, width, height)
        flags = raw.FPDF_RENDER_LIMITEDIMAGECACHE
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self._page, matrix, clip, flags)
        return _packed(bitmap)

    def _load(self) -> None:
        try:
            self._pdf = pypdfium2.PdfDocument(self._meter)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise InputError("the PDF is encrypted; save a copy without its password") from None
            raise InputError("the PDF is damaged or has no pages; get a fresh copy") from None
        self._page = None
        self._meter.count = 0


def _user_units(file: BinaryIO) -> dict[int, float]:
    """PDFium has no call for these, and qpdf is loaded only for a file that may have one."""
    file.seek(0)
    tail = b""
    while block := file.read(1 << 20):
        if any(word in tail + block for word in (b"/UserUnit", b"/ObjStm")):
            break
        tail = block[-16:]
    else:
        return {}
    import pikepdf

    units = {}
    file.seek(0)
    with suppress(pikepdf.PikepdfError), pikepdf.open(file) as pdf:
        for index, page in enumerate(pdf.pages):
            with suppress(KeyError, TypeError, ValueError):
                if 0 < (unit := float(page.obj["/UserUnit"])) <= LARGEST_UNIT:
                    units[index] = unit
    return units


def _packed(bitmap: pypdfium2.PdfBitmap) -> Bitmap:
    return (bitmap.height, bitmap.width, bitmap.n_channels), bitmap.stride, bytes(bitmap.buffer)


def _objects(count: Any, get: Any, parent: Any) -> Iterator[Any]:
    return map(partial(get, parent), range(count(parent)))


def _images(
    page: pypdfium2.PdfPage, objects: Iterator[Any], to_page: PdfMatrix
) -> Iterator[tuple[Any, Placement]]:
    """At any depth of forms."""
    for handle in objects:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            matrix = pypdfium2.PdfObject(handle, page=page).get_matrix()
            inner = _objects(raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, handle)
            yield from _images(page, inner, matrix.multiply(to_page))
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            image = pypdfium2.PdfObject(handle, page=page)
            if all(size := image.get_px_size()):
                yield image, (size, image.get_matrix().multiply(to_page).get())
        elif kind == raw.FPDF_PAGEOBJ_PATH and _fill(handle) == PATTERN_GREY:
            left, bottom, right, top = pypdfium2.PdfObject(handle, page=page).get_bounds()
            box = PdfMatrix(right - left, 0, 0, top - bottom, left, bottom)
            yield None, (None, box.multiply(to_page).get())


def _fill(handle: Any) -> tuple[int, ...]:
    rgba = [ctypes.c_uint() for _ in range(4)]
    raw.FPDFPageObj_GetFillColor(handle, *rgba)
    return tuple(channel.value for channel in rgba[:3])


def _limit(seconds: float, memory: int) -> None:
    # Its watchdog is a native thread, which needs nothing from a Python that PDFium holds up.
    faulthandler.dump_traceback_later(seconds, exit=True)
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _serve(requests: io.BufferedReader, answers: BinaryIO) -> None:
    """Answer each (method, arguments, seconds, bytes of memory) with a result or an exception."""
    engine = Engine()
    answers.write(b"\0")  # it has started
    answers.flush()
    while requests.peek(1):
        method, arguments, seconds, memory = pickle.load(requests)
        _limit(seconds, memory)
        try:
            answer = getattr(engine, method)(*arguments)
        except pypdfium2.PdfiumError:
            answer = InputError("it is damaged; get a fresh copy")
        except (InputError, OSError) as error:
            answer = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()
        del answer


if __name__ == "__main__":
    _serve(sys.stdin.buffer, sys.stdout.buffer)  # type: ignore[arg-type]
