"""Large pictures, long messages and photos of screens."""

import cv2
import numpy as np
import pytest

import underprint as up
from underprint.channels import edits
from underprint.channels.camera import photograph_print
from underprint.channels.display import photograph_screen

LONG = bytes(range(128))


@pytest.fixture(scope="module")
def master(coffee):
    return edits.noise(edits.resize(coffee, 3.5), 2, np.random.default_rng(0))


@pytest.fixture(scope="module")
def stamped(master):
    return up.stamp(master, "id 8841").pixels


@pytest.mark.parametrize(
    "edit",
    [
        edits.portrait_post,
        lambda pixels: pixels[500:1200, 200:1250],
        lambda pixels: pixels[100:543, 1300:1964],
        lambda pixels: pixels[560:840, 840:1260],
        lambda pixels: edits.jpeg(edits.shrink_to(pixels, 400), 75),
    ],
    ids=["post", "quarter", "tenth", "twenty-fifth", "thumbnail"],
)
def test_a_large_photo_reads_from_a_crop_and_from_a_thumbnail(stamped, edit):
    assert up.read(edit(stamped)).text == "id 8841"


@pytest.mark.parametrize("surround", ["bare", "bezel"])
def test_a_simulated_tilted_screen_in_a_room(stamped, astronaut, surround):
    rng = np.random.default_rng(0)
    photo = photograph_screen(stamped, rng, surround=surround, backgrounds=[astronaut])
    reading = up.read(photo.pixels)
    assert reading.text == "id 8841"
    assert np.abs(reading.corners - photo.corners).max() < 30


def test_128_bytes_read_from_a_copy_for_the_web(master):
    assert up.stamp_capacity(master) == 128
    copy = edits.jpeg(edits.shrink_to(up.stamp(master, LONG).pixels, 1600), 75)
    assert up.read(copy).message == LONG


def test_capacity_is_what_stamp_takes(cat):
    small = edits.resize(cat, 0.6)
    size = up.stamp_capacity(small)
    assert 32 <= size < 128
    assert up.read(up.stamp(small, LONG[:size])).message == LONG[:size]
    with pytest.raises(up.InputError, match="cannot hold 128 bytes"):
        up.stamp(small, LONG)


def test_a_simulated_passport_photo_holds_112_bytes(astronaut):
    portrait = cv2.resize(astronaut[:315, 100:345], (413, 531))
    assert up.stamp_capacity(portrait, medium="print") == 32
    assert up.stamp_capacity(portrait, print_size=3.5) >= 112
    card = up.stamp(portrait, LONG[:112], print_size=3.5).pixels
    photo = photograph_print(card, 3.5, "inkjet", np.random.default_rng(0))
    assert up.read(photo.pixels).message == LONG[:112]
