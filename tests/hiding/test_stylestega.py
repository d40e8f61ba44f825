import numpy as np
import pytest

import underprint as up
from underprint.hiding import hiding_method
from underprint.models.tiles import run_tiled
from underprint.pictures import load, psnr
from underprint.styling import Style

OPTIONS = {"method": "stylestega", "password": None}


@pytest.fixture(scope="module")
def secret(astronaut):
    return astronaut[40:168, 160:288]


def test_the_carrier_is_the_painted_cover_and_alone_gives_the_secret(cat, coffee, secret):
    cover, painting = cat[:141, :150], coffee[::4, ::4]
    carrier = up.hide(cover, image=secret, style=painting, **OPTIONS)
    painted = Style(load(painting)).paint(load(cover))
    assert psnr(carrier.colour, painted.colour) > 35
    assert psnr(carrier.colour, cover) < 25
    assert psnr(up.reveal(carrier.encode("png"), **OPTIONS).pixels, secret) > 32
    with pytest.raises(up.NothingFound):
        up.reveal(up.stylize(cover, painting), **OPTIONS)


def test_a_painting_of_pure_colours_clips_nothing_away(camera, secret):
    pure = np.random.default_rng(0).integers(0, 2, (4, 4, 3), np.uint8) * 255
    painting = pure.repeat(32, 0).repeat(32, 1)
    carrier = up.hide(camera[::4, ::4], image=secret, style=painting, **OPTIONS)
    assert np.isin(carrier.colour, (0, 255)).mean() > 0.02
    assert carrier.report["secret_psnr"] > 30


def test_tiles_leave_no_seam(cat, coffee, astronaut):
    carrier = up.hide(cat[:128, :256], image=astronaut[:128, :256], style=coffee[::4], **OPTIONS)
    model = hiding_method("stylestega").model
    whole, tiled = (
        run_tiled(model, "reveal", {"stego": carrier.colour}, tile=n) for n in (256, 128)
    )
    assert psnr(whole, tiled) > 48


def test_it_needs_a_painting(cat):
    with pytest.raises(up.InputError, match="with style="):
        up.hide(cat, image=cat, **OPTIONS)
