"""A cover or a secret picture at another size."""

from dataclasses import replace

import numpy as np
from PIL import Image

from underprint.errors import InputError
from underprint.pictures import Picture, load


def resized(picture: Picture, width: int, height: int) -> Picture:
    """Its samples and profile, and no other metadata."""
    # Pillow weights the colour by alpha as it resizes, so hidden colour leaves no fringe.
    return load(picture.to_pil().resize((width, height), Image.Resampling.LANCZOS))


def size_within(cover: Picture, max_size: int | None) -> tuple[int, int]:
    """Its width and height, once the longer is at most `max_size`."""
    height, width = cover.colour.shape[:2]
    if max_size is None:
        return width, height
    if isinstance(max_size, bool) or not isinstance(max_size, int | np.integer) or max_size < 1:
        raise InputError(
            f"cannot shrink it to {max_size!r}; give a whole number of pixels, such as 1600",
            about="max_size",
        )
    scale = min(1, int(max_size) / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrunk(cover: Picture, max_size: int | None) -> Picture:
    """The cover at `size_within`, with its metadata, and a note if it had to shrink."""
    width, height = size_within(cover, max_size)
    if (height, width) == cover.colour.shape[:2]:
        return cover
    small = resized(cover, width, height)
    notes = *cover.notes, f"the cover was shrunk to {width}×{height}"
    return replace(small, metadata=cover.metadata, notes=notes, dropped=cover.dropped)
