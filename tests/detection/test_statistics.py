import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import underprint as up
from underprint.detection import examine
from underprint.detection.cells import patch_grid
from underprint.detection.graphics import drawn
from underprint.detection.histories import STEPS, film, rounded, subsampled
from underprint.detection.simulations import lsb_matching, lsb_replacement, lsb_sequential
from underprint.detection.statistics import THRESHOLDS, examine_pixels
from underprint.pictures import load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["astronaut", "cat", "rocket"])
def photo(request):
    return request.getfixturevalue(request.param)[:288, 96:384]


def judged(picture):
    return examine(load(picture))


def kinds(picture):
    return [finding.kind for finding in examine_pixels(load(picture)).findings]


def as_file(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


# The astronaut's own noise is stronger than ±1 changes and conceals them.
@pytest.mark.parametrize("photo", ["astronaut"], indirect=True)
def test_a_noisy_photo_is_neither_accused_nor_passed(photo):
    seen = examine_pixels(load(photo))
    assert not seen.findings and "could conceal" in seen.doubt


@pytest.mark.parametrize("photo", ["cat", "rocket"], indirect=True)
def test_a_clean_photo_is_not_flagged_nor_called_clean(photo):
    verdict = judged(photo)
    assert (verdict.suspicious, verdict.conclusive, verdict.payload) == (False, True, None)
    assert 0 <= verdict.score <= 0.5
    assert {"primary_sets", "chi_square", "sample_pairs", "rs", "fusion", *THRESHOLDS} <= set(
        verdict.scores
    )
    assert "does not rule out" in verdict.summary


@pytest.mark.parametrize("embed", [lsb_replacement, lsb_sequential])
def test_replacement_is_caught_and_sized(photo, rng, embed):
    verdict = judged(embed(photo, 0.25, rng))
    assert verdict.suspicious
    assert verdict.payload == pytest.approx(0.25 * photo.size / 8, rel=0.2)


@pytest.mark.parametrize("photo", ["cat", "rocket"], indirect=True)
def test_matching_is_caught_but_not_sized(photo, rng):
    verdict = judged(lsb_matching(photo, 0.4, rng))
    assert verdict.suspicious and verdict.score > 0.5 and verdict.payload is None
    assert "one level off" in verdict.summary


@pytest.mark.parametrize("method", ["xception", "hinet", "lsb"])
def test_a_small_picture_in_the_corner_of_a_cover_is_caught(cat, coffee, method):
    carrier = up.hide(cat, image=coffee[100:228, 200:328], password=None, method=method)
    verdict = judged(carrier)
    assert verdict.suspicious and "hidden picture" in verdict.summary


def test_a_small_coded_payload_is_not_caught(photo, rng):
    carrier = up.hide(photo, data=rng.bytes(int(0.02 * photo.size / 8)), password=None)
    assert not judged(carrier).suspicious


def test_a_grey_picture_is_examined(camera, rng):
    assert not judged(camera).suspicious
    assert judged(lsb_replacement(camera, 0.25, rng)).suspicious


def test_colour_in_blocks_of_four_is_no_payload_and_conceals_none(cat, rng):
    samples = np.array(Image.fromarray(cat[:, :450]).convert("YCbCr"))
    samples[..., 1:] = samples[::2, ::2, 1:].repeat(2, 0).repeat(2, 1)
    frame = np.asarray(Image.frombytes("YCbCr", (450, 300), samples.tobytes()).convert("RGB"))
    assert not judged(frame).suspicious
    assert judged(lsb_matching(frame, 0.4, rng)).suspicious
    assert judged(up.hide(frame, image=cat, password=None, method="xception")).suspicious


def test_few_colours_are_no_payload(cat):
    assert not judged(cat & 0xF8).suspicious
    assert not judged(as_file(Image.fromarray(cat).quantize(64), "GIF")).suspicious


@pytest.mark.parametrize(
    ("shape", "reason"),
    [((1, 1), "small"), ((64, 64), "small"), ((3, 5000), "small"), ((300, 300), "flat")],
)
def test_a_flat_or_tiny_picture_is_not_enough_to_tell(shape, reason):
    seen = examine_pixels(load(np.full((*shape, 3), 77, np.uint8)), heatmap=True)
    assert not seen.findings
    assert seen.doubt == f"Not enough to tell: the picture is too {reason}."
    assert seen.heatmap.colour.shape[2] == 3


def test_a_payload_in_a_flat_picture_is_plain_to_see(rng):
    assert judged(lsb_matching(np.full((128, 128, 3), 255, np.uint8), 0.2, rng)).suspicious


def test_the_heat_lies_where_the_payload_does(cat, rng):
    stego = cat.copy()
    stego[150:, 250:] = lsb_matching(cat[150:, 250:], 0.8, rng)
    seen = examine_pixels(load(stego), heatmap=True)
    red, _, blue = seen.heatmap.colour.astype(int).transpose(2, 0, 1)
    hot = red - blue > 40
    assert seen.findings and hot.shape == cat.shape[:2]
    assert hot[170:, 270:].mean() > 0.8
    assert hot[:120].mean() < 0.02 and hot[:, :220].mean() < 0.02


@pytest.mark.parametrize("seed", range(6))
def test_text_lines_and_gradients_are_no_payload(seed):
    rng = np.random.default_rng(seed)
    panels = [np.hstack([drawn(96, 128, rng) for _ in range(2)]) for _ in range(2)]
    assert not judged(rounded(np.vstack(panels))).suspicious


def test_dither_is_no_payload_and_conceals_none(rng):
    y, x = np.indices((128, 256))
    gradient = np.dstack([40 + x / 5, 90 + y / 40, 200 - x / 90])
    ordered = np.tile([[0, 2], [3, 1]], (64, 128))[..., None] / 4
    for threshold in (ordered, rng.random(gradient.shape)):
        dithered = (gradient + threshold).astype(np.uint8)
        assert not judged(dithered).suspicious
        assert judged(lsb_matching(dithered, 0.4, rng)).suspicious
        assert judged(lsb_replacement(dithered, 0.25, rng)).suspicious
    stipple = np.where(((x + y) % 2)[..., None], (212, 208, 200), 255).astype(np.uint8)
    assert not judged(stipple).suspicious


def test_noise_and_grain_are_not_accused(cat, rng):
    scan = rounded(cat + rng.normal(0, 1.1, cat.shape))
    static = rng.integers(0, 256, (128, 128, 3), np.uint8)
    for noisy in (scan, static):
        verdict = judged(noisy)
        assert not verdict.suspicious and not verdict.conclusive and verdict.score <= 0.5
        assert verdict.summary.startswith("Cannot tell")
    assert not judged(up.stylize(cat[:128, :160], cat[::4, ::4])).suspicious


EDITS = {
    "unsharp": lambda image: image.filter(ImageFilter.UnsharpMask()),
    "sharpness": lambda image: ImageEnhance.Sharpness(image).enhance(2),
    "saturation": lambda image: ImageEnhance.Color(image).enhance(1.6),
    "auto-contrast": lambda image: ImageOps.autocontrast(image, 2),
    "equalised": ImageOps.equalize,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_photo_is_not_accused(photo, edit):
    edited = EDITS[edit](Image.fromarray(photo))
    assert kinds(edited) == kinds(edited.convert("L")) == []


def test_a_film_scan_with_its_colour_at_half_resolution_is_not_accused(photo, rng):
    for _ in range(3):
        assert kinds(rounded(subsampled(film(photo.astype(np.float32), rng), rng))) == []


def test_no_history_is_taken_for_a_payload(cat, rng):
    scene = cat[40:232, 100:292].astype(np.float32)
    made = {step.__name__: step(scene, rng) for step, _ in STEPS}
    assert {(each.shape, each.dtype) for each in made.values()} == {(scene.shape, scene.dtype)}
    assert [name for name, each in made.items() if kinds(rounded(each))] == []


def test_matching_is_caught_in_a_grey_photo_of_one_channel_or_three(rocket, rng):
    grey = np.asarray(Image.fromarray(rocket[:256, :256]).convert("L"))
    stego = lsb_matching(grey, 0.4, rng)
    assert kinds(grey) == []
    assert kinds(stego) == kinds(np.dstack([stego] * 3)) == ["plus_minus_one"]


def test_a_payload_in_three_equal_channels_is_sized_once(camera, rng):
    stego = lsb_replacement(camera[:256, :256], 0.5, rng)
    (finding,) = examine_pixels(load(np.dstack([stego] * 3))).findings
    assert finding.size == pytest.approx(0.5 * stego.size / 8, rel=0.15)


def test_a_picture_unlike_any_in_training_is_cannot_tell():
    rings = (np.indices((256, 256)) ** 2).sum(0)[..., None] / np.array([150, 170, 190])
    seen = examine_pixels(load(rounded(128 + 100 * np.cos(rings))))
    assert not seen.findings and seen.score <= 0.5 and "unlike any" in seen.doubt


@pytest.mark.parametrize("shape", [(64, 64), (79, 4001), (3000, 4000), (64, 100_000)])
def test_the_patches_are_few_and_reach_every_side(shape):
    grid = patch_grid(*shape, stride=64, most=300)
    assert len(grid[0]) * len(grid[1]) <= 360
    for starts, side in zip(grid, shape, strict=True):
        assert starts[0] == 0 and 0 <= side - 64 - starts[-1] < 16 and not (starts % 16).any()
