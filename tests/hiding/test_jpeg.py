"""Carriers in JPEG coefficients, and carriers that survive a re-save."""

import hashlib
import io
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

import underprint as up
from underprint.pictures import jpeg, load, psnr

DATA = hashlib.shake_128(b"jpeg").digest(4096)
IN_PLACE, RESAVABLE = {"format": "jpeg"}, {"survive_jpeg": 75}


pytestmark = pytest.mark.usefixtures("stretched")


def saved(pixels, mode=None, **options):
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def hidden(cover, data, **options):
    return up.hide(cover, data=data, password="pw", **options).encode("jpeg")


def revealed(carrier):
    return up.reveal(carrier, password="pw").data


@pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True, "subsampling": "4:2:2"}, {"mode": "L"}, {"mode": "CMYK"}],
    ids=str,
)
def test_a_jpeg_is_not_recompressed(cat, options):
    cover = saved(cat, quality=90, **options)
    carrier = up.hide(cover, data=DATA, password="pw", format="jpeg")
    before, after = jpeg.read(cover), jpeg.read(carrier.encode("jpeg"))
    assert np.array_equal(before.steps, after.steps)
    assert (before.scans, before.frame.components) == (after.scans, after.frame.components)
    assert np.abs(before.blocks - after.blocks).max() == 1
    assert 8 * len(DATA) / np.count_nonzero(before.blocks - after.blocks) > 3.5
    assert carrier.report["cover_psnr"] == psnr(load(cover).colour, carrier.colour) > 42
    assert carrier.notes == ()
    assert revealed(carrier.encode("jpeg")) == DATA


def test_changes_keep_out_of_the_sky(rocket):
    cover = saved(rocket, quality=90)
    changed = jpeg.read(hidden(cover, DATA[:500], **IN_PLACE)).plane(0) != jpeg.read(cover).plane(0)
    assert changed[-15:].sum() > 5 * changed[:15].sum()


@pytest.mark.parametrize("options", [IN_PLACE, RESAVABLE], ids=str)
def test_only_the_allowed_metadata_stays(cat, options):
    exif = Image.Exif()
    exif.update({Tag.Orientation: 6, Tag.Artist: "Ann", Tag.Model: "private camera"})
    exif.get_ifd(IFD.GPSInfo)[18] = "private datum"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + bytes(70_000)
    labels = {"icc_profile": profile, "dpi": (300, 150), "comment": "private", "xmp": b"private"}
    cover = saved(cat, exif=exif, **labels) + b"private trailer"
    file = hidden(cover, b"x", **options)
    assert b"private" not in file
    before, after = load(cover), load(file)
    assert psnr(before.colour, after.colour) > 45
    assert after.metadata.dpi == before.metadata.dpi
    assert after.metadata.author == "Ann"
    assert after.metadata.profile == (profile if options is IN_PLACE else None)  # sRGB either way
    orientation = Image.open(io.BytesIO(file)).getexif().get(Tag.Orientation)
    assert orientation == (6 if options is IN_PLACE else None)


@pytest.mark.parametrize("options", [IN_PLACE, RESAVABLE, {"survive_jpeg": 98}], ids=str)
def test_the_capacity_fits_and_no_more(astronaut, options):
    for cover in astronaut[:203, :181], saved(np.zeros((160, 160), np.uint8), quality=100):
        size = up.capacity(cover, **options)
        data = os.urandom(size)
        assert revealed(hidden(cover, data, **options)) == data
        with pytest.raises(up.InputError, match=f" {size} bytes fit"):
            hidden(cover, data + b"x", **options)
    assert up.capacity(astronaut[:5, :9], **options) == 0
    with pytest.raises(up.InputError, match="too small"):
        hidden(astronaut[:5, :9], b"x", **options)


def test_a_large_file_takes_one_key_for_any_span(coffee, stretched):
    cover = saved(np.tile(coffee, (2, 2, 1)), quality=95, subsampling="4:4:4")
    for data in b"short", os.urandom(40_000):
        file = hidden(cover, data, **IN_PLACE)
        stretched.clear()
        assert revealed(file) == data
        with pytest.raises(up.NothingFound):
            up.reveal(file, password="wrong")
        assert len(stretched) == 2


def test_coefficients_need_their_file(cat):
    carrier = up.hide(cat, data="hello", password="pw", format="jpeg")
    with pytest.raises(up.InputError, match=r"save it as \.jpg"):
        carrier.encode("png")
    with pytest.raises(up.NothingFound, match="path or bytes"):
        revealed(Image.open(io.BytesIO(carrier.encode("jpeg"))))
    assert revealed(carrier) == b"hello"


def test_a_secret_survives_every_quality_above(astronaut, stretched):
    carrier = up.hide(astronaut[256:, 256:], data=DATA[:3000], password="pw", survive_jpeg=75)
    file = carrier.encode("jpeg")
    assert np.array_equal(load(file).pixels, carrier.pixels)
    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
    copies = [file, carrier.encode("png"), saved(carrier.pixels, "L", progressive=True)]
    for quality in range(75, 101):
        copies.append(saved(carrier.pixels, quality=quality, subsampling=quality % 3))
    copies.append(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())
    stretched.clear()
    assert all(revealed(copy) == DATA[:3000] for copy in copies)
    assert len(stretched) == len(copies)


@pytest.mark.parametrize("quality", [50, 75])
@pytest.mark.parametrize("level", [0, 255])
def test_clipped_covers_survive(level, quality):
    cover = np.full((200, 200), level, np.uint8)
    carrier = up.hide(cover, data=DATA[:300], password="pw", survive_jpeg=quality)
    assert carrier.report["cover_psnr"] > 35
    assert_survives(carrier, DATA[:300], quality)


@pytest.mark.parametrize(("quality", "size"), [(50, 120), (75, 300)])
@pytest.mark.parametrize("colours", [[0, 255], [(0, 0, 255), (255, 255, 0)]], ids=str)
def test_covers_that_clip_at_every_edge_survive_and_say_when_it_shows(colours, quality, size):
    choices = np.random.default_rng(0).integers(len(colours), size=(40, 40))
    cover = np.array(colours, np.uint8)[choices.repeat(5, 0).repeat(5, 1)]
    carrier = up.hide(cover, data=DATA[:size], password="pw", survive_jpeg=quality)
    assert carrier.report["cover_psnr"] > 30
    assert ("may show" in "".join(carrier.notes)) == (carrier.report["cover_psnr"] < 33)
    assert_survives(carrier, DATA[:size], quality)


def assert_survives(carrier, data, quality):
    for resave in quality, quality + 4, 95:
        file = saved(carrier.pixels, quality=resave)
        assert revealed(file) == revealed(load(file).pixels) == data


def test_a_full_size_picture_survives(astronaut, coffee):
    secret = astronaut[:400, 50:450]
    carrier = up.hide(coffee, image=secret, password="pw", survive_jpeg=75)
    assert psnr(coffee, carrier.pixels) >= 36
    assert psnr(secret, up.reveal(saved(carrier.pixels, quality=80), password="pw").pixels) > 32


def test_small_damage_is_corrected_and_great_damage_named(cat):
    pixels = up.hide(cat, data=DATA, password="pw", survive_jpeg=75).pixels
    assert revealed(load(saved(pixels, quality=78)).pixels) == DATA
    pixels[100:124, 200:224] = 255
    assert revealed(saved(pixels)) == DATA
    pixels[:40] = 255
    with pytest.raises(up.NothingFound, match="quality 75"):
        revealed(saved(pixels))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"survive_jpeg": 101}, "20 to 100"),
        ({"survive_jpeg": "75"}, "whole number"),
        ({"survive_jpeg": 75, "method": "xception"}, "only the default method"),
        (RESAVABLE, "transparency"),
        (IN_PLACE, "transparency"),
    ],
)
def test_refusals_name_the_cause(cat, options, cause):
    with pytest.raises(up.InputError, match=cause):
        up.hide(np.dstack([cat, cat[..., 0]]), image=cat, password=None, **options)


def test_threads_share_a_cover_and_nothing_touches_the_disk(cat, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    cover = load(saved(cat))

    def trip(number):
        return revealed(hidden(cover, bytes([number]), **(IN_PLACE, RESAVABLE)[number % 2]))

    with ThreadPoolExecutor(4) as pool:
        assert b"".join(pool.map(trip, range(4))) == bytes(range(4))


def test_the_commands(command, cat, tmp_path):
    (tmp_path / "in.jpg").write_bytes(cover := saved(cat))
    for options, out in ("-o a.jpg", "a.jpg"), ("--survive-jpeg 80 -o b/", "b/in.jpg"):
        assert command(*f"hide in.jpg --text hello --no-password {options}".split()).status == 0
        assert command("reveal", out, "--no-password").out == "hello"
    size = up.capacity(cover, format="jpeg")
    assert command("capacity", "in.jpg", "--format", "jpeg").out == f"{size} bytes\n"
    size = up.capacity(cover, survive_jpeg=60)
    assert command("capacity", "in.jpg", "--survive-jpeg", 60).out == f"{size} bytes\n"


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
@pytest.mark.parametrize("arguments", ["hide cut.jpg --text x -o out.jpg", "reveal cut.jpg"])
def test_a_truncated_file_gives_one_line(command, cat, tmp_path, monkeypatch, arguments, ending):
    monkeypatch.delenv("UNDERPRINT_DEBUG")
    (tmp_path / "cut.jpg").write_bytes(saved(cat)[:9000] + ending)
    status, out, err = command(*arguments.split(), "--no-password")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "damaged" in err
