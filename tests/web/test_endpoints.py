"""The JSON endpoints, as a script would call them."""

import base64
import io
import re
import struct
import time
import zlib

import numpy as np
import pytest
from fastapi.testclient import TestClient
from jargon import COMMAND, NOT_FOR_THE_PAGE
from pdf_files import Pdf
from picture_files import exif_of
from PIL import Image
from PIL.ExifTags import Base as Tag

import underprint as up
from underprint.hiding import hiding_method_names
from underprint.pictures import load
from underprint.stamping import stamp_method_names
from underprint.web import scans
from underprint.web.app import create_app


def shown(data_url):
    return load(base64.b64decode(data_url.partition(",")[2]))


def test_methods_come_from_the_registries(client):
    installed = client.get("/api/methods").json()
    assert tuple(method["name"] for method in installed["hide"]) == hiding_method_names()
    assert tuple(method["name"] for method in installed["stamp"]) == stamp_method_names()


def test_a_stamp_keeps_its_format_and_reads_only_under_its_key(client, coffee, encoded):
    files = {"picture": ("Café.JPG", encoded(coffee, "JPEG"))}
    answer = client.post("/api/stamp", files=files, data={"message": "né", "key": "k"}).json()
    assert answer["file"]["name"] == "Café-stamped.jpg"
    files = {"picture": base64.b64decode(answer["file"]["base64"])}
    assert files["picture"].startswith(b"\xff\xd8")
    (reading,) = client.post("/api/read", files=files, data={"key": "k"}).json()["readings"]
    assert (reading["text"], reading["hex"]) == ("né", "6ec3a9")
    assert client.post("/api/read", files=files, data={"method": "modem"}).status_code == 404


def test_a_stamp_takes_a_format_a_quality_and_a_choice_of_metadata(client, cat, encoded):
    exif = exif_of({Tag.ImageDescription: "A caption", Tag.CameraSerialNumber: "BODY4711"})
    files = {"picture": ("a.jpg", encoded(cat, "JPEG", exif=exif))}

    def stamp(**form):
        answer = client.post("/api/stamp", files=files, data={"message": "m"} | form).json()
        return answer, base64.b64decode(answer["file"]["base64"])

    answer, file = stamp(quality="99")
    assert answer["notes"] == ["removed: serial numbers"]
    assert b"A caption" in file and b"BODY4711" not in file
    assert load(file).metadata.jpeg_quality == 99
    answer, file = stamp(format="avif", metadata="all")
    assert (answer["file"]["name"], file[4:12]) == ("a-stamped.avif", b"ftypavif")
    assert b"BODY4711" in file


def test_a_key_that_finds_only_an_unkeyed_stamp_says_so(client, stamped):
    advice = (
        "only one with no key, which anyone could have made; to read that one, empty the Key box"
    )
    form = {"key": "k", "method": "modem"}
    for file in stamped.encode("png"), encoded_pdf(stamped):
        answer = client.post("/api/read", files={"picture": file}, data=form)
        assert answer.status_code == 404 and answer.json()["error"].endswith(advice)
    scan = client.post("/api/scan", files={"frame": stamped.encode("png")}, data=form).json()
    assert scan["reading"] is None and scan["note"].endswith(advice)


def encoded_pdf(picture):
    pdf = Pdf()
    return pdf.page((pdf.image(picture.pixels), "300 0 0 200 0 0")).encode()


def test_reveal_and_detect_pass_their_notes_on(client, cat, encoded):
    inks = io.BytesIO()
    Image.fromarray(cat[:64, :64]).convert("CMYK").save(inks, "TIFF")
    (note,) = client.post("/api/detect", files={"picture": inks.getvalue()}).json()["notes"]
    assert note.startswith("CMYK was converted")
    edited = up.hide(cat[:128, :128], image=cat[128:256, :128], password=None, method="weng").pixels
    edited[56:68, 56:68] ^= 8
    answer = client.post("/api/reveal", files={"picture": encoded(edited)}, data={"method": "weng"})
    assert answer.json()["notes"] == ["the picture has been edited, so the secret may show damage"]


def test_the_capacity_fits_and_a_byte_more_does_not(client, cat, encoded):
    cover = {"picture": encoded(cat[:64, :64])}
    fits = client.post("/api/capacity", files=cover).json()["capacity"]
    noise = np.random.default_rng(0).bytes(fits + 1)

    def hide(data):
        return client.post("/api/hide", files=cover | {"file": data}, data={"no_password": "true"})

    assert hide(noise[:-1]).status_code == 200
    assert hide(noise).json()["field"] == "secret"


def test_a_picture_that_fits_exactly_has_a_null_psnr(client, cat, encoded):
    files = {"picture": encoded(cat), "image": encoded(cat[:16, :16])}
    answer = client.post("/api/hide", files=files, data={"no_password": "true"})
    assert answer.json()["report"]["secret_psnr"] is None


def test_a_very_long_text_comes_back_only_as_a_file(client, cat):
    files = {"picture": up.hide(cat, data="a" * 2_000_000, password=None).encode("png")}
    answer = client.post("/api/reveal", files=files).json()
    assert (answer["text"], answer["file"]["name"]) == (None, "revealed.txt")
    assert base64.b64decode(answer["file"]["base64"]) == b"a" * 2_000_000


OPEN = {"text": "hi", "no_password": "true"}


@pytest.mark.parametrize(
    ("job", "pictures", "form", "field"),
    [
        ("stamp", {}, {}, "message"),
        ("stamp", {}, {"message": "é" * 65}, "message"),
        ("stamp", {"picture": "junk"}, {"message": "m"}, "picture"),
        ("stamp", {"picture": "tiny"}, {"message": "m"}, "picture"),
        ("stamp", {"picture": "vast"}, {"message": "m"}, "picture"),
        ("stamp", {"mask": "black"}, {"message": "m"}, "mask"),
        ("stamp", {"mask": "junk"}, {"message": "m"}, "mask"),
        ("stamp", {}, {"message": "m", "strength": "9"}, "strength"),
        ("stamp", {}, {"message": "m", "medium": "print", "print_size": "-1"}, "print_size"),
        ("stamp", {}, {"message": "m", "method": "none"}, "method"),
        ("stamp", {"picture": "clear"}, {"message": "m", "format": "jpeg"}, "format"),
        ("stamp", {}, {"message": "m", "print_size": "0.01"}, "print_size"),
        ("stamp", {}, {"message": "m", "format": "gif"}, "format"),
        ("stamp", {}, {"message": "m", "quality": "90"}, "quality"),
        ("stamp", {}, {"message": "m", "metadata": "some"}, "metadata"),
        ("hide", {}, OPEN | {"max_size": "0"}, "max_size"),
        ("hide", {"picture": "broken pdf"}, OPEN, "picture"),
        ("hide", {}, {"text": "hi"}, "password"),
        ("hide", {}, OPEN | {"password": "p"}, "password"),
        ("hide", {}, {"no_password": "true"}, "secret"),
        ("hide", {"image": "junk"}, {"no_password": "true"}, "secret"),
        ("hide", {}, OPEN | {"method": "xception"}, "secret"),
        ("hide", {"image": "photo"}, {"password": "p", "method": "xception"}, "password"),
        ("hide", {"image": "photo"}, {"no_password": "true", "method": "stylestega"}, "style"),
        ("hide", {"style": "black"}, {"text": "hi", "password": "p"}, "style"),
        ("hide", {"style": "photo"}, OPEN, "password"),
        ("hide", {"picture": "tiny"}, OPEN, "picture"),
        ("hide", {"picture": "clear"}, OPEN | {"format": "jpeg"}, "format"),
        ("hide", {}, OPEN | {"format": "jpeg", "survive_jpeg": "3"}, "survive_jpeg"),
        ("reveal", {}, {"method": "none"}, "method"),
        ("read", {"picture": "broken pdf"}, {}, "picture"),
        ("preview/page", {"picture": "broken pdf"}, {}, "picture"),
        ("detect", {"picture": "junk"}, {}, "picture"),
    ],
)
def test_a_refusal_names_its_field(client, samples, job, pictures, form, field):
    files = {name: samples[kind] for name, kind in ({"picture": "photo"} | pictures).items()}
    answer = client.post(f"/api/{job}", files=files, data=form)
    assert (answer.status_code, answer.json()["field"]) == (422, field), answer.text
    # Only a script can name a method that does not exist, and it needs the true names.
    assert not re.search(COMMAND if field == "method" else NOT_FOR_THE_PAGE, answer.json()["error"])


@pytest.mark.parametrize(
    ("job", "form", "error"),
    [
        ("stamp", {}, "the message is missing or empty; give one"),
        ("capacity", {"survive_jpeg": "7.5"}, "the JPEG quality must be a whole number"),
        ("stamp", {"message": "m", "medium": "tv"}, "the medium must be 'screen' or 'print'"),
        ("hide", {"strength": "much"}, "the strength must be a number, such as 2 or 3.5"),
        ("preview/page", {"page": "0"}, "the page must be at least 1"),
        ("preview/page", {"page": "2000000"}, "the page must be at most 1,000,000"),
    ],
)
def test_a_field_of_the_wrong_kind_is_refused_in_plain_words(client, samples, job, form, error):
    answer = client.post(f"/api/{job}", files={"picture": samples["tiny"]}, data=form)
    assert (answer.status_code, answer.json()["error"]) == (422, error)


@pytest.fixture(scope="module")
def samples(cat, encoded):
    photo, tiny = cat[:160, :160], encoded(cat[:4, :4])
    header = b"IHDR" + struct.pack(">II", 16_000, 16_000) + tiny[24:29]
    return {
        "photo": encoded(photo),
        "tiny": tiny,
        "vast": tiny[:12] + header + zlib.crc32(header).to_bytes(4) + tiny[33:],
        "black": encoded(0 * photo),
        "clear": encoded(np.dstack([photo, photo[..., 0]])),
        "junk": b"not a picture",
        "broken pdf": b"%PDF-1.7 and no more",
    }


def test_a_large_preview_is_shrunk_and_keeps_its_transparency(client, encoded):
    pixels = np.full((30, 3300, 4), 200, np.uint8)
    pixels[:, :1650, 3] = 0
    view = client.post("/api/preview", files={"picture": encoded(pixels, "TIFF")}).json()
    assert (view["width"], view["height"]) == (3300, 30)
    assert np.array_equal(shown(view["preview"]).pixels, pixels[::2, ::2])


def test_the_difference_shows_a_lone_change_where_it_is(client, encoded):
    before = np.full((300, 3300), 100, np.uint8)
    after = before.copy()
    after[150, 3000] += 1
    files = {"before": encoded(before), "after": encoded(after)}
    whole = shown(client.post("/api/compare", files=files).json()["difference"]).colour[..., 0]
    assert np.argwhere(whole).mean(axis=0).tolist() == [75, 1500]
    assert whole.max() > 200
    corner = client.post("/api/compare", files=files, data={"x": "1", "y": "0.5"}).json()
    assert np.argwhere(shown(corner["after"]).pixels == 101)[:, 1].tolist() == [100]


def test_the_frames_of_a_scan_reach_one_scanner_until_it_lapses(monkeypatch, cat, encoded):
    class ThirdFrameReads:
        saw_unkeyed = False

        def __init__(self, key, method):
            self.frames = 0

        def add(self, frame):
            self.frames += 1
            return up.Reading(b"pooled", (), "modem") if self.frames == 3 else None

    monkeypatch.setattr(up, "Scanner", ThirdFrameReads, raising=False)
    client, files = TestClient(create_app(), "http://localhost"), {"frame": encoded(cat[:8, :8])}

    def send(answer):
        return client.post("/api/scan", files=files, data={"scan": answer.get("scan")}).json()

    first, other = send({}), send({})
    assert send(send(first))["reading"]["text"] == "pooled"
    monkeypatch.setattr(scans, "LIFETIME", 0)
    second = send(other)
    time.sleep(0.2)
    assert send(second)["reading"] is None


def test_only_the_newest_scans_are_kept():
    kept = scans.Scans()
    tokens = [kept.keep(number) for number in range(scans.MOST_SCANS + 1)]
    assert [kept.take(token) for token in tokens] == [None, *range(1, scans.MOST_SCANS + 1)]


def test_recipients_need_a_server_with_a_ledger(client):
    answer = client.post("/api/stamp", files={"picture": b"any"}, data={"to": ["Ana", "Bo"]})
    assert (answer.status_code, answer.json()["field"]) == (422, "to")
    assert client.get("/api/methods").json()["ledger"] is None
