"""Opening a PDF, and going through its pages in bounded memory."""

import io
import threading
from collections.abc import Generator
from contextlib import closing
from typing import BinaryIO

import pypdfium2
from pypdfium2 import raw

from underprint.errors import InputError
from underprint.stamping.pdf import Source

MOST_PAGES = 2000
MOST_BYTES = 2 << 30
REOPEN_AFTER = 64 << 20  # bytes: PDFium keeps every stream that it has read until it is closed

# PDFium is not thread-safe, even across documents. Every call holds this, and no search does.
# Reentrant, since the collector may close an abandoned document in a thread that holds it.
pdfium_lock = threading.RLock()


class _Meter(io.RawIOBase):
    """A file that counts the bytes read from it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.count = file, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self.count += len(buffer)
        return self._file.readinto(buffer)  # type: ignore[attr-defined]


def pages(source: Source) -> Generator[pypdfium2.PdfPage, None, None]:
    """Each page in turn, open until the next one is asked for."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        if file.seek(0, io.SEEK_END) > MOST_BYTES:
            raise InputError(f"the PDF is over the limit of {MOST_BYTES >> 30} GiB; split it")
        index, count = 0, 1
        while index < count:
            with closing(_Document(file)) as document:
                count = document.page_count
                while index < count and not document.is_full:
                    yield document.turn_to(index)
                    index += 1


class _Document:
    def __init__(self, file: BinaryIO) -> None:
        self._meter = _Meter(file)
        self._page: pypdfium2.PdfPage | None = None
        with pdfium_lock:
            try:
                self._pdf = pypdfium2.PdfDocument(self._meter)
            except pypdfium2.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    raise InputError(
                        "the PDF is encrypted; save a copy without its password"
                    ) from error
                raise InputError("the PDF is damaged or has no pages; get a fresh copy") from error
            self.page_count = len(self._pdf)
            mended = not raw.FPDF_DocumentHasValidCrossReferenceTable(self._pdf)
        self._meter.count = 0
        file.seek(max(0, file.seek(0, io.SEEK_END) - 1024))
        # PDFium would show what is left of such a file, and its lost stamps would go unreported.
        if mended and b"%%EOF" not in file.read():
            self.close()
            raise InputError("the PDF is cut short; get a fresh copy")
        if self.page_count > MOST_PAGES:
            self.close()
            raise InputError(
                f"the PDF has {self.page_count} pages, over the limit of {MOST_PAGES}; split it"
            )

    @property
    def is_full(self) -> bool:
        return self._meter.count > REOPEN_AFTER

    def turn_to(self, index: int) -> pypdfium2.PdfPage:
        with pdfium_lock:
            if self._page is not None:
                self._page.close()
            try:
                self._page = self._pdf[index]
                # A photo in a form field or an annotation joins the page, in memory only.
                if raw.FPDFPage_Flatten(self._page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
                    self._page.close()
                    self._page = self._pdf[index]
            except pypdfium2.PdfiumError as error:
                raise InputError(f"page {index + 1} is damaged; get a fresh copy") from error
            return self._page

    def close(self) -> None:
        with pdfium_lock:
            self._pdf.close()
