import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

import underprint as up
from underprint.pictures import Metadata, load, psnr
from underprint.styling import Style, painter


@pytest.fixture(scope="module")
def painting(coffee):
    return coffee[::4, ::4]


def paint(picture, painting, strength=1.0):
    return Style(load(painting), strength).paint(load(picture)).colour


def correlation(a, b):
    return np.corrcoef(a.mean(2).ravel(), b.mean(2).ravel())[0, 1]


def roughness(pixels):
    return np.abs(np.diff(pixels.astype(float), axis=0)).mean()


def test_the_palette_is_the_paintings_and_the_subject_the_pictures(astronaut, painting, rocket):
    picture = astronaut[::3, ::3]
    for style in (painting, rocket[::3, ::3]):
        painted = paint(picture, style)
        assert np.abs(painted.mean((0, 1)) - style.mean((0, 1))).max() < 15
        assert correlation(painted, picture) > 0.7


def test_a_bare_area_gets_the_paintings_texture_and_no_frame(cat, rocket):
    sky = np.broadcast_to(np.linspace(90, 200, 192, dtype=np.uint8)[:, None], (192, 192))
    furry, smooth = (paint(sky, style) for style in (cat[::2, ::2], rocket[:100, 100:260]))
    assert roughness(furry) > 2 * roughness(smooth)
    for edge, inside in ((furry[:, :3], furry[:, 12:40]), (furry[:, -3:], furry[:, -40:-12])):
        assert abs(edge.mean() - inside.mean()) < 8
        assert 0.6 < roughness(edge) / roughness(inside) < 1.6


def test_a_very_smooth_painting_keeps_its_palette(cat, rocket):
    sky = rocket[:100, 100:260]
    assert np.abs(paint(cat[::3, ::3], sky) - sky.mean((0, 1))).max() < 60


def test_strength_runs_from_the_picture_to_the_painted_one(cat, painting):
    picture = cat[::4, ::4]
    none, half, full = (paint(picture, painting, strength) for strength in (0, 0.5, 1))
    assert np.array_equal(none, picture)
    assert psnr(half, picture) > psnr(full, picture) + 3


@pytest.mark.parametrize("shape", [(1, 1), (3, 2, 3), (1, 9000, 3), (37, 53, 4)])
def test_any_shape_keeps_its_size(shape, painting):
    picture = np.random.default_rng(0).integers(1, 256, shape, np.uint8)
    assert up.stylize(picture, painting).colour.shape == (*shape[:2], 3)


def test_a_large_picture_is_painted_like_its_small_copy(cat, painting, monkeypatch):
    small = cat[:96, 150:246]
    large = small.repeat(3, 0).repeat(3, 1)
    monkeypatch.setattr(painter, "WORKING_PIXELS", 96 * 96)
    painted = paint(large, painting)
    assert painted.shape == large.shape
    assert psnr(painted[1::3, 1::3], paint(small, painting)) > 35


def test_colour_under_transparency_neither_shows_nor_counts(cat, coffee, painting):
    alpha = np.zeros((64, 64), np.uint8)
    alpha[10:50, 20:] = 200
    first = np.dstack([cat[:64, :64], alpha])
    second = np.where(alpha[..., None], first, np.dstack([coffee[:64, :64], alpha]))
    assert np.array_equal(paint(first, painting), paint(second, painting))
    assert np.array_equal(paint(painting, first), paint(painting, second))
    assert np.array_equal(up.stylize(first, painting).alpha, alpha)


def test_the_pictures_credits_stay_and_its_colour_space_goes(cat, painting):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    picture = replace(load(cat[:40, :40]), metadata=Metadata(profile, author="A. Photographer"))
    painter_credit = replace(load(painting), metadata=Metadata(author="A. Painter"))
    saved = up.stylize(picture, painter_credit).encode("png")
    assert load(saved).metadata.author == "A. Photographer"
    assert "icc_profile" not in Image.open(io.BytesIO(saved)).info


@pytest.mark.parametrize("strength", [-0.1, 1.5, float("nan"), "strong"])
def test_a_bad_strength_is_refused(strength, cat, painting):
    with pytest.raises(up.InputError, match="strength"):
        up.stylize(cat, painting, strength=strength)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((8, 90, 3), "under 16"), ((32, 32, 4), "transparent"), ((32, 32), "one colour")],
)
def test_a_useless_painting_is_refused(shape, cause, cat):
    with pytest.raises(up.InputError, match=cause):
        up.stylize(cat, np.zeros(shape, np.uint8))


def test_the_commands_paint_hide_and_reveal(command, cat, painting, monkeypatch):
    Image.fromarray(cat[:80, :96]).save("photo.jpg")
    Image.fromarray(painting).save("art.png")
    assert command("stylize", "photo.jpg", "art.png", "-o", "plain.png") == (0, "plain.png\n", "")
    assert command("stylize", "photo.jpg", "art.png", "-o", "plain.png").status == 2
    assert command("stylize", "photo.jpg", "art.png", "-o", "plain.jpg").status == 0

    hide = ("hide", "photo.jpg", "--text", "at noon", "--style", "art.png", "-o")
    refused = command(*hide, "out.png", "--no-password")
    assert (refused.status, "password" in refused.err, Path("out.png").exists()) == (2, True, False)
    monkeypatch.setenv("UNDERPRINT_PASSWORD", "open sesame")
    assert command(*hide, "out.jpg").status == 2
    assert command(*hide, "out.png").status == 0
    assert command("reveal", "out.png") == (0, "at noon", "")
    assert command("reveal", "plain.png").status == 1
    assert psnr(load("out.png").colour, load("plain.png").colour) > 43
    room = json.loads(command("capacity", "photo.jpg", "--style", "art.png", "--json").out)
    assert 5400 < room["capacity"] < 80 * 96 * 6 / 8
