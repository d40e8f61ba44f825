"""What every registered hiding method must do."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from underprint.errors import InputError, NothingFound
from underprint.hiding import Secret, hiding_method, hiding_method_names
from underprint.pictures import Metadata, load, psnr
from underprint.styling import Style


@pytest.fixture(scope="module", params=hiding_method_names())
def method(request, coffee):
    # At strength 0 the style leaves the cover as it is.
    style = Style(load(coffee[::8, ::8]), 0) if request.param == "stylestega" else None
    method = hiding_method(request.param, style=style)
    assert method.name == request.param
    assert method.summary
    return method


@pytest.fixture(scope="module")
def password(method):
    return "correct horse" if method.encrypts else None


@pytest.fixture(scope="module")
def cover(cat):
    return replace(load(cat[40:243, 100:341]), metadata=Metadata(author="A. Photographer"))


@pytest.fixture(scope="module")
def secret(coffee):
    return Secret(kind="picture", picture=load(coffee[100:270, 200:390]))


@pytest.fixture(scope="module")
def carrier(method, cover, secret, password):
    return method.hide(cover, secret, password)


def test_the_carrier_looks_like_the_cover(carrier, cover):
    assert carrier.colour.shape == cover.colour.shape
    assert carrier.metadata == cover.metadata
    assert carrier.report["cover_psnr"] == pytest.approx(psnr(carrier.colour, cover.colour))
    assert carrier.report["cover_psnr"] > 30


def test_a_picture_returns_from_a_saved_file_as_reported(method, carrier, secret, password):
    found = method.reveal(load(carrier.encode("png")), password)
    assert found.kind == "picture"
    assert found.pixels.shape == secret.pixels.shape
    assert psnr(found.pixels, secret.pixels) == pytest.approx(
        carrier.report["secret_psnr"], abs=0.1
    )
    assert carrier.report["secret_psnr"] > 25
    assert np.array_equal(load(found.data).pixels, found.pixels)


def test_a_lossy_format_is_refused(carrier):
    with pytest.raises(InputError):
        carrier.encode("jpeg")


def test_a_clean_picture_holds_nothing(method, cover, password):
    for clean in (cover, load(np.zeros((64, 64), np.uint8)), load(np.zeros((1, 1, 3), np.uint8))):
        with pytest.raises(NothingFound):
            method.reveal(clean, password)


def test_a_password_protects_or_is_refused(method, carrier, cover, secret):
    if method.encrypts:
        for wrong in ("wrong horse", None):
            with pytest.raises(NothingFound):
                method.reveal(carrier, wrong)
    else:
        with pytest.raises(InputError, match="password"):
            method.hide(cover, secret, "correct horse")


def test_a_file_is_exact_up_to_the_capacity_or_refused(method, cover, password):
    size = method.capacity(cover)
    assert (size > 0) == method.exact
    with pytest.raises(InputError):
        method.hide(cover, Secret(os.urandom(size + 1), "a.bin"), password)
    if method.exact:
        file = Secret(os.urandom(size), "n" * 255)
        assert method.reveal(method.hide(cover, file, password), password) == file


def test_a_tiny_cover_is_refused(method, secret, password):
    tiny = load(np.full((4, 4, 3), 128, np.uint8))
    assert method.capacity(tiny) == 0
    with pytest.raises(InputError, match="too small"):
        method.hide(tiny, secret, password)


def test_threads_share_a_method_and_leave_their_inputs_alone(method, cover, secret, password):
    before = cover.pixels, secret.pixels

    def round_trip(_):
        return method.reveal(method.hide(cover, secret, password), password).pixels

    with ThreadPoolExecutor(2) as pool:
        assert all(psnr(found, before[1]) > 25 for found in pool.map(round_trip, range(2)))
    assert np.array_equal(cover.pixels, before[0])
    assert np.array_equal(secret.pixels, before[1])


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="coded"):
        hiding_method("nonesuch")
