"""Form fields that several endpoints take, and opening an uploaded picture."""

from collections.abc import Callable
from typing import Annotated

from fastapi import File, Form

from underprint.errors import InputError
from underprint.pictures import Picture, is_large, load
from underprint.web.admission import wait_for_room

PictureFile = Annotated[bytes, File(description="The picture's file, as it is.")]
OriginalFile = Annotated[bytes | None, File(description="The unstamped original's file.")]
Key = Annotated[str | None, Form(description="Without one, anyone can read the stamp.")]
Method = Annotated[str | None, Form(description="One of those that /api/methods lists.")]


def opened(data: bytes, field: str, opener: Callable[[bytes], Picture] | None = None) -> Picture:
    """The picture in an upload, or a refusal that is laid on its `field`."""
    if is_large(data):
        wait_for_room()
    try:
        return (opener or load)(data)
    except InputError as error:
        error.about = field
        raise
