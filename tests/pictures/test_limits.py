"""Files that state more than they hold, and files with random damage."""

import contextlib
import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from picture_files import chunk, encoded, exif_of, handmade_png, icc_profile
from PIL import Image
from PIL.ExifTags import Base as Tag

from underprint import InputError
from underprint.pictures import decoders, load, png

SMALL = np.zeros((64, 64, 3), np.uint8)


def restated(format, marker, offset, size):
    """A small file whose header has `size` this far after the `marker`."""
    data = encoded(SMALL, format)
    start = data.index(marker) + offset
    return data[:start] + size + data[start + len(size) :]


def many_scans():
    data = encoded(SMALL, "JPEG", progressive=True)
    return data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 300 + data[-2:]


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (handmade_png(16_000, 16_000, 8, 2, b""), "250 megapixels"),
        (handmade_png(1, 2_000_000, 8, 2, b""), "1,000,000 on a side"),
        (restated("JPEG", b"\xff\xc0", 5, b"\xf0" * 4), "250 megapixels"),
        (restated("BMP", b"BM", 18, struct.pack("<2i", 60_000, 60_000)), "250 megapixels"),
        (restated("GIF", b"GIF", 6, b"\xf0" * 4), "250 megapixels"),
        (restated("TIFF", b"\0\1\4\0", 8, (2**30).to_bytes(4, "little")), "250 megapixels"),
        (restated("WEBP", b"\x9d\x01\x2a", 3, b"\xff\x3f" * 2), "178 megapixels"),
        (b"\0\0\0\x18ftypmp42", "not a picture"),
        (b"%PDF-1.7", "a PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_vast_file_is_refused_unread(tmp_path, head, cause):
    with (tmp_path / "vast").open("wb") as file:
        file.write(head)
        file.truncate(1 << 30)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            load(tmp_path / "vast")
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_a_file_has_a_limit_in_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(decoders, "MAX_FILE_BYTES", 1000)
    (tmp_path / "long").write_bytes(encoded(SMALL, "BMP"))
    with pytest.raises(InputError, match="the file is over the limit"):
        load(tmp_path / "long")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: encoded(SMALL, "JPEG")[:20] + bytes(10**6), "header does not end"),
        (lambda: restated("JPEG", b"\xff\xc0", 5, b"\x30" * 4), "too short for the size"),
        (many_scans, "200 scans"),
        (lambda: handmade_png(15_000, 15_000, 8, 2, bytes(99)), "Not enough image data"),
        (lambda: handmade_png(1, 1, 8, 0, bytes(2), after=chunk(b"IDAT") * 100), "chunks"),
        (lambda: handmade_png(9, 9, 8, 0, bytes(90), chunk(b"IHDR", bytes(13))), "one header"),
    ],
)
def test_a_small_file_that_would_take_long_is_refused(make, cause, monkeypatch):
    monkeypatch.setattr(png, "MAX_CHUNKS", 100)
    with pytest.raises(InputError, match=cause):
        load(make())


def test_a_jpeg_with_a_harmless_flaw_still_opens(cat):
    data = encoded(cat, "JPEG")
    assert np.array_equal(load(data).colour, Image.open(io.BytesIO(data)))
    padded = data.replace(b"\xff\xda", b"\0\0\xff\xda")
    assert np.array_equal(load(padded).colour, load(data).colour)


@given(
    width=st.integers(1, 9),
    layout=st.sampled_from([(0, 1), (4, 2), (2, 3), (6, 4)]),
    filters=st.lists(st.sampled_from([0, 1, 2, 2, 2, 3, 4]), min_size=1, max_size=20),
    piece=st.integers(1, 99),
)
def test_any_filters_in_any_chunks_decode_as_in_pillow(width, layout, filters, piece):
    rows = np.random.default_rng(0).integers(0, 256, (len(filters), 1 + width * layout[1]), "u1")
    rows[:, 0] = filters
    stream = zlib.compress(rows.tobytes())
    pieces = b"".join(chunk(b"IDAT", stream[n : n + piece]) for n in range(0, len(stream), piece))
    data = handmade_png(width, len(filters), 8, layout[0], b"")[:33] + pieces + chunk(b"IEND")
    assert np.array_equal(load(data).samples, np.atleast_3d(Image.open(io.BytesIO(data))))


XMP = b"""<x xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator>A</dc:creator></x>"""
TAGS = {Tag.Orientation: 6, Tag.XResolution: 72, Tag.YResolution: 72, Tag.Copyright: "Ada Byron"}
BODIES = {
    b"eXIf": exif_of(TAGS | {Tag.ResolutionUnit: 3}).tobytes()[6:],
    b"iTXt": b"XML:com.adobe.xmp\0\0\0\0\0" + XMP,
    b"iCCP": b"name\0\0" + zlib.compress(icc_profile(b"RGB "), 0),
    b"pHYs": struct.pack(">IIB", 3000, 3000, 1),
    b"cICP": bytes([12, 13, 0, 1]),
    b"gAMA": (45455).to_bytes(4),
    b"tRNS": bytes(6),
    b"IDAT": zlib.compress(bytes(14), 0),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", BODIES)
@settings(max_examples=40)
@given(changes=st.lists(st.tuples(st.integers(0, 999), st.binary(max_size=2)), max_size=3))
def test_a_damaged_chunk_is_refused_or_leaves_a_picture_that_saves(kind, changes):
    body = bytearray(BODIES[kind])
    for place, new in changes:
        body[place % len(body) : place % len(body) + 1] = new
    with contextlib.suppress(InputError):
        picture = load(handmade_png(2, 2, 8, 2, bytes(14), chunk(kind, bytes(body))))
        assert np.array_equal(load(picture.encode("png")).pixels, picture.pixels)
        picture.encode("tiff")
