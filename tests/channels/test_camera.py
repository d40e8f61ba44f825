import cv2
import numpy as np
import pytest
from skimage import data

from underprint.channels.camera import photograph, photograph_print
from underprint.channels.halftone import BLEED, DOTS_PER_CM, halftone, linear_light
from underprint.channels.layout import box_corners
from underprint.channels.printing import print_picture

PICTURE = np.ascontiguousarray(data.astronaut()[:384:2, ::2])
PRINTERS = ("laser", "inkjet", "mono")


def printed(colour, printer):
    flat = np.full((32, 32, 3), colour, np.uint8)
    inside = slice(2 * BLEED, -2 * BLEED)
    return halftone(flat, 1, printer, np.random.default_rng(0))[inside, inside]


@pytest.mark.parametrize("printer", PRINTERS)
def test_greys_print_near_their_tone(printer):
    levels = np.array([0, 64, 128, 192, 255])
    tones = np.array([printed(level, printer).mean() for level in levels])
    assert (np.diff(tones) > 0).all()
    assert np.sqrt(tones) == pytest.approx(np.sqrt(linear_light(levels / 255)), abs=0.25)
    assert tones[-1] == pytest.approx(1)


def test_ink_cannot_reach_pure_green_and_toner_has_no_colour():
    red, green, blue = printed((0, 255, 0), "laser").mean(axis=(0, 1))
    assert 3 * max(red, blue) < green < 0.6
    assert np.ptp(printed((0, 255, 0), "mono"), axis=2).max() < 0.01


def test_black_toner_is_screened_at_45_degrees_and_a_real_ruling():
    grey = printed(160, "mono")[..., 0]
    spectrum = np.abs(np.fft.fft2(grey - grey.mean()))
    peak = np.abs(np.fft.fftfreq(len(grey))[list(divmod(spectrum.argmax(), len(grey)))])
    assert peak[0] == pytest.approx(peak[1], rel=0.05)
    assert 98 < np.hypot(*peak) * DOTS_PER_CM * 2.54 < 172


@pytest.mark.parametrize("printer", PRINTERS)
def test_the_corners_are_where_the_picture_is(printer):
    photo = photograph_print(PICTURE, 2, printer, np.random.default_rng(PRINTERS.index(printer)))
    back = cv2.getPerspectiveTransform(photo.corners, box_corners((0, 0, 256, 192)))
    seen = cv2.warpPerspective(cv2.blur(photo.pixels, (3, 3)), back, (256, 192))
    seen, original = (image.mean(axis=2) for image in (seen, PICTURE))
    assert np.corrcoef(seen.ravel(), original.ravel())[0, 1] > 0.85
    assert np.hypot(*cv2.phaseCorrelate(seen, original)[0]) < 1


def test_frames_of_one_print_differ_and_repeat_with_their_seed():
    sheet = print_picture(PICTURE, 1.5, "inkjet", np.random.default_rng(0))
    first, again, other = (
        photograph(sheet, np.random.default_rng(seed), frame=(640, 480), pixels_per_cm=120)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first.pixels, again.pixels)
    assert not np.allclose(first.corners, other.corners, atol=1)
    assert cv2.contourArea(first.corners) == pytest.approx(180 * 240, rel=0.1)


def test_the_camera_backs_away_until_the_picture_fits():
    photo = photograph_print(PICTURE, 3, "laser", np.random.default_rng(0), frame=(321, 241))
    assert photo.pixels.shape == (241, 321, 3)
    assert (photo.corners > 0).all() and (photo.corners < (321, 241)).all()
