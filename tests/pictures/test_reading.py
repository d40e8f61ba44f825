import contextlib
import io
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from picture_files import chunk, encoded, exif_of, grey_ink_profile, handmade_png, icc_profile
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from underprint import InputError
from underprint.pictures import load, psnr, remade

FORMATS = ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"]


@pytest.fixture(scope="module")
def patch(cat):
    return cat[100:148, 150:214].copy()


def test_every_kind_of_argument_gives_the_same_pixels(patch, tmp_path):
    path, data = tmp_path / "named wrongly.jpg", encoded(patch, "PNG")
    path.write_bytes(data)
    for source in (path, str(path), data, Image.open(io.BytesIO(data)), patch, load(patch)):
        assert np.array_equal(load(source).pixels, patch)
    assert load(path).source == data


def test_a_picture_shares_no_memory_with_its_caller(patch):
    array = patch.copy()
    picture = load(array[:, ::-1])
    array[:] = 0
    picture.pixels[:] = 0
    assert picture.colour.flags.c_contiguous
    assert np.array_equal(picture.colour, patch[:, ::-1])


def test_threads_may_share_one_unloaded_image(cat):
    image = Image.open(io.BytesIO(encoded(cat, "PNG")))
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(picture.colour, cat) for picture in pool.map(load, [image] * 8))


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_opens(patch, format):
    picture = load(encoded(patch, format))
    assert psnr(picture.pixels, patch) > 28
    assert picture.notes == ()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_picture_comes_out_upright(patch, format, orientation):
    turned = Image.fromarray(patch)
    turned.getexif()[Tag.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(turned))
    data = (
        encoded(patch, format, exif=exif_of({Tag.Orientation: orientation}), quality=95)
        if format != "TIFF"
        else encoded(patch, format, tiffinfo={Tag.Orientation: orientation})
    )
    assert psnr(load(data).pixels, upright) > 33
    assert psnr(load(Image.open(io.BytesIO(data))).pixels, upright) > 33


@pytest.mark.parametrize("place", ["before", "after"])
def test_orientation_applies_wherever_a_png_keeps_it(place):
    exif = chunk(b"eXIf", exif_of({Tag.Orientation: 6}).tobytes()[6:])
    data = handmade_png(2, 1, 8, 0, bytes([2, 10, 20]), **{place: exif})
    assert load(data).pixels.tolist() == [[10], [20]]


def test_damaged_exif_is_ignored(patch):
    assert load(encoded(patch, "WEBP", exif=b"Exif\0\0nonsense")).pixels.shape == patch.shape


def test_grey_stays_grey_with_or_without_alpha():
    picture = load(encoded(Image.new("LA", (3, 2), (70, 9)), "PNG"))
    assert picture.colour.shape == (2, 3, 1)
    assert picture.pixels[0, 0].tolist() == [70, 70, 70, 9]
    assert picture.to_pil().mode == "LA"
    assert load(Image.new("1", (3, 2), 1)).pixels.tolist() == [[255] * 3] * 2


def test_a_palette_keeps_its_transparency():
    palette = chunk(b"PLTE", bytes([1, 2, 3, 4, 5, 6])) + chunk(b"tRNS", bytes([77]))
    picture = load(handmade_png(2, 1, 8, 3, bytes([0, 0, 1]), palette))
    assert picture.pixels.tolist() == [[[1, 2, 3, 77], [4, 5, 6, 255]]]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key"),
    [
        (1, 0, b"\x80", [1]),
        (4, 0, b"\x5f", [5]),
        (8, 0, b"\x05\x06", [5]),
        (16, 0, b"\x12\x34\x12\x35", [0x1234]),
        (8, 2, bytes([1, 2, 3, 1, 2, 4]), [1, 2, 3]),
        (16, 2, bytes([1, 9, 2, 9, 3, 9, 9, 9, 9, 9, 9, 9]), [0x109, 0x209, 0x309]),
    ],
)
def test_a_colour_key_becomes_alpha(depth, colour_type, row, key):
    transparent = chunk(b"tRNS", struct.pack(f">{len(key)}H", *key))
    picture = load(handmade_png(2, 1, depth, colour_type, b"\0" + row, transparent))
    assert picture.alpha.tolist() == [[0, 255]]


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_not_clipped(format):
    picture = load(encoded(np.array([[0, 300, 32896, 65535]], np.uint16), format))
    assert picture.pixels.tolist() == [[0, 1, 128, 255]]
    assert "16-bit" in picture.notes[0]


def test_sixteen_bit_colour_is_reported():
    picture = load(handmade_png(1, 1, 16, 2, b"\0" + struct.pack(">3H", 0, 32896, 65535)))
    assert picture.pixels.tolist() == [[[0, 128, 255]]]
    assert "16-bit" in picture.notes[0]


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_goes_through_its_profile(format):
    cyan = Image.new("CMYK", (8, 8), (255, 0, 0, 0))
    managed = load(encoded(cyan, format, icc_profile=grey_ink_profile()))
    assert np.ptp(managed.pixels) <= 2
    assert managed.metadata.profile[16:20] == b"RGB "
    assert "through its profile" in managed.notes[0]

    unmanaged = load(encoded(cyan, format))
    assert unmanaged.pixels[0, 0].tolist() == [0, 255, 255]
    assert "may shift" in unmanaged.notes[0]


def test_a_profile_for_other_samples_is_left_out(patch):
    picture = load(encoded(patch, "JPEG", icc_profile=icc_profile(b"GRAY")))
    assert picture.metadata.profile is None
    assert "profile" in picture.notes[0]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_several_frames_are_refused_by_name(patch, format):
    data = encoded(patch, format, save_all=True, append_images=[Image.fromarray(255 - patch)])
    for source in (data, Image.open(io.BytesIO(data))):
        with pytest.raises(InputError, match="multi-page" if format == "TIFF" else "animated"):
            load(source)


def test_a_phone_photo_with_a_second_picture_is_a_photo(patch):
    data = encoded(patch, "MPO", save_all=True, append_images=[Image.new("L", (8, 8))])
    for source in (data, Image.open(io.BytesIO(data))):
        assert psnr(load(source).pixels, patch) > 28
    assert remade(load(data), load(patch)).notes == ("removed: second view",)


def test_a_tiffs_preview_is_not_a_page(patch):
    preview = Image.fromarray(patch[::4, ::4])
    preview.encoderinfo = {"tiffinfo": {Tag.NewSubfileType: 1}}
    data = encoded(patch, "TIFF", save_all=True, append_images=[preview])
    assert np.array_equal(load(data).pixels, patch)


def test_a_raw_files_preview_is_not_taken_for_the_photo(patch):
    with pytest.raises(InputError, match="raw file"):
        load(encoded(patch, "TIFF", tiffinfo={Tag.NewSubfileType: 1}))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "AVIF"])
def test_pillows_own_limit_does_not_apply(cat, format, monkeypatch):
    data = encoded(cat, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 66000)
    assert load(data).pixels.shape == cat.shape
    with pytest.raises(Image.DecompressionBombError):  # it still does for everyone else
        Image.open(io.BytesIO(data))


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_cut_short_is_refused(cat, format):
    data = encoded(cat[:128, :128], format)
    with pytest.raises(InputError, match="damaged") as refusal:
        load(data[: len(data) * 2 // 3])
    assert "\n" not in str(refusal.value)


def test_a_wrong_checksum_on_the_pixels_is_refused(patch):
    data = bytearray(encoded(patch, "PNG"))
    data[-13] ^= 1
    with pytest.raises(InputError, match="checksum"):
        load(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF"])
@given(position=st.floats(0, 1, exclude_max=True), value=st.integers(0, 255))
def test_damage_raises_nothing_but_input_error(patch, format, position, value):
    data = bytearray(encoded(patch[:8, :8], format, exif=exif_of({Tag.Artist: "A"})))
    data[int(position * len(data))] = value
    with contextlib.suppress(InputError):
        assert load(data).colour.dtype == np.uint8


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not a picture"),
        (handmade_png(1, 1, 3, 2, bytes(3)), "no colour type 2 with 3 bits"),
        ("no such file.png", "no such file.png: No such file"),
        ("nul\0.png", "not a valid path"),
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((3, 9, 9), np.uint8), "shape"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
        (Image.new("F", (4, 4)), "32-bit"),
        (None, "NoneType"),
    ],
)
def test_bad_input_is_refused_by_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        load(source)
