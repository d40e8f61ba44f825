"""Comparing with the original. These need no stamp: its reading gives only the corners."""

import cv2
import numpy as np
import pytest

from underprint.channels import edits
from underprint.channels.camera import photograph_print
from underprint.stamping import Reading
from underprint.stamping.scene import Scene
from underprint.verifying.by_reference import check_against


def check(original, copy, corners=None, **options):
    scene = Scene(np.ascontiguousarray(copy))
    reading = Reading.at(scene.outline if corners is None else corners, b"id", "modem")
    return check_against(Scene(original), scene, reading, **options)


def redness(found):
    return found.map.rgb[..., 0].astype(int) - found.map.rgb[..., 1] > 60


def test_filters_are_no_alteration(coffee):
    filtered = edits.jpeg(edits.sharpen(edits.gamma(edits.saturation(coffee, 0.4), 1.4), 1), 50)
    found = check(coffee, filtered)
    assert (found.result, found.seen, redness(found).any()) == ("genuine", 1, False)
    assert found.summary == "Genuine: this is the picture that was issued."


def test_a_crop_is_placed_and_said_to_be_one(coffee):
    found = check(coffee, np.pad(coffee[50:350, 200:], ((0, 0), (60, 0), (0, 0))))
    assert found.genuine and "shows 50%" in found.summary
    whole = [(-140, -50), (460, -50), (460, 350), (-140, 350)]
    assert np.allclose(found.reading.corners, whole, atol=2)


def test_a_removed_object_is_on_the_map(coffee):
    mask = cv2.circle(np.zeros(coffee.shape[:2], np.uint8), (360, 280), 39, 1, -1)
    found = check(coffee, edits.jpeg(cv2.inpaint(coffee, mask, 3, cv2.INPAINT_TELEA), 80))
    assert (found.result, found.status, bool(found)) == ("altered", 3, False)
    red = redness(found)
    assert np.allclose(np.mean(np.nonzero(red), 1) * 400 / len(red), (280, 360), atol=15)


def test_a_print_is_genuine_though_the_stamp_s_corners_are_far_out(portrait):
    photo = photograph_print(portrait, 3.5, "inkjet", np.random.default_rng(3), frame=(800, 600))
    lower = photo.corners.astype(float)
    lower[:2] += 0.2 * (lower[:1:-1] - lower[:2])
    assert check(portrait, photo.pixels, lower, is_print=True).genuine


@pytest.mark.parametrize(
    ("disguise", "result"),
    [
        (lambda rgb: rgb, "altered"),
        (lambda rgb: edits.blur(rgb, 7), "unclear"),
        (lambda rgb: rgb[190:], "unclear"),
        (lambda rgb: cv2.rectangle(rgb, (95, 75), (185, 175), (255,) * 3, -1), "altered"),
    ],
    ids=["plain", "blurred", "cropped away", "covered"],
)
def test_a_replaced_face_is_never_genuine(portrait, other_face, disguise, result):
    assert check(portrait, disguise(other_face(portrait))).result == result


def test_too_little_is_no_verdict(coffee):
    assert check(coffee, coffee[100:230, 200:400]).status == 4
    assert check(coffee, coffee[:, :490], is_print=True).status == 4
    flat = np.full((130, 130, 3), 90, np.uint8)
    assert check(flat, flat).status == 4


def test_another_picture_is_named_so(coffee, cat):
    assert check(coffee, cat).result == "another"
