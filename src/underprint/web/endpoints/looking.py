"""Previews and comparisons."""

from typing import Annotated

from fastapi import APIRouter, Form

from underprint.detection import open_suspect
from underprint.stamping.pdf import as_pdf
from underprint.web import comparison
from underprint.web.previews import View, page_view, view
from underprint.web.uploads import PictureFile, opened

router = APIRouter()

Share = Annotated[float | None, Form(ge=0, le=1, description="A close-up's centre.")]


@router.post("/preview")
def preview(picture: PictureFile) -> View:
    """Draw a picture as the jobs see it. Only Detect goes on to take one with a wrong checksum."""
    return view(opened(picture, "picture", open_suspect))


@router.post("/preview/page")
def preview_page(picture: PictureFile, page: Annotated[int, Form(ge=1, le=10**6)] = 1) -> View:
    """Draw what `read` takes: a picture, or a page of a PDF."""
    if not as_pdf(picture):
        return preview(picture)
    return page_view(picture, page)


@router.post("/compare")
def compare(
    before: PictureFile, after: PictureFile, x: Share = None, y: Share = None
) -> comparison.Comparison:
    """Draw a picture, its result and their difference; given `x` and `y`, in close-up."""
    centre = None if x is None or y is None else (x, y)
    return comparison.compare(opened(before, "before"), opened(after, "after"), centre)
