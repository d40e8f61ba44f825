"""Form fields that several endpoints take, and opening an uploaded picture."""

from contextlib import suppress
from typing import Annotated

from fastapi import File, Form

from underprint.pictures import Picture, load
from underprint.pictures.decoders import SIGNATURE_BYTES, identify, open_header
from underprint.web.problems import FieldError, blaming

# Enough for a medium-format camera. A larger result might not fit in a browser's longest string.
MOST_PIXELS = 110_000_000

PictureFile = Annotated[bytes, File(description="The picture's file, as it is.")]
Key = Annotated[str | None, Form(description="Without one, anyone can read the stamp.")]
Method = Annotated[str | None, Form(description="One of those that /api/methods lists.")]


def opened(data: bytes, field: str) -> Picture:
    """The picture in an upload, or a refusal that is laid on its `field`."""
    width = height = 0
    with suppress(Exception):  # `load` names the fault in a header
        width, height = open_header(data, identify(data[:SIGNATURE_BYTES])).size
    if width * height > MOST_PIXELS:
        raise FieldError(
            field,
            f"{width}×{height} pixels is over this page's limit of {MOST_PIXELS // 10**6} "
            "megapixels; shrink it, or use the underprint command",
        )
    with blaming(field):
        return load(data)
