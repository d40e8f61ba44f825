import hashlib
import io
import os
import random
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.stats import chi2_contingency

import underprint as up
from underprint.coding import envelope
from underprint.hiding import Secret
from underprint.hiding.grain import Grain
from underprint.pictures import Metadata, Picture, load, psnr
from underprint.styling import Style, add_grain, grain_size, read_grain

PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def painting(coffee):
    return coffee[::6, ::6]


@pytest.fixture
def repeatable(monkeypatch):
    """Seeded randomness, so that no statistical test fails by chance, and a quick key."""
    monkeypatch.setattr(os, "urandom", random.Random(0).randbytes)
    monkeypatch.setattr(envelope, "stretch", lambda p, s: hashlib.sha256(p.encode() + s).digest())


def noise_of(picture, painted):
    return picture.colour.astype(int) - painted.colour.clip(1, 253) + 1


def likeness(first, second):
    """The least p-value of χ² tests on the noise's values, alone and in pairs along each axis."""

    def counts(noise):
        yield np.bincount(noise.ravel(), minlength=4)
        for axis in range(3):
            run = np.moveaxis(noise, axis, 0)
            yield np.bincount((4 * run[:-1:2] + run[1::2]).ravel(), minlength=16)

    tables = zip(counts(first), counts(second), strict=True)
    return min(chi2_contingency(table).pvalue for table in tables)


@given(arrays(np.uint8, st.tuples(st.integers(1, 7), st.integers(1, 7), st.just(4))), st.data())
def test_any_bytes_read_back_from_any_pixels(pixels, data):
    picture = Picture(pixels[..., :3], data.draw(st.sampled_from([None, pixels[..., 3]])))
    grain = data.draw(st.binary(min_size=grain_size(picture), max_size=grain_size(picture)))
    grainy = add_grain(picture, grain)
    assert read_grain(grainy) == grain
    assert np.abs(grainy.colour.astype(int) - picture.colour).max() <= 3


@pytest.mark.parametrize(
    "secret", ["short", bytes(900_000), random.Random(1).randbytes(19_000)], ids=len
)
def test_a_carriers_noise_cannot_be_told_from_plain_grain(secret, astronaut, painting, repeatable):
    # At strength 0 the photo's clipped shadows stay, where a careless grain would be one-sided.
    cover, style = astronaut[::3, ::3], {"style": painting, "strength": 0}
    plain = noise_of(up.stylize(cover, **style), load(cover))
    carrier = noise_of(up.hide(cover, data=secret, password=PASSWORD, **style), load(cover))
    assert set(np.unique(carrier)) == {0, 1, 2, 3}
    assert likeness(carrier, plain) > 1e-3


def test_that_statistical_test_catches_a_little_plain_padding(astronaut, repeatable):
    cover = load(astronaut[::3, ::3])
    size = grain_size(cover)
    flawed = add_grain(cover, os.urandom(size - 600) + bytes(600))
    plain = add_grain(cover, os.urandom(size))
    residues = [picture.colour.astype(int) % 4 for picture in (flawed, plain)]
    assert likeness(*residues) < 1e-3


def test_no_bit_is_biased_over_many_carriers_of_one_secret(cat, repeatable):
    cover = load(cat[:24, :24])
    grain = Grain(SimpleNamespace(paint=lambda picture: picture))
    carriers = [grain.hide(cover, Secret(b"the same", "a.txt"), PASSWORD) for _ in range(400)]
    bits = np.array([np.unpackbits(np.frombuffer(read_grain(c), np.uint8)) for c in carriers])
    assert np.abs(bits.mean(0) - 0.5).max() < 4.8 * 0.5 / 400**0.5


@pytest.mark.parametrize("format", ["png", "webp", "tiff"])
@pytest.mark.parametrize("mode", ["RGB", "L", "LA"])
def test_with_the_same_grain_the_two_files_are_identical(mode, format, cat, painting, repeatable):
    image = Image.fromarray(cat[:40, :48]).convert(mode)
    if mode == "LA":
        image.putalpha(Image.fromarray(np.tri(10, 12, 5, np.uint8).repeat(4, 0).repeat(4, 1) * 180))
    metadata = Metadata(colour_chunks={b"gAMA": bytes([0, 1, 0, 0])}, dpi=(300, 300), author="Me")
    cover = replace(load(image), metadata=metadata)
    carrier = up.hide(cover, data="at noon", password=PASSWORD, style=painting, format=format)
    stream = io.BytesIO(read_grain(carrier))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "urandom", lambda size: stream.read(size) or bytes(size))
        plain = up.stylize(cover, painting)
    assert plain.encode(format) == carrier.encode(format)
    assert up.reveal(carrier.encode(format), password=PASSWORD).data == b"at noon"


def test_a_file_is_exact_up_to_nearly_six_bits_a_pixel(cat, painting):
    cover = cat[:200, :200]
    size = up.capacity(cover, style=painting)
    assert 8 * size / 200**2 > 5.9
    data = os.urandom(size)
    saved = up.hide(cover, data=data, name="a.bin", password=PASSWORD, style=painting).encode("png")
    assert up.reveal(saved, password=PASSWORD) == Secret(data, "a.bin")
    with pytest.raises(up.NothingFound):
        up.reveal(saved, password="wrong horse")
    with pytest.raises(up.InputError, match=f"{size} bytes fit"):
        up.hide(cover, data=data + b"!", password=PASSWORD, style=painting)


def test_a_picture_as_large_as_the_cover_returns_almost_exactly(cat, astronaut, painting):
    secret = astronaut[:192, 150:342]
    carrier = up.hide(cat[:192, :192], image=secret, password=PASSWORD, style=painting)
    assert psnr(up.reveal(carrier, password=PASSWORD).pixels, secret) > 45
    painted = Style(load(painting)).paint(load(cat[:192, :192]))
    trace = np.corrcoef(noise_of(carrier, painted).ravel(), secret.ravel())[0, 1]
    assert abs(trace) < 0.02


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"password": None}, "needs a password"),
        ({"format": "jpeg"}, "lossy"),
        ({"method": "xception", "password": None}, "cannot repaint"),
        ({"style": None, "strength": 0.5}, "name a painting"),
    ],
)
def test_refusals_name_their_cause(arguments, cause, cat, painting):
    with pytest.raises(up.InputError, match=cause):
        up.hide(cat, image=cat, **{"password": PASSWORD, "style": painting, **arguments})


def test_the_frozen_carrier_still_opens():
    found = up.reveal(Path(__file__).parent / "frozen" / "grain.png", password=PASSWORD)
    assert found == Secret(bytes(range(256)), "bytes.bin")
