import cv2
import numpy as np
import pytest
from skimage import data

from underprint.channels import edits
from underprint.channels.camera import photograph_print
from underprint.channels.layout import box_corners
from underprint.channels.screenshot import screenshot
from underprint.stamping.quads import find_quads
from underprint.stamping.quads.geometry import overlap
from underprint.stamping.quads.screens import find_screens

PICTURE = cv2.resize(data.coffee(), (320, 240), interpolation=cv2.INTER_AREA)


def corner_error(quads, corners):
    """Pixels, for the nearest proposal. Only a clockwise one can come near."""
    turns = [np.roll(quad, i, axis=0) for quad in quads for i in range(4)]
    return min(np.hypot(*(quad - corners).T).max() for quad in turns)


def page_with(picture, x=300, y=250, size=(1000, 800), ground=235):
    page = np.full((*size[::-1], 3), ground, np.uint8)
    page[y : y + len(picture), x : x + picture.shape[1]] = picture
    return page, box_corners((x, y, *picture.shape[1::-1]))


@pytest.mark.parametrize("seed", range(6))
def test_a_photographed_print_is_found_to_one_percent(seed):
    printer = ("laser", "inkjet", "mono")[seed % 3]
    photo = photograph_print(PICTURE, 2, printer, np.random.default_rng(seed))
    side = np.linalg.norm(photo.corners[3] - photo.corners[0])
    assert corner_error(find_quads(photo.pixels, 3), photo.corners) < 0.01 * side


@pytest.mark.parametrize("seed", range(8))
def test_a_picture_in_a_screenshot_is_found_to_a_pixel(seed):
    shot = screenshot(PICTURE, np.random.default_rng(seed))
    assert corner_error(find_quads(shot.pixels, 3), shot.corners) < 1


def test_a_sky_as_white_as_the_paper_is_guessed():
    picture = PICTURE.copy()
    picture[:130] = 235
    page, corners = page_with(picture)
    assert max(overlap(quad, corners) for quad in find_quads(page, 5)) > 0.85


def test_a_noisy_dark_ground():
    page, corners = page_with(PICTURE, ground=(20, 30, 60))
    page = edits.noise(page, 8, np.random.default_rng(0))
    assert corner_error(find_quads(page, 1), corners) < 2


def test_a_picture_in_the_frame_s_corner():
    page, corners = page_with(PICTURE, 0, 0)
    assert corner_error(find_quads(page, 1), corners) < 4


def test_a_small_picture_in_twelve_megapixels():
    page, corners = page_with(edits.resize(PICTURE, 0.75), 3001, 502, (4000, 3000))
    assert corner_error(find_quads(page, 1), corners) < 1


def test_every_picture_of_a_dozen():
    cell, corners = page_with(PICTURE, 20, 20, (360, 280))
    quads = find_quads(np.tile(cell, (3, 4, 1)), 12)
    for row, column in np.ndindex(3, 4):
        assert corner_error(quads, corners + np.array([360 * column, 280 * row])) < 1


@pytest.mark.parametrize("shape", [(1, 1), (31, 900), (32, 32), (33, 40_000), (600, 800)])
def test_blank_and_odd_frames(shape):
    assert find_quads(np.full((*shape, 3), 200, np.uint8)) == []
    static = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    quads = find_quads(static, 4)
    assert len(quads) <= 4
    assert all(quad.dtype == np.float32 and np.isfinite(quad).all() for quad in quads)


def test_a_tilted_screen_is_found_with_no_ground_around_it(astronaut):
    room = cv2.resize(astronaut, (1200, 900))
    corners = np.array([[250, 120], [980, 190], [940, 700], [280, 760]], np.float32)
    to_room = cv2.getPerspectiveTransform(box_corners((0, 0, 320, 240)).astype("f4"), corners)
    cv2.warpPerspective(PICTURE, to_room, (1200, 900), room, borderMode=cv2.BORDER_TRANSPARENT)
    assert corner_error(find_screens(room, 1), corners) < 5
    assert find_screens(np.zeros((600, 800, 3), np.uint8), 1) == []


def test_a_picture_is_found_between_a_screen_s_black_bars():
    room = np.full((900, 1200, 3), 150, np.uint8)
    room[150:750, 100:1100] = 12
    room[170:730, 400:800] = cv2.resize(PICTURE, (400, 560)) // 3 + 12
    assert corner_error(find_screens(room, 2), box_corners((400, 170, 400, 560))) < 5
