"""A stamp is no more visible than its picture and its message need."""

import cv2
import numpy as np
import pytest

import underprint as up
from underprint.channels import edits
from underprint.evaluation.visibility import VISIBILITY, butteraugli
from underprint.stamping import visibility
from underprint.stamping.residual import add_residuals

needs_butteraugli = pytest.mark.skipif(
    not VISIBILITY["butteraugli"].installed(), reason="butteraugli_main is not installed"
)


@pytest.fixture(scope="module")
def by_length(coffee):
    return {size: up.stamp(coffee, bytes(size)) for size in (8, 32)}


def test_a_short_message_is_fainter(by_length):
    short, long = (by_length[size].report for size in (8, 32))
    assert short["visibility"] < 0.85 * long["visibility"]
    assert short["psnr"] > long["psnr"] + 1.5
    assert short["look"] == "invisible"


@needs_butteraugli
@pytest.mark.parametrize(("size", "most"), [(8, 0.6), (32, 0.85)])
def test_butteraugli_agrees_with_the_report(coffee, by_length, size, most):
    measured = butteraugli(coffee, by_length[size].pixels)
    assert measured < most
    assert by_length[size].report["visibility"] == pytest.approx(measured, rel=0.25)


@pytest.mark.parametrize(("level", "medium"), [(255, "screen"), (0, "screen"), (255, "print")])
def test_a_pure_backdrop_stays_untouched(cat, level, medium):
    product = np.pad(cat, [(70, 70), (50, 50), (0, 0)], constant_values=level)
    stamped = up.stamp(product, "shop/8841", medium=medium).pixels
    is_backdrop = (product == level).all(2)
    assert np.array_equal(stamped[is_backdrop], product[is_backdrop])
    assert up.read(edits.jpeg(stamped, 75)).text == "shop/8841"


def test_a_backdrop_is_marked_if_the_rest_is_too_little(cat):
    page = np.zeros((400, 400, 3), np.uint8)
    page[180:220, 180:220] = cat[100:140, 200:240]
    stamped = up.stamp(page, "needs the backdrop").pixels
    assert stamped[:150].any()
    assert up.read(stamped).text == "needs the backdrop"


def test_a_logo_s_flat_colour_moves_by_a_level_or_two():
    logo = np.full((400, 400, 3), (20, 110, 200), np.uint8)
    cv2.circle(logo, (200, 200), 120, (240, 180, 40), -1, cv2.LINE_AA)
    change = up.stamp(logo, "logo").pixels.astype(int) - logo
    assert change[:70].std() < 0.8
    assert abs(change[:70]).max() <= 3


def test_texture_and_shadow_hide_more_than_a_sky_or_an_edge_s_flat_side():
    picture = np.full((64, 256), 150, np.uint8)
    picture[:, 64:128] += np.random.default_rng(0).integers(0, 60, (64, 64), np.uint8)
    picture[:, 192:] = 10
    sky, texture, beside_edge, shadow = visibility.masking(np.dstack([picture] * 3))[
        16, [12, 48, 90, 116]
    ]
    assert beside_edge == pytest.approx(sky, rel=0.1)
    assert min(texture, shadow) > 1.7 * sky


@pytest.mark.parametrize("channels", [1, 3])
def test_dither_keeps_a_change_of_under_half_a_level(channels):
    flat = np.full((64, 64, channels), 100, np.uint8)
    for change, mean in ((0.25, 100.25), (-0.25, 99.75), (0, 100)):
        residual = np.full((8, 8, 1), change, np.float32)
        assert add_residuals(flat, [residual], None).mean() == mean


def test_dither_moves_a_colour_s_brightness_by_less_than_a_level():
    flat = np.full((64, 64, 3), (90, 130, 200), np.uint8)
    change = add_residuals(flat, [np.full((8, 8, 1), 0.5, np.float32)], None) - flat
    assert change.mean((0, 1)).tolist() == [0.5] * 3
    assert (change @ visibility.OPPONENT[0]).std() < 0.25  # a grey dither gives 0.5
    assert np.array_equal(add_residuals(flat, [np.zeros((8, 8, 1), np.float32)], None), flat)


def test_a_black_and_white_photo_in_rgb_stays_neutral(camera):
    residual = np.random.default_rng(0).normal(0, 1, (64, 64, 1)).astype(np.float32)
    assert not np.ptp(add_residuals(np.dstack([camera] * 3), [residual], None), axis=2).any()
