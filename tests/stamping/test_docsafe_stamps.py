import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import underprint as up
from underprint.channels import edits
from underprint.channels.camera import photograph_print
from underprint.coding.stamp_seal import stamp_key
from underprint.stamping import stamp_method
from underprint.stamping.docsafe.grid import SEAL, Grid
from underprint.stamping.docsafe.reader import LOCKED
from underprint.stamping.scene import Scene
from underprint.stamping.search import decode

MESSAGE = b"8 bytes!"
PRINT_SIZES = {"docsafe-m1": 2, "docsafe-m2": 3, "docsafe-m3": 3}
KEY = stamp_key(None)
GRID = Grid("docsafe-m1", copies=2)


@pytest.fixture(scope="module", params=PRINT_SIZES)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def stamped(astronaut, method):
    return up.stamp(astronaut, MESSAGE, method=method)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.binary(min_size=1, max_size=16), st.integers(0, 16), st.integers(0, 16))
def test_any_tile_sized_window_holds_the_whole_message(message, top, left):
    cells = 2.0 * GRID.lay_out(SEAL.encode(message, KEY), KEY) - 1
    window = np.zeros_like(cells)
    window[top : top + 16, left : left + 16] = 1
    assert SEAL.decode(GRID.pool_evidence(cells * window, KEY), KEY) == message


def test_the_copies_agree_only_when_upright():
    cells = 2.0 * GRID.lay_out(SEAL.encode(MESSAGE, KEY), KEY) - 1
    assert GRID.lock(cells) > 39
    others = [np.rot90(side, turn) for side in (cells, cells.T) for turn in range(4)][1:]
    assert max(map(GRID.lock, [*others, np.ones_like(cells), 0 * cells])) < LOCKED


def test_it_is_read_without_naming_the_method(stamped, method):
    assert stamped.report["psnr"] > 31
    reading = up.read(edits.jpeg(stamped.pixels, 50))
    assert (reading.message, reading.method) == (MESSAGE, method)


def test_a_simulated_print_is_found_and_outlined(stamped, method):
    photo = photograph_print(stamped.pixels, PRINT_SIZES[method], "laser", np.random.default_rng(1))
    reading = up.read(photo.pixels, method=method)
    assert reading.message == MESSAGE
    assert np.abs(reading.corners - photo.corners).max() < 12


def test_corners_follow_the_picture_itself(coffee):
    pixels = up.stamp(coffee, MESSAGE, method="docsafe-m2").pixels
    for view, corners in (
        (pixels[:, ::-1], ((600, 0), (0, 0), (0, 400), (600, 400))),
        (np.rot90(pixels), ((0, 600), (0, 0), (400, 0), (400, 600))),
    ):
        assert up.read(view, method="docsafe-m2").corners == corners


def test_a_rough_outline_is_fitted_more_closely(stamped, method):
    scene = Scene(np.pad(stamped.pixels, ((40, 40), (40, 40), (0, 0)), constant_values=255))
    true = Scene(stamped.pixels).outline + 40
    rough = true + np.array([[9, 8], [-7, 10], [9, 9], [8, -9]])
    sightings = list(stamp_method(method).sightings_at(scene, rough))
    best = max(sightings, key=lambda sighting: sighting.lock)
    assert np.abs(best.quad - true).mean() < 0.5 * np.abs(rough - true).mean()
    assert decode(SEAL, sightings, KEY).message == MESSAGE


def test_masks_and_keys(rocket, method):
    mask = np.zeros(rocket.shape[:2], np.uint8)
    mask[:, 320:] = np.linspace(120, 255, 320)
    pixels = up.stamp(rocket, "sixteen bytes!!!", method=method, mask=mask, key="right").pixels
    assert np.array_equal(pixels[:, :320], rocket[:, :320])
    assert up.read(edits.jpeg(pixels, 75), key="right", method=method).text == "sixteen bytes!!!"
    for key in (None, "wrong"):
        with pytest.raises(up.NothingFound):
            up.read(pixels, key=key, method=method)


@pytest.mark.parametrize("size", [(200, 200), (2400, 300), (1001, 1500)])
def test_any_size_returns_at_that_size(rocket, size):
    stamped = up.stamp(Image.fromarray(rocket).resize(size), MESSAGE, method="docsafe-m3")
    assert stamped.to_pil().size == size
    assert up.read(stamped.encode("jpeg"), method="docsafe-m3").message == MESSAGE


def test_grey_stays_grey(camera):
    stamped = up.stamp(camera, MESSAGE, method="docsafe-m2")
    assert stamped.pixels.shape == camera.shape
    with pytest.raises(up.InputError, match="this picture is grey"):
        up.stamp(camera, MESSAGE, method="docsafe-m1")


def test_methods_lists_each_card(command):
    rows = [json.loads(line) for line in command("methods", "--json").out.splitlines()]
    cards = [row["card"] for row in rows if row["name"] in PRINT_SIZES]
    assert [card["name"] for card in cards] == list(PRINT_SIZES)
    assert all(card["departures"] and card["measured"] for card in cards)


def test_a_stamp_of_either_family_stops_a_second(stamped, method, cat):
    with pytest.raises(up.InputError, match="already has a stamp"):
        up.stamp(stamped.pixels, "newer")
    with pytest.raises(up.InputError, match="already has a stamp"):
        up.stamp(up.stamp(cat, "older").pixels, "newer", method=method)


def test_a_long_message_is_refused(cat):
    with pytest.raises(up.InputError, match="17 bytes"):
        up.stamp(cat, "x" * 17, method="docsafe-m1")


def test_a_picture_reads_without_one_edge_or_inside_a_frame(stamped, method):
    framed = np.pad(stamped.pixels, ((25, 25), (25, 25), (0, 0)), constant_values=90)
    page = np.pad(framed, ((90, 60), (120, 200), (0, 0)), constant_values=255)
    assert up.read(page, method=method).message == MESSAGE
    reading = up.read(stamped.pixels[60:], method=method)
    assert reading.message == MESSAGE
    assert np.abs(np.array(reading.corners[0]) - (0, -60)).max() < 8
