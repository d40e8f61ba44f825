import io

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.detection.graphics import drawn
from underprint.detection.histories import rounded
from underprint.detection.noise import noise_floor
from underprint.detection.simulations import lsb_matching, lsb_replacement, lsb_sequential
from underprint.detection.statistics import THRESHOLDS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["astronaut", "cat", "rocket"])
def photo(request):
    return request.getfixturevalue(request.param)[:288, 96:384]


def as_file(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def test_a_clean_photo_is_not_flagged_nor_called_clean(photo):
    verdict = up.detect(photo)
    assert (verdict.suspicious, verdict.conclusive, verdict.payload) == (False, True, None)
    assert 0 <= verdict.score <= 0.5
    assert {"primary_sets", "chi_square", "sample_pairs", "rs", *THRESHOLDS} == set(verdict.scores)
    assert "does not rule out" in verdict.summary


@pytest.mark.parametrize("embed", [lsb_replacement, lsb_sequential])
def test_replacement_is_caught_and_sized(photo, rng, embed):
    verdict = up.detect(embed(photo, 0.25, rng))
    assert verdict.suspicious
    assert verdict.payload == pytest.approx(0.25 * photo.size / 8, rel=0.2)


# Not the astronaut, whose own noise is stronger than ±1 changes and conceals them.
@pytest.mark.parametrize("photo", ["cat", "rocket"], indirect=True)
def test_matching_is_caught_but_not_sized(photo, rng):
    verdict = up.detect(lsb_matching(photo, 0.4, rng))
    assert verdict.suspicious and verdict.score > 0.5 and verdict.payload is None
    assert "one level off" in verdict.summary


@pytest.mark.parametrize("method", ["xception", "hinet", "lsb"])
def test_a_small_picture_in_the_corner_of_a_cover_is_caught(cat, coffee, method):
    carrier = up.hide(cat, image=coffee[100:228, 200:328], password=None, method=method)
    verdict = up.detect(carrier)
    assert verdict.suspicious and "hidden picture" in verdict.summary


def test_a_small_coded_payload_is_not_caught(photo, rng):
    carrier = up.hide(photo, data=rng.bytes(int(0.02 * photo.size / 8)), password=None)
    assert not up.detect(carrier).suspicious


def test_a_grey_picture_is_examined(camera, rng):
    assert not up.detect(camera).suspicious
    assert up.detect(lsb_replacement(camera, 0.25, rng)).suspicious


def test_colour_in_blocks_of_four_is_no_payload_and_conceals_none(cat, rng):
    samples = np.array(Image.fromarray(cat[:, :450]).convert("YCbCr"))
    samples[..., 1:] = samples[::2, ::2, 1:].repeat(2, 0).repeat(2, 1)
    frame = np.asarray(Image.frombytes("YCbCr", (450, 300), samples.tobytes()).convert("RGB"))
    assert not up.detect(frame).suspicious
    assert up.detect(lsb_matching(frame, 0.4, rng)).suspicious
    assert up.detect(up.hide(frame, image=cat, password=None, method="xception")).suspicious


def test_few_colours_are_no_payload(cat):
    assert not up.detect(cat & 0xF8).suspicious
    assert not up.detect(as_file(Image.fromarray(cat).quantize(64), "GIF")).suspicious


@pytest.mark.parametrize(
    ("shape", "reason"),
    [((1, 1), "small"), ((64, 64), "small"), ((3, 5000), "small"), ((300, 300), "flat")],
)
def test_a_flat_or_tiny_picture_is_not_enough_to_tell(shape, reason):
    verdict = up.detect(np.full((*shape, 3), 77, np.uint8), heatmap=True)
    assert not verdict.suspicious and not verdict.conclusive
    assert verdict.summary == f"Not enough to tell: the picture is too {reason}."
    assert verdict.heatmap.colour.shape[2] == 3


def test_a_payload_in_a_flat_picture_is_plain_to_see(rng):
    assert up.detect(lsb_matching(np.full((128, 128, 3), 255, np.uint8), 0.2, rng)).suspicious


def test_the_heat_lies_where_the_payload_does(cat, rng):
    stego = cat.copy()
    stego[150:, 250:] = lsb_matching(cat[150:, 250:], 0.8, rng)
    verdict = up.detect(stego, heatmap=True)
    red, _, blue = verdict.heatmap.colour.astype(int).transpose(2, 0, 1)
    hot = red - blue > 40
    assert verdict.suspicious and hot.shape == cat.shape[:2]
    assert hot[170:, 270:].mean() > 0.8
    assert hot[:120].mean() < 0.02 and hot[:, :220].mean() < 0.02


@pytest.mark.parametrize("seed", range(6))
def test_text_lines_and_gradients_are_no_payload(seed):
    rng = np.random.default_rng(seed)
    panels = [np.hstack([drawn(96, 128, rng) for _ in range(2)]) for _ in range(2)]
    assert not up.detect(rounded(np.vstack(panels))).suspicious


def test_dither_is_no_payload_and_conceals_none(rng):
    y, x = np.indices((128, 256))
    gradient = np.dstack([40 + x / 5, 90 + y / 40, 200 - x / 90])
    ordered = np.tile([[0, 2], [3, 1]], (64, 128))[..., None] / 4
    for threshold in (ordered, rng.random(gradient.shape)):
        dithered = (gradient + threshold).astype(np.uint8)
        assert not up.detect(dithered).suspicious
        assert up.detect(lsb_matching(dithered, 0.4, rng)).suspicious
        assert up.detect(lsb_replacement(dithered, 0.25, rng)).suspicious
    stipple = np.where(((x + y) % 2)[..., None], (212, 208, 200), 255).astype(np.uint8)
    assert not up.detect(stipple).suspicious


def test_noise_and_grain_are_not_accused(cat, rng):
    scan = rounded(cat + rng.normal(0, 1.1, cat.shape))
    static = rng.integers(0, 256, (128, 128, 3), np.uint8)
    for noisy in (scan, static):
        verdict = up.detect(noisy)
        assert not verdict.suspicious and not verdict.conclusive and verdict.score <= 0.5
        assert verdict.summary.startswith("Cannot tell")
    assert not up.detect(up.stylize(cat[:128, :160], cat[::4, ::4])).suspicious


@pytest.mark.parametrize("deviation", [1, 3])
def test_the_noise_floor_leaves_out_what_the_channels_share(rng, deviation):
    scene = 128 + rng.normal(0, 3, (192, 192, 1)) * (1, 0.9, 0.7)
    picture = rounded(scene + deviation * rng.standard_normal(scene.shape) * (1.5, 1, 1.5))
    assert noise_floor(picture) == pytest.approx(deviation**2 + 1 / 12, rel=0.3)
