"""The proof sheet: stamps at true sizes, for trying a real printer and phone."""

import io
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from underprint.api.stamping import read
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError, NothingFound
from underprint.pictures import Picture, PictureLike, load
from underprint.stamping import DEFAULT_METHOD, SMALLEST_PRINT, Stamp, stamp_method
from underprint.stamping.earlier import find_earlier
from underprint.stamping.pdf.document import Document
from underprint.stamping.pdf.page import Page
from underprint.stamping.registry import Readers
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.writing import write_stamp

SAMPLE = Path(__file__).with_name("astronaut.jpg")  # Eileen Collins, by NASA; public domain
DOTS_PER_CM = 160
PAGE = (21.0, 27.9)  # cm: as wide as A4 and as tall as Letter, so that it fits both
MARGIN, GAP = 1.8, 1.2
ROWS = ((1, 1.5, 2, 2.5, 3), (4, 5))  # sides in cm
INSTRUCTIONS = """Print at 100% (actual size). Photograph one stamp from 10 to 15 cm away, in focus,
then read the photo with Underprint. Each stamp names its own size, and needs no key."""

Box = tuple[int, int, int, int]


def proof_sheet(picture: PictureLike | None = None) -> bytes:
    """A one-page PDF of the picture's central square, with a long and a short message a size."""
    photo = Image.fromarray(appearance(load(SAMPLE if picture is None else picture)))
    method, key = stamp_method(DEFAULT_METHOD), stamp_key(None)
    find_earlier(Scene(np.asarray(photo)), key, Readers())  # it refuses a stamped picture
    page = Image.new("RGB", (_dots(PAGE[0]), _dots(PAGE[1])), "white")
    _write(page, MARGIN, 1.3, "Underprint proof sheet", 0.6)
    _write(page, MARGIN, 2.2, INSTRUCTIONS, 0.34)
    placed: dict[str, Box] = {}
    top = 3.9
    for length, words in ((32, ": your printer passed"), (8, "")):
        for row in ROWS:
            left = MARGIN
            for side in row:
                message = f"{side} cm{words}".ljust(length, ".")
                square = ImageOps.fit(photo, (_dots(side),) * 2, Image.Resampling.LANCZOS)
                # The smallest are there to show where a printer gives out.
                order = Stamp(message.encode(), key, "print", print_size=max(side, SMALLEST_PRINT))
                stamped = write_stamp(method, load(square), order, None)
                placed[message] = _place(page, stamped, left, top)
                _write(page, left, top + side + 0.25, f"{side} cm, {length} bytes", 0.26)
                left += side + GAP
            top += max(row) + GAP + 0.1
    ImageDraw.Draw(page).rectangle([_dots(v) for v in (MARGIN, top, MARGIN + 10, top + 0.06)], 0)
    _write(page, MARGIN, top + 0.2, "This bar is 10 cm long at the right scale.", 0.26)

    file = io.BytesIO()
    page.save(file, "PDF", resolution=DOTS_PER_CM * 2.54, quality=97, subsampling="4:4:4")
    _read_back(file.getvalue(), placed)
    return file.getvalue()


def _dots(centimetres: float) -> int:
    return round(centimetres * DOTS_PER_CM)


def _write(page: Image.Image, left: float, top: float, text: str, height: float) -> None:
    font = ImageFont.load_default(_dots(height))
    ImageDraw.Draw(page).text((_dots(left), _dots(top)), text, "black", font, spacing=_dots(0.15))


def _place(page: Image.Image, stamped: Picture, left: float, top: float) -> Box:
    image = stamped.to_pil()
    box = (_dots(left), _dots(top), _dots(left) + image.width, _dots(top) + image.height)
    page.paste(image, box)
    return box


def _read_back(pdf: bytes, placed: dict[str, Box]) -> None:
    with closing(Document(pdf)) as document:
        page = Page(document, 0)
        sheet = Image.fromarray(page.pixels(*page.images))
    try:
        intact = all(read(sheet.crop(box)).text == message for message, box in placed.items())
    except NothingFound:
        intact = False
    if not intact:
        raise InputError("the sheet's stamps did not read back; use another picture")
