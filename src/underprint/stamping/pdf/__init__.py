"""Stamps in a PDF, scanned or exported."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from underprint.errors import InputError
from underprint.pictures.decoders import identify

Source = bytes | Path


def as_pdf(source: object) -> Source | None:
    """The bytes or the path, if they are a PDF's. Anything else is left for `pictures.load`."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source) if _is_pdf(bytes(source[:1024])) else None
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
        try:
            with Path(source).open("rb") as file:
                return Path(source) if _is_pdf(file.read(1024)) else None
        except OSError:
            return None
    return None


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Start a refusal with the PDF's path, if it has one."""
    try:
        yield
    except InputError as error:
        if isinstance(source, bytes):
            raise
        raise error.within(source) from error


def _is_pdf(head: bytes) -> bool:
    """Viewers allow some text before the header. A picture's comment may quote one, too."""
    if b"%PDF-" not in head:
        return False
    try:
        identify(head)
    except InputError:
        return True
    return False
