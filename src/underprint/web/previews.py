"""Pictures for a browser to show: upright, no larger than a screen, and in a format it knows."""

import math
from base64 import b64encode
from contextlib import closing
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
from pydantic import BaseModel, Field

from underprint.errors import InputError
from underprint.pictures import Picture, png

LONG_SIDE = 1600


class View(BaseModel):
    width: float = Field(description="Of the whole upright picture in pixels, or a page in points.")
    height: float
    preview: str = Field(description="A PNG of at most 1600 pixels a side, as a data: URL.")
    notes: list[str] = []
    pages: int | None = Field(None, description="How many there are, in a PDF.")


def view(picture: Picture) -> View:
    height, width = picture.colour.shape[:2]
    return View(width=width, height=height, preview=preview(picture), notes=list(picture.notes))


def preview(picture: Picture) -> str:
    """Lossless, and in the picture's colour space, so that two previews differ only as they do."""
    alpha = None if picture.alpha is None else shrunk(picture.alpha)
    samples = replace(picture, colour=np.atleast_3d(shrunk(picture.colour)), alpha=alpha).samples
    return "data:image/png;base64," + b64encode(png.write(samples, picture.metadata)).decode()


def shrunk(samples: np.ndarray) -> np.ndarray:
    """H×W or H×W×C, averaged over whole squares of pixels to fit `LONG_SIDE`."""
    factor = math.ceil(max(samples.shape[:2]) / LONG_SIDE)
    if factor == 1:
        return samples
    height, width = (max(1, side // factor) for side in samples.shape[:2])
    # Dropping the part squares at the edges keeps OpenCV on its fast path.
    whole = samples[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def page_view(pdf: bytes, number: int) -> View:
    """One page of a PDF, counted from 1."""
    from underprint.stamping.pdf.document import pages, pdfium_lock

    with closing(pages(pdf)) as document:
        page = next(islice(document, number - 1, None), None)
        if page is None:
            raise InputError(f"the PDF has no page {number}")
        with pdfium_lock:
            (width, height), count = page.get_size(), len(page.pdf)
            with closing(page.render(LONG_SIDE / max(width, height), rev_byteorder=True)) as bitmap:
                pixels = np.array(bitmap.to_numpy()[..., :3])
    return View(width=width, height=height, preview=preview(Picture(pixels)), pages=count)
