"""One picture of a PDF that is being changed, as PDFium decodes it."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import pikepdf
from pikepdf import Dictionary, Name

from underprint.arrays import Pixels
from underprint.stamping.pdf.document import Document
from underprint.stamping.pdf.figures import Figure, size_of
from underprint.stamping.pdf.page import Page

_LONGEST_PAGE = 1000  # points


def decoded(document: Document, figure: Figure) -> Pixels:
    """In RGB, as a reader of the PDF gets it. This takes the place of the document's own file."""
    page = _page(document, figure, lambda pdf, index: pdf.copy_foreign(figure.pieces[index].image))
    return page.pixels(page.images[0]) if len(figure.pieces) == 1 else page.drawn(max(figure.size))


def opacity(document: Document, figure: Figure, masks: Sequence[dict[str, Any]]) -> Pixels | None:
    """H×W, from each piece's masks of whatever size and codec, by drawing black through them."""
    if not any(masks):
        return None

    def black(pdf: pikepdf.Pdf, index: int) -> Any:
        entries = {key: pdf.copy_foreign(mask) for key, mask in masks[index].items()}
        shape = {"/Width": 1, "/Height": 1, "/BitsPerComponent": 8, "/ColorSpace": Name.DeviceGray}
        return pdf.make_stream(b"\0", entries | shape | {"/Subtype": Name.Image})

    shown = _page(document, figure, black).drawn(max(figure.size))[..., 0]
    return np.asarray(cv2.resize(~shown, figure.size), np.uint8)


def _page(document: Document, figure: Figure, image: Callable[[pikepdf.Pdf, int], Any]) -> Page:
    (width, height), file = figure.size, io.BytesIO()
    zoom = _LONGEST_PAGE / max(width, height)
    with pikepdf.new() as pdf:
        names, commands = Dictionary(), [f"{zoom:.9f} 0 0 {zoom:.9f} 0 0 cm"]
        for index, (original, left, top) in enumerate(figure.pieces):
            across, down = size_of(original)
            names[f"/I{index}"] = image(pdf, index)
            commands.append(f"q {across} 0 0 {down} {left} {height - top - down} cm /I{index} Do Q")
        page = pdf.add_blank_page().obj
        page.MediaBox = [0, 0, width * zoom, height * zoom]
        page.Resources = Dictionary(XObject=names)
        page.Contents = pdf.make_stream("\n".join(commands).encode())
        pdf.save(file, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    document.open(file.getvalue())
    return Page(document, 0)
