from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import underprint as up
import underprint.api.hiding


@pytest.fixture(scope="module")
def cover(cat):
    return cat[60:156, 120:248]


@pytest.mark.parametrize(
    ("data", "name", "kind", "stored"),
    [
        ("é", None, "text", "é".encode()),
        ("é", "a.txt", "file", "é".encode()),
        (b"", None, "file", b""),
    ],
)
def test_data_comes_back_exact(cover, data, name, kind, stored):
    secret = up.reveal(up.hide(cover, data=data, name=name, password=None).pixels, password=None)
    assert (secret.data, secret.name, secret.kind, secret.pixels) == (stored, name, kind, None)


@pytest.mark.parametrize("format", ["png", "webp", "tiff", "bmp"])
def test_a_secret_outlives_the_loss_of_an_opaque_alpha_channel(cover, format):
    opaque = np.dstack([cover, np.full(cover.shape[:2], 255, np.uint8)])
    file = up.hide(opaque, data=b"x", password=None, format=format).encode(format)
    assert up.reveal(file, password=None).data == b"x"


def test_a_conversion_of_the_hidden_picture_is_noted(cover):
    cmyk = up.Picture(cover[:8, :8].copy()).to_pil().convert("CMYK")
    assert up.hide(cover, image=cmyk, password=None).notes[-1].startswith("hidden picture: CMYK")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "exactly one"),
        ({"data": b"x", "image": "a.png"}, "exactly one"),
        ({"data": Path("a.txt")}, "str or bytes"),
        ({"data": "\udc80"}, "Unicode"),
        ({"data": b"x", "name": 3}, "name"),
        ({"data": b"x", "password": ""}, "empty"),
        ({"data": b"x", "password": b"bytes"}, "password"),
        ({"data": b"x", "format": "gif"}, "cannot write"),
    ],
)
def test_bad_arguments_raise_input_error(cover, arguments, cause):
    with pytest.raises(up.InputError, match=cause):
        up.hide(cover, **{"password": None, **arguments})


def test_a_picture_method_refuses_passwords_and_files(cover, monkeypatch):
    method = SimpleNamespace(name="plain", encrypts=False, exact=False)
    monkeypatch.setattr(underprint.api.hiding, "hiding_method", lambda *_: method)
    with pytest.raises(up.InputError, match="cannot encrypt"):
        up.hide(cover, image=cover, password="x")
    with pytest.raises(up.InputError, match="cannot encrypt"):
        up.reveal(cover, password="x")
    with pytest.raises(up.InputError, match="only pictures"):
        up.hide(cover, data=b"x", password=None)
