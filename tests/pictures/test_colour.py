"""Which colour space a file is in, and its samples' meaning."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from picture_files import chunk, encoded, exif_of, handmade_png, marked
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from underprint import InputError
from underprint.pictures import load
from underprint.pictures.colour import needs_profile, standard_profile
from underprint.pictures.srgb import in_srgb

GREEN = np.full((8, 8, 3), (100, 180, 60), np.uint8)
GREEN_OF_ADOBE_RGB = (0, 181, 42)  # in sRGB, by the matrices of the two standards


def in_png(*chunks, pixel=(100, 180, 60)):
    return load(handmade_png(1, 1, 8, 2, bytes([0, *pixel]), b"".join(chunks)))


def renamed(profile, old, new):
    old, new = (name.encode("utf-16-be") for name in (old, new))
    assert old in profile
    return profile.replace(old, new)


def test_a_profile_is_judged_by_its_colours_and_not_its_name():
    wide = renamed(standard_profile("adobergb"), "Adobe", "sRGB ")
    plain = renamed(standard_profile("srgb"), "sRGB", "mine")
    assert not needs_profile(load(encoded(GREEN, "PNG", icc_profile=plain)).metadata)
    converted, _ = in_srgb(load(encoded(GREEN, "PNG", icc_profile=wide)), "it")
    assert converted.colour[0, 0].tolist() == pytest.approx(GREEN_OF_ADOBE_RGB, abs=3)


def test_adobe_rgb_that_only_exif_names_stays():
    exif = exif_of({Tag.Make: "Camera"})
    exif.get_ifd(IFD.Exif).update({Tag.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}})
    data = encoded(GREEN, "JPEG", exif=exif, quality=100)
    same = marked(data).encode("jpeg")
    assert b"R03" in same and b"ICC_PROFILE" not in same
    outputs = marked(data).encode("tiff"), marked(data, "none").encode("jpeg")
    for output in (*outputs, load(data).encode("jpeg")):
        assert Image.open(io.BytesIO(output)).info["icc_profile"] == standard_profile("adobergb")


def test_code_points_outrank_a_profile():
    def profile(name):
        return chunk(b"iCCP", b"name\0\0" + zlib.compress(standard_profile(name)))

    plain = in_png(chunk(b"cICP", bytes([1, 13, 0, 1])), profile("adobergb"))
    assert in_srgb(plain, "it")[0].colour.tolist() == [[[100, 180, 60]]]
    assert "icc_profile" not in Image.open(io.BytesIO(plain.encode("webp"))).info

    display_p3 = in_png(chunk(b"cICP", bytes([12, 13, 0, 1])), profile("srgb"))
    assert in_srgb(display_p3, "it")[0].colour[0, 0].tolist() == pytest.approx((65, 182, 27), abs=3)
    with pytest.raises(InputError, match="colour space"):
        display_p3.encode("webp")


def test_a_narrow_range_is_not_taken_for_srgb():
    video = in_png(chunk(b"cICP", bytes([1, 13, 0, 0])), pixel=(16, 235, 235))
    assert in_srgb(video, "it")[0].colour[0, 0].tolist() == pytest.approx((0, 255, 255), abs=2)
    assert load(video.encode("png")).metadata.colour_chunks == video.metadata.colour_chunks
    for format in ("webp", "avif"):
        with pytest.raises(InputError, match="colour space"):
            video.encode(format)


@pytest.mark.parametrize("order", "<>")
def test_deep_white_is_zero(order):
    samples = np.array([[0, 65535, 65535 - 257 * 40]], np.uint16)
    tifffile.imwrite(file := io.BytesIO(), samples, photometric="miniswhite", byteorder=order)
    assert load(file.getvalue()).pixels.tolist() == [[255, 0, 40]]


def test_deep_premultiplied_alpha():
    samples = np.array([[[257 * 20, 257 * 40, 0, 13107]]], np.uint16)
    tifffile.imwrite(file := io.BytesIO(), samples, photometric="rgb", extrasamples=["assocalpha"])
    assert load(file.getvalue()).pixels.tolist() == [[[100, 200, 0, 51]]]


def test_twelve_bits_in_a_tiff():
    row = imagecodecs.tiff_encode(np.zeros((1, 2), np.uint16))
    twelve = row.replace(struct.pack("<HHIH", 258, 3, 1, 16), struct.pack("<HHIH", 258, 3, 1, 12))
    assert load(twelve[:8] + b"\xff\xf8\0\0" + twelve[12:]).pixels.tolist() == [[255, 128]]


def test_a_deep_colour_key_is_matched_in_all_its_bits():
    row = b"\0" + struct.pack(">6H", 0x100, 0x200, 0x300, 0x101, 0x200, 0x300)
    key = chunk(b"tRNS", struct.pack(">3H", 0x100, 0x200, 0x300))
    assert load(handmade_png(2, 1, 16, 2, row, key)).alpha.tolist() == [[0, 255]]
