import cv2
import numpy as np
import pytest
from skimage import data

from underprint.channels import display
from underprint.channels.display import SURROUNDS, photograph_screen
from underprint.channels.layout import box_corners

PICTURE = np.ascontiguousarray(data.astronaut()[:384:2, ::2])
WHITE_ROOM = [np.full((8, 8, 3), 255, np.uint8)]


def shot(pixels, seed, **options):
    return photograph_screen(pixels, np.random.default_rng(seed), frame=(640, 480), **options)


def straightened(photo, margin=0):
    back = cv2.getPerspectiveTransform(photo.corners, box_corners((margin, margin, 256, 192)))
    return cv2.warpPerspective(photo.pixels, back, (256 + 2 * margin, 192 + 2 * margin))


@pytest.mark.parametrize("surround", SURROUNDS)
def test_the_corners_are_where_the_picture_is(surround):
    photo = shot(PICTURE, SURROUNDS.index(surround), surround=surround)
    seen, original = (image.mean(axis=2) for image in (straightened(photo), PICTURE))
    assert np.corrcoef(seen.ravel(), original.ravel())[0, 1] > 0.9
    assert np.hypot(*cv2.phaseCorrelate(seen, original)[0]) < 0.3


def test_a_shot_repeats_with_its_seed():
    assert np.array_equal(shot(PICTURE, 1).pixels, shot(PICTURE, 1).pixels)
    assert not np.allclose(shot(PICTURE, 1).corners, shot(PICTURE, 2).corners, atol=1)


def test_a_bare_picture_touches_the_room_and_bars_do_not():
    def beside(surround):
        photo = shot(PICTURE, 3, surround=surround, backgrounds=WHITE_ROOM)
        return straightened(photo, margin=6)[20:-20, :3].mean()

    assert beside("bare") > 120 and beside("bars") < 60


def test_flat_grey_shows_moire_that_comes_from_the_subpixels(monkeypatch):
    def ripple():
        photos = (shot(np.full_like(PICTURE, 150), seed) for seed in range(6))
        greys = (straightened(photo)[20:-20, 20:-20].astype(np.float32) for photo in photos)
        return np.array([(grey - cv2.blur(grey, (15, 15))).std() for grey in greys])

    striped = ripple()
    monkeypatch.setattr(display, "_subpixels", lambda _: np.ones((24, 24, 3), np.float32))
    assert (striped / ripple()).max() > 2
