"""Pictures for a browser to show: upright, no larger than a screen, and in a format it knows."""

from base64 import b64encode
from contextlib import closing

import cv2
import numpy as np
from pydantic import BaseModel, Field

from underprint.errors import InputError
from underprint.pictures import Picture, png
from underprint.pictures.colour import needs_colour_chunks
from underprint.pictures.writing import encode_jpeg
from underprint.stamping.pdf.document import Document
from underprint.stamping.pdf.page import Page

LONG_SIDE = 2048
PAGE_SIDE = 1400


class View(BaseModel):
    width: float = Field(description="Of the whole upright picture in pixels, or a page in points.")
    height: float
    preview: str = Field(description="At most 2048 pixels a side, as a data: URL.")
    notes: list[str] = []
    pages: int | None = Field(default=None, description="How many there are, in a PDF.")


def view(picture: Picture) -> View:
    height, width = picture.colour.shape[:2]
    return View(width=width, height=height, preview=preview(picture), notes=list(picture.notes))


def preview(picture: Picture) -> str:
    """A data: URL, in the picture's colour space. It is exact unless the picture was shrunk."""
    alpha = None if picture.alpha is None else shrunk(picture.alpha)
    small = Picture(np.atleast_3d(shrunk(picture.colour)), alpha, picture.metadata)
    whole = small.colour.shape == picture.colour.shape
    if whole or not small.is_opaque or needs_colour_chunks(small.metadata):
        format, data = "png", png.write(small.samples, small.metadata)
    else:
        format, data = "jpeg", encode_jpeg(small, 90, "4:2:0")
    return f"data:image/{format};base64,{b64encode(data).decode()}"


def shrunk(samples: np.ndarray, halvings: int | None = None) -> np.ndarray:
    """H×W or H×W×C, halved until it fits `LONG_SIDE`: OpenCV is fastest at exactly a half."""
    for _ in range(halvings_to_fit(samples) if halvings is None else halvings):
        height, width = (max(1, side // 2) for side in samples.shape[:2])
        even = samples[: 2 * height, : 2 * width]
        samples = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    return samples


def halvings_to_fit(samples: np.ndarray) -> int:
    return (max(samples.shape[:2]) // (LONG_SIDE + 1)).bit_length()


def page_view(pdf: bytes, number: int) -> View:
    """One page of a PDF, counted from 1."""
    with closing(Document(pdf)) as document:
        if number > document.page_count:
            raise InputError(f"the PDF has no page {number}", about="page")
        page = Page(document, number - 1)
        shown = preview(Picture(page.drawn(PAGE_SIDE)))
    return View(width=page.size[0], height=page.size[1], preview=shown, pages=document.page_count)
