"""The coefficient reader and writer, held to libjpeg's decoder."""

import contextlib
import io

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from underprint.errors import InputError
from underprint.pictures import Metadata, jpeg, load
from underprint.pictures.jpeg import huffman


def saved(pixels, mode="RGB", **options):
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"quality": 100, "subsampling": "4:4:4"},
        {"quality": 5},
        {"subsampling": "4:2:2", "restart_marker_blocks": 3},
        {"mode": "L"},
        {"mode": "CMYK"},
        {"keep_rgb": True},
        {"qtables": [[300] * 64]},
    ],
    ids=str,
)
def test_a_rewritten_file_decodes_to_the_same_pixels(cat, progressive, options):
    data = saved(cat[:99, :131], progressive=progressive, **options)
    again = jpeg.write(jpeg.read(data), Metadata())
    assert np.array_equal(load(again).colour, load(data).colour)
    assert jpeg.read(again).scans == jpeg.read(data).scans


@pytest.mark.parametrize("sampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize("width", [8, 16])
def test_a_picture_one_unit_wide(cat, sampling, width):
    data = saved(cat[:99, :width], subsampling=sampling)
    assert np.array_equal(load(jpeg.write(jpeg.read(data), Metadata())).colour, load(data).colour)


def test_both_modes_hold_the_same_coefficients(cat):
    def read(progressive):
        sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_411
        options = [cv2.IMWRITE_JPEG_PROGRESSIVE, progressive, *sampling]
        return jpeg.read(cv2.imencode(".jpg", cat[:75, :101], options)[1].tobytes())

    sequential, progressive = read(0), read(1)
    assert [sequential.plane(i).shape for i in (0, 1)] == [(10, 13, 64), (10, 4, 64)]
    assert all(np.array_equal(sequential.plane(i), progressive.plane(i)) for i in range(3))


@pytest.mark.parametrize("progressive", [False, True])
def test_any_coefficients_can_be_written(progressive):
    # Enough blocks to overflow one run of empty ones.
    file = jpeg.read(saved(np.zeros((1600, 1600), np.uint8), "L", progressive=progressive))
    random = np.random.default_rng(0)
    values = random.integers(-1023, 1024, (900, 64)) >> random.integers(0, 11, (900, 64))
    file.blocks[:900] = values * (random.random((900, 64)) < random.random((900, 1)) ** 3)
    assert np.array_equal(jpeg.read(jpeg.write(file, Metadata())).blocks, file.blocks)


def test_codes_are_limited_to_sixteen_bits_and_never_all_ones():
    table = huffman.fitted(np.pad(2 ** np.arange(40), (0, 216)))
    entries = huffman.lookup(table)
    assert set(entries[entries > 0] & 255) == set(range(40))
    assert entries[-1] == 0


@pytest.mark.parametrize("progressive", [False, True])
def test_a_cut_file_is_refused_even_with_an_end_marker(cat, progressive):
    data = saved(cat, progressive=progressive)
    for end in len(data) // 2, data.rindex(b"\xff\xda"):
        with pytest.raises(InputError, match="cut short"):
            jpeg.read(data[:end] + b"\xff\xd9")


def test_arithmetic_coding_is_named(cat):
    with pytest.raises(InputError, match="arithmetic"):
        jpeg.read(saved(cat).replace(b"\xff\xc0", b"\xff\xc9", 1))


def test_restart_markers_that_a_viewer_would_take_otherwise_are_refused(cat):
    data = saved(cat[:64, :64], restart_marker_blocks=2)
    interval = b"\xff\xdd\0\4\0\2"
    for old, new in [
        (b"\xff\xd1", b"\xff\xd3"),
        (interval, b""),
        (interval, b"\xff\xdd\0\x0b\1" + bytes(8)),  # 2**64
    ]:
        with pytest.raises(InputError, match="damaged"):
            jpeg.read(data.replace(old, new))


@settings(max_examples=300)
@given(st.booleans(), st.integers(2, 10**4), st.integers(0, 30), st.binary(max_size=30))
def test_any_splice_is_read_or_refused(cat, progressive, at, cut, filling):
    data = saved(cat[:24, :40], progressive=progressive, restart_marker_blocks=2)
    at = at % len(data)
    with contextlib.suppress(InputError):
        file = jpeg.read(data[:at] + filling + data[at + cut :])
        assert np.abs(file.blocks).max() < 2048


@settings(max_examples=200)
@given(st.booleans(), st.lists(st.tuples(st.integers(2, 10**4), st.integers(0, 255)), max_size=4))
def test_damage_is_refused_or_read_consistently(cat, progressive, edits):
    data = bytearray(saved(cat[:24, :40], progressive=progressive, restart_marker_blocks=2))
    for at, value in edits:
        data[at % len(data)] = value
    with contextlib.suppress(InputError):
        colour = load(bytes(data)).colour
        file = jpeg.read(bytes(data))
        again = jpeg.write(file, Metadata())
        assert np.array_equal(jpeg.read(again).plane(0), file.plane(0))
        assert load(again).colour.shape == colour.shape
