import numpy as np
import pytest

import underprint as up
from underprint.hiding import hiding_method
from underprint.models import load_model
from underprint.models.tiles import run_tiled
from underprint.pictures import psnr

FLOORS = {"hinet": 40, "stegavision": 36, "baluja": 30, "hidden": 30, "weng": 30, "pusnet": 26}


def hide(method, cover, secret):
    return up.hide(cover, image=secret, method=method, password=None)


def reveal(method, carrier):
    return up.reveal(carrier, method=method, password=None).picture


@pytest.fixture(scope="module")
def face(astronaut):
    return astronaut[40:168:2, 160:288:2]


@pytest.mark.parametrize("method", FLOORS)
def test_the_shipped_weights_keep_both_pictures(method, cat, astronaut):
    report = hide(method, cat[:192, :256], astronaut[:192, :256]).report
    assert min(report["cover_psnr"], report["secret_psnr"]) > FLOORS[method]


@pytest.mark.parametrize("method", FLOORS)
def test_a_clipped_cover_still_carries_the_secret(method, face):
    for colour in ((0, 0, 0), (255, 255, 255), (255, 0, 0)):
        assert hide(method, np.full_like(face, colour), face).report["secret_psnr"] > 25


@pytest.mark.parametrize("method", [*FLOORS, "xception"])
def test_tiles_leave_no_seams(method, cat, coffee):
    model, inputs = load_model(method), {"cover": cat[:32, :448], "secret": coffee[:32, :448]}
    whole, tiled = (run_tiled(model, "hide", inputs, tile=tile) for tile in (448, 224))
    assert (whole != tiled).mean() < 0.0005
    revealed = [run_tiled(model, "reveal", {"stego": whole}, tile=tile) for tile in (448, 224)]
    assert (revealed[0] != revealed[1]).mean() < 0.0005


@pytest.mark.parametrize("colour", [(200, 30, 30), (30, 160, 60), (180, 40, 180)])
def test_pusnet_keeps_each_hue(cat, colour):
    secret = np.full((64, 64, 3), colour, np.uint8)
    revealed = reveal("pusnet", hide("pusnet", cat[100:164, 150:214], secret))
    assert np.abs(revealed.rgb.mean((0, 1)) - colour).max() < 8


def test_a_pair_that_would_be_spoilt_is_refused_and_the_culprit_named(cat, coffee):
    photo, dithered = cat[:128, :160], coffee[100:228, 200:360].copy()
    # One patch, which the mean over the picture would let through.
    dithered[32:64, 32:64] = 255 * np.random.default_rng(0).integers(0, 2, (32, 32, 3))
    for culprit, pair in (("cover", (dithered, photo)), ("secret", (photo, dithered))):
        with pytest.raises(up.InputError, match=f"the {culprit} has more fine detail"):
            hide("weng", *pair)
        assert hide("lsb", *pair).report["secret_psnr"] > 25


def test_pusnet_without_a_key_is_a_denoiser(cat, face):
    clean = cat[100:164, 150:214]
    noisy = (clean + np.random.default_rng(0).normal(0, 20, clean.shape)).clip(0, 255).astype("u1")
    model = hiding_method("pusnet").model
    assert psnr(run_tiled(model, "denoise", {"noisy": noisy}), clean) > psnr(noisy, clean) + 4
    carrier = hide("pusnet", clean, face).rgb
    assert psnr(run_tiled(model, "denoise", {"noisy": carrier}), face) < 15


def test_lsb_swaps_the_low_four_bits_and_nothing_else(cat, coffee):
    cover, secret = cat[:70, :90], coffee[100:165, 200:277]
    carrier = hide("lsb", cover, secret)
    assert np.array_equal(carrier.rgb >> 4, cover >> 4)
    assert np.array_equal(carrier.rgb[65:], cover[65:])
    revealed = reveal("lsb", carrier.encode("png"))
    assert np.array_equal(revealed.rgb[1:], secret[1:] & 0xF0)  # the header lies in the first row
    assert np.array_equal(revealed.rgb[0] >> 5, secret[0] >> 5)
    assert revealed.notes == ()


def test_lsb_tells_of_an_edit_and_takes_no_weights(cat, face, tmp_path):
    edited = hide("lsb", cat[:64, :64], face).pixels
    edited[30:40, 30:40] = 0
    assert "edited" in reveal("lsb", edited).notes[0]
    edited[1:] &= 0xF0
    with pytest.raises(up.NothingFound, match="destroyed"):
        reveal("lsb", edited)
    with pytest.raises(up.InputError, match="no weights"):
        hiding_method("lsb", tmp_path)


def test_lsb_takes_a_dark_secret_that_straddles_its_first_step(cat):
    dark = np.random.default_rng(0).integers(12, 22, (64, 64, 3), np.uint8)
    assert np.array_equal(reveal("lsb", hide("lsb", cat[:64, :64], dark)).rgb[1:], dark[1:] & 16)
