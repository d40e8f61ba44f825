import contextlib
import io
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pikepdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pdf_files import Pdf
from PIL import Image

import underprint as up
from underprint.stamping.pdf import document, engine, reader

PLACE = "225 0 0 150 100 500"
CORNERS = [(100, 150), (325, 150), (325, 300), (100, 300)]
FORM = "/Subtype /Form /BBox [0 0 600 800]"


@pytest.fixture(scope="module")
def first(cat):
    return up.stamp(cat[:, :450], "first").pixels


@pytest.fixture(scope="module")
def second(coffee):
    return up.stamp(coffee[50:350, :450], "second", medium="print").pixels


def the_only_stamp(pdf, corners=CORNERS, text="first"):
    (reading,) = up.read_all(pdf.encode())
    assert (reading.text, reading.page) == (text, 1)
    assert np.abs(np.subtract(reading.corners, corners)).max() < 1.5


@pytest.mark.parametrize(
    ("matrix", "entries", "corners"),
    [
        (PLACE, "", CORNERS),
        ("9 0 0 60 10 10", "", [(10, 730), (19, 730), (19, 790), (10, 790)]),
        ("160 120 -90 120 200 100", "", [(110, 580), (270, 460), (360, 580), (200, 700)]),
        (PLACE, "/Rotate 90", [(650, 100), (650, 325), (500, 325), (500, 100)]),
        (PLACE, "/CropBox [50 0 600 700]", np.subtract(CORNERS, (50, 100))),
        (PLACE, "/UserUnit 1.5", np.multiply(CORNERS, 1.5)),
    ],
    ids=["upright", "tiny and squashed", "turned", "turned page", "cropped page", "user unit"],
)
def test_corners_are_in_points_on_the_page_as_shown(first, matrix, entries, corners):
    pdf = Pdf()
    the_only_stamp(pdf.page((pdf.image(first), matrix), entries=entries), corners)


@pytest.mark.parametrize("jpeg", [False, True])
def test_a_cmyk_picture(second, jpeg):
    inks, pdf = np.asarray(Image.fromarray(second).convert("CMYK")), Pdf()
    image = pdf.image(inks, "/Decode [1 0 1 0 1 0 1 0]" if jpeg else "", jpeg=jpeg)
    the_only_stamp(pdf.page((image, PLACE)), text="second")


def test_a_picture_under_a_soft_mask(first):
    pdf, alpha = Pdf(), np.tile(np.arange(256, dtype=np.uint8), (8, 1))
    the_only_stamp(pdf.page((pdf.image(first, f"/SMask {pdf.image(alpha)} 0 R"), PLACE)))


@pytest.mark.parametrize(("rows", "columns"), [(2, 1), (300, 1), (4, 3)])
def test_strips_and_tiles_are_one_picture(first, rows, columns):
    pdf, width, height = Pdf(), 225 / columns, 150 / rows
    pieces = [
        (pdf.image(tile), f"{width} 0 0 {height} {100 + x * width} {650 - (y + 1) * height}")
        for y, strip in enumerate(np.vsplit(first, rows))
        for x, tile in enumerate(np.hsplit(strip, columns))
    ]
    the_only_stamp(pdf.page(*pieces))


def test_a_user_unit_in_an_object_stream_scales_what_is_rendered(first):
    pdf, file = Pdf(), io.BytesIO()
    halves = zip(np.vsplit(first, 2), ("450 0 0 150 100 500", "450 0 0 150 100 350"), strict=True)
    pdf.page(*((pdf.image(half), place) for half, place in halves), entries="/UserUnit .5")
    pikepdf.open(io.BytesIO(pdf.encode())).save(
        file, object_stream_mode=pikepdf.ObjectStreamMode.generate
    )
    (reading,) = up.read_all(file.getvalue())
    assert np.abs(reading.corners - np.subtract(CORNERS, (50, 75))).max() < 1.5


def test_turned_strips_inside_forms(first):
    pdf = Pdf()
    strips = [
        (pdf.image(strip), f"200 0 0 5 0 {145 - 5 * y}")
        for y, strip in enumerate(np.vsplit(first, 30))
    ]
    inner = pdf.drawing(f"{FORM} /Matrix [.8 .6 -.6 .8 100 0]", *strips)
    pdf.page((pdf.drawing(FORM, (inner, "1 0 0 1 60 40")), "1 0 0 1 40 60"))
    the_only_stamp(pdf, [(110, 580), (270, 460), (360, 580), (200, 700)])


def test_a_photo_in_a_form_field(first):
    pdf = Pdf()
    look = pdf.drawing("/Subtype /Form /BBox [0 0 9 6]", (pdf.image(first), "9 0 0 6 0 0"))
    field = pdf.add(f"/Subtype /Widget /FT /Btn /Rect [100 500 325 650] /AP << /N {look} 0 R >>")
    the_only_stamp(pdf.page(entries=f"/Annots [{field} 0 R]"))


def test_a_shape_filled_with_a_picture(first):
    pdf = Pdf()
    tiling = "/PatternType 1 /PaintType 1 /TilingType 1 /BBox [0 0 600 800] /XStep 600 /YStep 800"
    pattern = pdf.drawing(tiling, (pdf.image(first), PLACE))
    fill = b"/Pattern cs /P scn 100 500 225 150 re f"
    the_only_stamp(pdf.page(content=fill, resources=f"/Pattern << /P {pattern} 0 R >>"))


def test_pictures_that_touch_keep_their_own_stamps(first, second):
    pdf = Pdf()
    pdf.page((pdf.image(first), PLACE), (pdf.image(second), "225 0 0 150 325 500"))
    readings = up.read_all(pdf.encode())
    assert [reading.text for reading in readings] == ["first", "second"]
    assert np.abs(np.subtract(readings[0].corners, CORNERS)).max() < 1.5


@pytest.fixture(scope="module")
def booklet(first, second):
    pdf = Pdf()
    one, two = pdf.image(first), pdf.image(second, jpeg=True)
    pdf.page().page((one, "90 0 0 60 9 9"), (two, PLACE)).page((one, "90 0 0 60 900 9"))
    return pdf.page((one, PLACE)).encode()


def test_stamps_come_by_page_and_from_the_top(booklet):
    found = [(reading.page, reading.text) for reading in up.read_all(booklet)]
    assert found == [(2, "second"), (2, "first"), (4, "first")]
    assert up.read(booklet) == up.read_all(booklet)[0]


def test_a_long_document_is_reopened_on_the_way(booklet, monkeypatch):
    monkeypatch.setattr(engine, "REOPEN_AFTER", 0)
    pdfium = engine.Engine()
    assert [len(pdfium.turn_to(index)[2]) for index in range(pdfium.open(booklet))] == [0, 2, 1, 1]
    assert pdfium.decode(0)[0] == (300, 450, 3)


def test_threads_read_at_once(booklet):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(up.read_all, [booklet] * 4)) == [up.read_all(booklet)] * 4


@pytest.mark.skipif(os.name == "nt", reason="it has no /dev/fd")
@pytest.mark.parametrize("deleted", [False, True])
def test_a_file_that_is_named_by_its_descriptor(first, tmp_path, deleted):
    pdf, path = Pdf(), tmp_path / "a.pdf"
    path.write_bytes(pdf.page((pdf.image(first), PLACE)).encode())
    with path.open("rb") as file:
        if deleted:
            path.unlink()
        assert up.read(f"/dev/fd/{file.fileno()}").text == "first"


@pytest.mark.skipif(not shutil.which("false"), reason="it stands in for a host that is no Python")
def test_a_reader_that_cannot_start_does_not_blame_the_file(monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with pytest.raises(up.UnderprintError, match="did not start"):
        up.read_all(with_picture())


def test_a_letterhead_is_searched_once(first, monkeypatch):
    searches, gather = [], reader.gather
    monkeypatch.setattr(reader, "gather", lambda *each: searches.append(1) or gather(*each))
    pdf = Pdf()
    logo = pdf.image(first)
    for _ in range(50):
        pdf.page((logo, PLACE))
    assert [reading.page for reading in up.read_all(pdf.encode())] == list(range(1, 51))
    assert len(searches) == 1


def test_the_command_names_each_page(command, tmp_path, booklet):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.PDF").write_bytes(booklet)
    (tmp_path / "in/b.pdf").write_bytes(Pdf().page().encode())
    assert command("read", "in/a.PDF").out == "page 2: second\npage 2: first\npage 4: first\n"
    full, empty = map(json.loads, command("read", "in", "--json").out.splitlines())
    assert (full["text"], full["page"], empty["status"]) == ("second", 2, 1)
    assert [stamp["page"] for stamp in full["stamps"]] == [2, 2, 4]
    assert "not a frame" in command("read", "--together", "in/a.PDF").err


def encrypted():
    pdf, hashes = Pdf().page(), f"/O <{'ab' * 32}> /U <{'cd' * 32}>"
    lock = pdf.add(f"/Filter /Standard /V 1 /R 2 /P -4 {hashes}")
    return pdf.encode(f"/Encrypt {lock} 0 R /ID [<00> <00>]")


def with_picture(**options):
    pdf = Pdf()
    return pdf.page().page((pdf.image(np.zeros((99, 99, 3), np.uint8), **options), PLACE)).encode()


def too_long():
    pdf = Pdf()
    for _ in range(document.MOST_PAGES + 1):
        pdf.page()
    return pdf.encode()


def too_many_pixels():
    pdf = Pdf()
    image = pdf.image(np.zeros((1, 1), np.uint8), size=(15_000, 15_000))
    return pdf.page(*((image, f"9 0 0 9 {20 * n} 9") for n in range(10))).encode()


@pytest.mark.parametrize(("limit", "value"), [("SECONDS", 0.2), ("MEMORY", 100 << 20)])
def test_forms_that_multiply_are_stopped_by_either_limit(monkeypatch, limit, value):
    monkeypatch.setattr(document, limit, value)
    pdf = Pdf()
    form = pdf.add(FORM, b"0 0 9 9 re f")
    for _ in range(12):
        form = pdf.drawing(FORM, *[(form, "1 0 0 1 0 0")] * 10)
    with pytest.raises(up.InputError, match=r"page 1: .*time or memory"):
        up.read_all(pdf.page((form, "1 0 0 1 0 0")).encode())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (encrypted, "is encrypted"),
        (lambda: b"%PDF-1.7\n" + bytes(999), "is damaged"),
        (lambda: with_picture() + b"9 0 obj << /Length 9999 >> stream" + bytes(5000), "cut short"),
        (lambda: with_picture(jpeg=True).replace(b"\xff\xc0", b"\0\0"), "page 2: .* damaged"),
        (lambda: with_picture(size=(60_000, 60_000)), "page 2: .* megapixels"),
        (too_many_pixels, "page 1: over 2000 megapixels in all"),
        (too_long, "2001 pages"),
    ],
)
def test_a_bad_pdf_is_refused_by_its_cause(tmp_path, make, cause):
    (tmp_path / "bad.pdf").write_bytes(make())
    with pytest.raises(up.InputError, match=rf"bad\.pdf: .*{cause}"):
        up.read(tmp_path / "bad.pdf")


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from(b"09-. /<R\xff")), max_size=4))
def test_damage_gives_a_refusal_or_no_stamp(changes):
    pdf = Pdf()
    strip = pdf.image(np.zeros((12, 20, 3), np.uint8))
    form = pdf.drawing(FORM, (strip, "20 0 0 12 0 0"), (strip, "20 0 0 12 0 12"))
    file = bytearray(pdf.page((form, "2 0 0 2 9 9"), entries="/Rotate 90").encode())
    for place, byte in changes:
        file[int(place * len(file))] = byte
    with contextlib.suppress(up.InputError):
        assert up.read_all(file) == []
