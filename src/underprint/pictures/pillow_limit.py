"""Lifting Pillow's limit on a picture's size where ours applies, and nowhere else in the process.

Its readers check that limit as they parse a header, and its only setting is a global one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

_is_lifted = ContextVar("is_lifted", default=False)
_pillows_check = Image._decompression_bomb_check


@contextmanager
def lifted(for_format: str | None) -> Iterator[None]:
    """Only for JPEG and TIFF. Some other readers take the memory before a size can be refused."""
    token = _is_lifted.set(for_format in ("JPEG", "TIFF"))
    try:
        yield
    finally:
        _is_lifted.reset(token)


def _check(size: tuple[int, int], **options: Any) -> None:
    if not _is_lifted.get():
        _pillows_check(size, **options)


Image._decompression_bomb_check = _check
