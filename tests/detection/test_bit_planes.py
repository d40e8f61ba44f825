import gzip

import cv2
import numpy as np
import pytest
from PIL import Image

from underprint.detection.bit_planes import examine_bit_planes
from underprint.detection.language import is_message
from underprint.detection.plane_sheet import draw_planes
from underprint.detection.transparency import examine_transparency
from underprint.pictures import load, png

TEXT = b"Meet me by the old bridge at noon"


@pytest.fixture
def photo(cat):
    return cat[40:168, 100:260].copy()


def write(view, data, depth=1, order="big"):
    """Into the low bits of a view of samples, in its own order."""
    bits = np.unpackbits(np.frombuffer(data + bytes(3), np.uint8), bitorder=order)
    values = bits[: len(bits) // depth * depth].reshape(-1, depth) @ (1 << np.arange(depth)[::-1])
    view.flat[: len(values)] = view.flat[: len(values)] >> depth << depth | values


def found(picture):
    return examine_bit_planes(load(picture)).findings


@pytest.mark.parametrize(
    ("view", "depth", "order", "place"),
    [
        (lambda a: a, 1, "big", "bit 0 of red, green and blue, row by row"),
        (lambda a: a[..., 2].T, 1, "big", "bit 0 of blue, column by column"),
        (lambda a: a[::-1, :, ::-1], 2, "little", "bits 1, 0 of blue, green and red, from the bot"),
        (lambda a: a[..., 1], 4, "big", "bits 3, 2, 1, 0 of green, row by row"),
    ],
)
def test_text_is_read_in_the_usual_orders(photo, view, depth, order, place):
    write(view(photo), TEXT, depth, order)
    (finding,) = found(photo)
    assert finding.content == TEXT and finding.place.startswith(place) and finding.certain


@pytest.mark.parametrize("length", [b"33:", b"\0\0\0!", b"!\0\0\0", (8 * 33).to_bytes(4)])
def test_a_length_before_a_text_says_where_it_ends(photo, length):
    write(photo, length + TEXT + b"xq")
    assert found(photo)[0].content == TEXT


def test_a_file_is_read_to_its_own_end(photo, saved):
    for file, suffix in ((saved(photo[:20, :20]), ".png"), (gzip.compress(TEXT), ".gz")):
        write(photo, file)
        assert (found(photo)[0].content, found(photo)[0].name[-len(suffix) :]) == (file, suffix)


def test_deep_samples_and_palette_indices_are_read_as_they_are_stored(photo, saved):
    write(deep := photo * np.uint16(257), TEXT)
    assert found(png.write(deep, load(photo).metadata))[0].content == TEXT
    image = Image.fromarray(photo).quantize(256)
    write(indices := np.array(image), TEXT)
    image.frombytes(indices.tobytes())
    assert found(saved(image, "GIF", optimize=False))[0].content == TEXT


def test_smooth_pictures_and_noise_spell_nothing(cat, rng):
    ramp = np.linspace((10, 200, 60), (250, 90, 120), 700).astype(np.uint8)[None].repeat(9, 0)
    enlarged = cv2.resize(cat[:40, :40], (200, 200), interpolation=cv2.INTER_CUBIC)
    noise = rng.integers(0, 256, (99, 99, 4), np.uint8)
    for picture in (cat, ramp, enlarged, noise, np.dstack([enlarged, enlarged[..., 1]])):
        assert found(picture) == ()


def test_messages_are_told_from_patterns():
    assert all(
        map(
            is_message,
            ["Meet at noon", "Встретимся у моста", "今晚八点在老地方见面吧", "CTF{x9_Zq}"],
        )
    )
    assert not any(
        map(is_message, ["UUUUVfgwwwvfeUDD", "te te te te te", "KOSTTRPPPPOONNNOQUWVOE:1"])
    )


def test_smooth_samples_of_four_bits_do_not_pass_for_hexadecimal():
    assert not is_message("1$C33E2cA$24F55S2") and is_message("ef64ac12947d39d524d5713af306bf")


def test_a_wiped_plane_is_found_but_a_picture_of_fewer_bits_is_ordinary(cat):
    assert [finding.kind for finding in found(cat & 0xFE)] == ["wiped_plane"]
    assert found(cat & np.uint8([0xF8, 0xFC, 0xF8])) == ()


def test_data_in_alpha_is_found_and_soft_edges_are_not(photo, rng):
    def judged(alpha):
        return examine_transparency(load(np.dstack([photo, alpha])))

    alpha = np.full(photo.shape[:2], 255, np.uint8)
    write(full := alpha.copy(), secret := rng.bytes(200))
    assert judged(full).findings[0].content.startswith(secret)
    assert judged(alpha - (rng.random(alpha.shape) < 0.01)).findings[0].kind == "alpha_data"
    alpha[:20] = 100
    mask = cv2.resize(rng.integers(252, 256, (40, 50), np.uint8), alpha.shape[::-1])
    for ordinary in (cv2.GaussianBlur(alpha, (0, 0), 5), np.minimum(mask, alpha)):
        assert judged(ordinary).findings == ()


def test_data_under_transparency_is_found_and_a_cut_out_is_not_accused(photo, rng):
    picture = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    picture[:30, :, 3] = 0
    cut_out = examine_transparency(load(picture))
    assert not cut_out.findings and cut_out.doubt.startswith("Cannot tell")
    for secret in (TEXT, rng.bytes(900)):
        picture[:30, :, :3] = 0
        picture[..., :3].flat[: len(secret)] = np.frombuffer(secret, np.uint8)
        assert examine_transparency(load(picture)).findings[0].content == secret


def test_the_sheet_shows_each_plane_exactly(photo):
    sheet = draw_planes(load(photo)).colour[..., 0]
    for plane in (photo[..., 0] & 1, photo[..., 2] >> 6 & 1):
        misses = cv2.matchTemplate(sheet, 255 * plane, cv2.TM_SQDIFF)
        top, left = np.unravel_index(misses.argmin(), misses.shape)
        assert np.array_equal(sheet[top : top + 128, left : left + 160], 255 * plane)
