import contextlib
import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import Base as Tag

from underprint.coding import deflate
from underprint.errors import InputError
from underprint.hiding import Secret
from underprint.hiding.packing import file_capacity, pack, unpack
from underprint.pictures import Metadata, load, png, psnr

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def packed_picture(picture, room, sizes=None):
    packed = pack(Secret(kind="picture", picture=load(picture)), room, sizes)
    assert len(packed.content) <= room
    return packed, unpack(packed.content).picture


@given(st.binary(max_size=500), st.none() | st.text(min_size=1, max_size=60))
def test_files_return_with_their_names(data, name):
    assert unpack(pack(Secret(data, name), 1000).content) == Secret(data, name)


def test_an_unusually_long_name_takes_from_the_capacity():
    data = np.random.default_rng(0).bytes(file_capacity(2000))
    with pytest.raises(InputError, match=f"{len(data) - 45} bytes fit"):
        pack(Secret(data, "n" * 300), 2000)
    assert len(pack(Secret(data[45:], "n" * 300), 2000).content) == 2000


def test_inflation_is_bounded(monkeypatch):
    monkeypatch.setattr(deflate, "MAX_INFLATED_BYTES", 10_000)
    assert len(unpack(pack(Secret(bytes(10_000)), 1000).content).data) == 10_000
    with pytest.raises(InputError, match="too large"):
        pack(Secret(bytes(10_001)), 1000)
    with pytest.raises(InputError, match="malformed"):
        unpack(b"\0\1\0\0" + zlib.compress(bytes(10_001), wbits=-15))


@pytest.fixture(scope="module")
def picture_content(cat):
    return packed_picture(np.dstack([cat[:48, :48], np.tri(48, dtype=np.uint8)]), 1200)[0].content


@settings(max_examples=200)
@given(place=st.integers(0, 300), value=st.integers(0, 255), length=st.integers(0, 4000))
def test_malformed_content_gives_a_secret_or_one_line(picture_content, place, value, length):
    content = bytearray(picture_content)
    content[place] = value
    with contextlib.suppress(InputError):
        assert isinstance(unpack(bytes(content[:length])), Secret)


@pytest.mark.parametrize("start", [b"\3\0", b"\0\2", b"\xff"])
def test_an_unknown_kind_or_compression_asks_for_an_upgrade(start):
    with pytest.raises(InputError, match="upgrade"):
        unpack(start + b"\0\0body")


def encoded(pixels, format, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def crafted(colour, swatch=None, alpha=b"", is_planes=False):
    swatch = swatch or png.write(np.zeros((1, 1, 3), np.uint8), Metadata())
    return (
        b"\2\0\0\0"
        + struct.pack(">?II", is_planes, len(swatch), len(alpha))
        + swatch
        + alpha
        + colour
    )


def test_crafted_pictures_are_refused(cat):
    small = cat[:16, :16]
    good, scans = encoded(small, "PNG"), encoded(small, "JPEG", progressive=True)
    assert np.array_equal(unpack(crafted(good)).pixels, small)
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + good[24:29]
    giant = good[:12] + header + zlib.crc32(header).to_bytes(4) + good[33:]
    last_scan = scans[scans.rindex(b"\xff\xda") : -2]
    planes = struct.pack(">3I9h3i", *[len(good)] * 3, *[0] * 12) + deflate.deflate(3 * good)
    for content in (
        crafted(giant),
        crafted(good, swatch=giant),
        crafted(good, alpha=giant),
        crafted(good, swatch=good),
        crafted(good, alpha=encoded(cat[:8, :8], "PNG")),
        crafted(encoded(small, "TIFF")),
        crafted(planes, is_planes=True),
        crafted(scans[:-2] + 3000 * last_scan + scans[-2:]),
        b"\0\0\xff\xff" + 70_000 * b"n",
    ):
        with pytest.raises(InputError, match="malformed"):
            unpack(content)


@given(st.binary(max_size=40), st.sampled_from([b"", b"\0\1", b"\1\0\0", b"\2\0\0\0", b"\2\1\0\0"]))
def test_any_bytes_give_a_secret_or_one_line(tail, start):
    with contextlib.suppress(InputError):
        assert isinstance(unpack(start + tail), Secret)


@pytest.mark.parametrize("room", [6000, 10**6], ids=["lossy", "exact"])
@pytest.mark.parametrize("grey", [False, True], ids=["rgb", "grey"])
@pytest.mark.parametrize("shape", [(120, 150), (150, 120)], ids=["wide", "tall"])
def test_alpha_and_colour_space_stay_and_credits_go(cat, room, grey, shape):
    colour = cat[: shape[0], : shape[1]]
    original = replace(
        load(colour[..., 1] if grey else colour),
        alpha=np.add.outer(*map(np.arange, shape)).astype(np.uint8),
        metadata=Metadata(None, {b"gAMA": (55555).to_bytes(4)}) if grey else Metadata(PROFILE),
    )
    credited = replace(original, metadata=replace(original.metadata, author="Someone"))
    packed, found = packed_picture(credited, room)
    assert np.array_equal(found.alpha, original.alpha)
    assert found.metadata == original.metadata
    quality = psnr(found.colour, original.colour)
    assert quality == pytest.approx(packed.report["secret_psnr"], abs=0.05)
    assert quality == np.inf if room > 6000 else 40 < quality < np.inf


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_travels_exactly_at_its_own_size_without_its_metadata(cat, progressive):
    exif, file = Image.Exif(), io.BytesIO()
    exif[Tag.Orientation], exif[Tag.Model] = 6, "PRIVATE camera"
    options = {"exif": exif, "comment": b"PRIVATE \xff\xd9 note", "restart_marker_rows": 2}
    Image.fromarray(cat).save(file, "JPEG", progressive=progressive, **options)
    source = file.getvalue() + b"PRIVATE trailer"
    packed, found = packed_picture(source, 10**6)
    assert np.array_equal(found.pixels, load(source).pixels)
    assert len(packed.content) < len(source) + 100
    assert b"PRIVATE" not in packed.content


def test_only_a_busy_picture_stretches_its_budget(rocket, coffee):
    budget, limit = 10_000, 14_000
    smooth, _ = packed_picture(rocket[:200, 100:300], 10**6, (budget, limit))
    busy, _ = packed_picture(coffee[200:400, 400:600], 10**6, (budget, limit))
    assert len(smooth.content) < 1.15 * budget
    assert 0.93 * limit < len(busy.content) <= limit


def test_a_picture_is_shrunk_only_when_it_must_be_and_says_so(coffee):
    packed, found = packed_picture(coffee, 9000)
    assert (found.colour.shape, packed.notes) == (coffee.shape, ())
    packed, found = packed_picture(coffee, 1600)
    height, width = found.colour.shape[:2]
    assert width / height == pytest.approx(1.5, rel=0.02)
    assert f"shrunk from 600×400 to {width}×{height}" in packed.notes[0]
    assert packed.report["secret_psnr"] > 20
    with pytest.raises(InputError, match="too small"):
        packed_picture(coffee, 300)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 40_000, 3), (3000, 2), (64, 64, 4)])
def test_noise_of_any_shape_fits_somehow(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    packed, found = packed_picture(noise, 3000)
    assert (found.pixels.shape == shape) != bool(packed.notes)
