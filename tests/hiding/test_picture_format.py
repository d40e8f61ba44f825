"""Format 1 of the picture methods: docs/picture-format.md."""

import hashlib
import math
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import underprint as up
from underprint.hiding import hiding_method
from underprint.hiding.picture.cells import read_header, write_header
from underprint.hiding.picture.header import Header
from underprint.hiding.picture.layout import returned_size
from underprint.models import SHIPPED, Card, model
from underprint.pictures import load, psnr

# Never make these again. They hold scikit-image's astronaut, in its cat.
FROZEN = Path(__file__).parent / "frozen"
METHODS = ["xception", "stegavision", "stylestega", "hinet", "baluja", "hidden", "weng", "pusnet"]


def reveal(carrier, method, **options):
    return up.reveal(carrier, method=method, password=None, **options).picture


@pytest.fixture(scope="module")
def face(astronaut):
    return astronaut[40:168:2, 160:288:2]


@pytest.mark.parametrize("method", [*METHODS, "lsb"])
def test_a_frozen_carrier_still_opens(method, face):
    revealed = reveal(FROZEN / f"{method}.png", method)
    assert psnr(revealed.rgb, face) > 28
    assert revealed.notes == ()


def test_a_frozen_secret_that_was_grey_turned_and_shrunk_still_opens(camera):
    revealed = reveal(FROZEN / "xception-turned.png", "xception")
    assert psnr(revealed.pixels, camera[60:260:2, 180:320:2]) > 30


def test_the_header_is_as_the_manual_says():
    """Read without the package's own code."""
    pixels = load(FROZEN / "xception-turned.png").pixels
    columns, total = pixels.shape[1] // 4, (pixels.shape[0] // 4) * (pixels.shape[1] // 4)
    count = 176 * min(7, total // 176, max(3, total // 704))
    stride = next(s for s in range(total * 618_034 // 10**6, total) if math.gcd(s, total) == 1)
    bits = ""
    for index, dither in enumerate(hashlib.shake_128(b"underprint learned header").digest(count)):
        row, column = divmod(index * stride % total, columns)
        cell = pixels[4 * row : 4 * row + 4, 4 * column : 4 * column + 4]
        bit, error = divmod((int(cell.sum()) - dither + 1) % 96, 48)
        assert error <= 2
        bits += str(bit)
        cell[:] = 0
    assert bits == bits[:176] * 2
    data = int(bits[:176], 2).to_bytes(22)
    assert data[:8] == bytes.fromhex("daca7d") + bytes([0, 100, 0, 70, 1])
    assert data[16:18] == zlib.crc32(pixels.tobytes()).to_bytes(4)[2:]
    assert data[18:] == hashlib.sha256(b"underprint picture 1" + data[:18]).digest()[:4]


def test_no_two_shipped_models_share_a_reader():
    readers = [card.traits.get("reader") for card in model.shipped_cards().values()]
    readers = [reader for reader in readers if reader]
    assert len(set(readers)) == len(readers) >= len(METHODS)


def test_the_wrong_method_is_told_the_right_one():
    with pytest.raises(up.NothingFound, match="made by the hinet method"):
        reveal(FROZEN / "hinet.png", "xception")


def test_a_later_model_leaves_old_pictures_readable(tmp_path, monkeypatch, cat, face):
    # The steps of docs/adding-a-method.md, with another method's networks for the new ones.
    new = shutil.copytree(SHIPPED / "weng", tmp_path / "xception")
    replace(Card.read(new), name="xception").write(new)
    old = shutil.copytree(SHIPPED / "xception", tmp_path / "xception-1")
    (old / "hide.onnx").unlink()
    card = Card.read(old)
    replace(card, files={"reveal.onnx": card.files["reveal.onnx"]}).write(old)
    monkeypatch.setattr(model, "SHIPPED", tmp_path)

    assert psnr(reveal(FROZEN / "xception.png", "xception").rgb, face) > 28
    carrier = up.hide(cat[:64, :64], image=face, method="xception", password=None)
    assert psnr(reveal(carrier, "xception").rgb, face) > 28
    shutil.rmtree(new)
    old.rename(new)
    with pytest.raises(up.NothingFound, match="upgrade Underprint"):
        reveal(carrier, "xception")


@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(64, 200), st.integers(64, 200)),
    levels=st.lists(st.sampled_from([0, 1, 128, 254, 255]), min_size=1, max_size=3),
    sides=st.tuples(st.integers(0, 65_535), st.integers(0, 65_535)),
    data=st.binary(min_size=11, max_size=11),
)
def test_the_header_fits_any_picture(size, levels, sides, data):
    cover = np.random.default_rng(0).choice(levels, (*size, 3)).astype(np.uint8)
    carrier, header = cover.copy(), Header(data[:3], *sides, True, data[3:])
    write_header(carrier, header)
    assert read_header(carrier) == (header, True)
    assert read_header(cover) is None
    assert np.abs(carrier.astype(int) - cover).max() <= 2


SMALL_SIDES = st.sampled_from([0, 1, 2, 31, 64, 65, 300])
CRAFTED_SIZES = st.one_of(
    st.tuples(SMALL_SIDES, SMALL_SIDES),
    st.tuples(st.integers(5800, 65_535), st.integers(5800, 65_535)),
    st.sampled_from([(0, 65_535), (1, 65_535), (65_535, 1)]),
)


@settings(max_examples=60)
@given(
    name=st.sampled_from(["xception", "lsb"]),
    shape=st.tuples(st.integers(64, 99), st.integers(64, 99)),
    size=CRAFTED_SIZES,
    grey=st.booleans(),
)
def test_a_crafted_header_gives_a_bounded_picture_or_nothing(cat, name, shape, size, grey):
    method, carrier = hiding_method(name), cat[: shape[0], : shape[1]].copy()
    method.write_header(carrier, Header(method.reader, *size, grey, bytes(8)))
    if 0 < math.prod(size) <= 1 << 25:
        assert reveal(carrier, name).colour.shape == (*size, 1 if grey else 3)
    else:
        with pytest.raises(up.NothingFound, match="no possible secret"):
            reveal(carrier, name)


@given(*[st.tuples(st.integers(1, 10**6), st.integers(1, 10**6))] * 2)
def test_every_size_that_is_written_can_be_read(secret, cover):
    size = returned_size(secret, cover)
    assert size == returned_size(size, cover)
    assert 1 <= min(size) <= max(size) <= 65_535
    assert math.prod(size) <= max(1 << 25, 4 * math.prod(cover))


def test_a_secret_too_long_for_the_header_returns_shorter(cat):
    strip = np.tile(cat[100:102], (1, 160, 1))
    carrier = up.hide(cat, image=strip, method="lsb", password=None)
    assert "returns at 65535×1" in carrier.notes[0]
    assert reveal(carrier, "lsb").colour.shape == (1, 65_535, 3)
