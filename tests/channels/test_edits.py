import numpy as np
import pytest
from skimage import data

from underprint.channels import edits
from underprint.channels.layout import scale_to
from underprint.channels.screenshot import screenshot

PICTURE = np.ascontiguousarray(data.astronaut()[:400:2, ::2])
PICTURE.flags.writeable = False


@pytest.mark.parametrize("name", edits.EDITS)
def test_an_edit_changes_the_picture_and_repeats_with_its_seed(name):
    first, again = (edits.EDITS[name](PICTURE, np.random.default_rng(1)) for _ in range(2))
    assert first.dtype == np.uint8 and first.shape[2] == 3 and first.flags.c_contiguous
    assert not np.array_equal(first, PICTURE)
    assert np.array_equal(first, again)


def test_crops_keep_the_area_in_every_shape_up_to_strips():
    rng = np.random.default_rng(0)
    shapes = {edits.crop(PICTURE, 0.5, rng).shape[:2] for _ in range(60)}
    assert all(0.5 <= h * w / (200 * 256) < 0.51 for h, w in shapes)
    assert {(100, 256), (200, 128)} < shapes


def test_a_quarter_turn_loses_nothing():
    assert np.array_equal(edits.rotate(PICTURE, 90), np.rot90(PICTURE))
    assert edits.rotate(PICTURE, 30, expand=False).shape == PICTURE.shape


def test_noise_and_contrast_have_the_stated_strength():
    noisy = edits.noise(np.full_like(PICTURE, 128), 8, np.random.default_rng(0))
    assert noisy.std() == pytest.approx(8, abs=0.1)
    assert edits.contrast(PICTURE, 0.7).std() == pytest.approx(0.7 * PICTURE.std(), rel=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_a_screenshot_shows_the_whole_picture_at_its_corners(seed):
    shot = screenshot(PICTURE, np.random.default_rng(seed))
    (left, top), _, (right, bottom), _ = (shot.corners + 0.5).astype(int)
    shown = shot.pixels[top:bottom, left:right]
    assert np.array_equal(shown, scale_to(PICTURE, right - left, bottom - top))
