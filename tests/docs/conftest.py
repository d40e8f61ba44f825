"""Small sample files, under the names that the manual uses."""

import io
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from certificates import issue
from pdf_files import Pdf
from PIL import Image

import underprint as up

PHOTO_FOLDERS = (
    "holiday",
    "downloads",
    "photos",
    "other-photos",
    "paintings",
    "PAINTINGS",
    "DESKS",
)


def encoded(pixels, name):
    file = io.BytesIO()
    format = Image.registered_extensions()[Path(name).suffix]
    Image.fromarray(pixels).save(file, format, quality=92)
    return file.getvalue()


def on_paper(*pictures):
    """Pictures of one size, side by side on a pale ground."""
    return np.hstack(
        [np.pad(p, ((60, 60), (60, 60), (0, 0)), constant_values=245) for p in pictures]
    )


@pytest.fixture(scope="session")
def sample(astronaut, coffee, cat):
    """Gives the bytes of the file with a name, or None. Some depend on the example's secrets."""
    photo, small = coffee[40:296, 100:484], cat[60:188, 120:248]
    signer = dict(zip(("chain.pem", "key.pem"), issue(), strict=True))
    plain = {
        "photo": photo,
        "cover": coffee[100:228, 200:328],
        "secret": small,
        "painting": small,
        "portrait": astronaut[:320, 90:346],
    }

    @cache
    def stamped(key, number=123):
        return up.stamp(photo, f"example.org/p/{number}", key=key).pixels

    def scan(key):
        pdf, place = Pdf(), "384 0 0 256 100 400"
        pdf.page((pdf.image(stamped(key)), place)).page().page()
        return pdf.page((pdf.image(stamped(key, 207)), place)).encode()

    @cache
    def make(name, key=None, password=None):
        stem = Path(name).stem
        if name in signer:
            return signer[name]
        if name == "plans.pdf":
            return Pdf().page().encode()
        if name == "brochure.pdf":
            pdf = Pdf()
            logo = pdf.image(small[:48, :48]), "24 0 0 24 100 700"
            return pdf.page((pdf.image(photo, jpeg=True), "192 0 0 128 100 400"), logo).encode()
        if name == "scan.pdf":
            return scan(key)
        if name == "carrier.png":
            return up.hide(plain["cover"], data="Meet at noon", password=password).encode("png")
        if Path(name).suffix not in (".jpg", ".png"):
            return None
        if stem == "contact-sheet":
            return encoded(on_paper(stamped(key), stamped(key, 124)), name)
        if stem in ("screenshot", "photo-of-page", "photo-of-card"):
            return encoded(on_paper(stamped(key)), name)
        return encoded(plain[stem], name) if stem in plain else None

    return make


@pytest.fixture
def supply(sample):
    """Puts in the current folder those of the names that are samples, and are not there yet."""

    def put(names, *, key=None, password=None):
        for name in names:
            path = Path(name)
            if path.name in PHOTO_FOLDERS and not path.exists():
                path.mkdir()
                for each in ("cover.png", "secret.png"):
                    (path / each).write_bytes(sample(each))
            elif name == path.name and not path.exists() and (data := sample(name, key, password)):
                path.write_bytes(data)

    return put
