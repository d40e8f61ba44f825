"""Signed portraits, from the keys to the command's verdict."""

import json
import stat
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import underprint as up
from underprint.channels.camera import photograph_print
from underprint.coding.stamp_seal import stamp_key
from underprint.stamping import stamp_method
from underprint.stamping.scene import Scene
from underprint.verifying import signing_keys
from underprint.verifying.by_signature import check_signature
from underprint.verifying.faces import find_face
from underprint.verifying.signed import SIZE, Signed, fingerprint_bytes


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return up.keygen(tmp_path_factory.mktemp("keys") / "issuer.2027")


@pytest.fixture(scope="module")
def card(portrait, keys):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("underprint.api.master.find_earlier", lambda *_: None)  # it is slow
        return up.stamp(portrait, "ID 4471", print_size=3.5, sign=keys[0]).pixels


@pytest.fixture(scope="module")
def reading(card):
    return up.read(card)


def test_keys_are_private_and_never_replaced(keys, command, tmp_path):
    assert [path.name for path in keys] == ["issuer.2027.key", "issuer.2027.pub"]
    assert stat.S_IMODE(keys[0].stat().st_mode) == 0o600
    (tmp_path / "old.pub").write_text("mine")
    assert command("keygen", "-o", "old").status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["old.pub"]


def test_a_key_is_read_as_editors_save_it_and_refused_in_the_wrong_place(keys):
    text = keys[1].read_text().replace("\n", "\r\n")
    saved = (keys[1], text, text.encode("utf-8-sig"), text.encode("utf-16"))
    assert len({signing_keys.public_key(each).public_bytes_raw() for each in saved}) == 1
    with pytest.raises(up.InputError, match="is a public key"):
        signing_keys.private_key(keys[1])
    with pytest.raises(up.InputError, match="is private") as refusal:
        signing_keys.public_key(keys[0].read_text())
    assert "BEGIN" not in str(refusal.value)


@given(st.binary(min_size=1, max_size=16), st.integers(16, 511), st.integers(0, 65535))
def test_the_bytes_parse_back(message, half, place):
    signed = Signed((80, 2 * half), place, message, bytes(fingerprint_bytes(message)), bytes(64))
    assert len(signed.body + signed.signature) == SIZE
    assert Signed.parse(signed.body + signed.signature) == signed


def test_bad_requests_are_refused(portrait, keys, reading):
    for message, options, words in (
        ("x" * 17, {"sign": keys[0]}, "holds 1 to 16"),
        ("x", {"sign": keys[0], "method": "docsafe-m1"}, "room for a signature"),
        ("x", {"sign": keys[0], "print_size": 2}, "needs a print of 3.4 cm"),
        (reading.signed, {}, "read as a signed stamp"),
    ):
        with pytest.raises(up.InputError, match=words):
            up.stamp(portrait, message, **options)
    with pytest.raises(up.InputError, match="exactly one"):
        up.verify(portrait, public_key=keys[1], original=portrait)


def test_the_face_is_found_only_where_there_is_one(portrait, coffee):
    assert np.allclose(np.multiply(find_face(portrait)[:2], 256), (135, 115), atol=12)
    assert find_face(coffee) is None


def test_a_mirrored_photo_of_a_print_is_genuine(card, keys):
    photo = photograph_print(card, 3.5, "laser", np.random.default_rng(1), frame=(1000, 800))
    found = up.verify(photo.pixels[:, ::-1].copy(), public_key=keys[1])
    assert found.genuine and found.reading.text == "ID 4471" and "mirrored" in found.summary
    corners = photo.corners * (-1, 1) + (1000, 0)
    assert np.abs(found.reading.corners - corners).max() < 8


def test_the_command_tells_a_replaced_face(portrait, card, other_face, keys, command, tmp_path):
    forged = np.clip(other_face(portrait) + (card.astype(int) - portrait), 0, 255)
    Image.fromarray(forged.astype(np.uint8)).save(tmp_path / "forged.png")
    run = command("verify", "forged.png", "--public-key", keys[1], "--map", "map.png", "--json")
    answer = json.loads(run.out)
    assert (run.status, answer["result"], answer["text"]) == (3, "altered", "ID 4471")
    drawn = np.asarray(Image.open(tmp_path / "map.png"), int)
    middle = np.mean(np.nonzero(drawn[..., 0] - drawn[..., 1] > 60), 1) * 329 / len(drawn)
    assert np.allclose(middle, (122, 135), atol=25)


def test_a_card_that_is_partly_seen_is_no_verdict(card, keys):
    assert up.verify(card[:, :215].copy(), public_key=keys[1]).status == 4


def test_every_byte_is_signed_and_by_this_issuer_alone(card, reading, keys):
    def check(public, data):
        public, found = signing_keys.public_key(public), replace(reading, signed=data)
        return check_signature(public, stamp_method("modem"), Scene(card), found, stamp_key(None))

    assert reading.message == b"ID 4471"
    assert check(signing_keys.new_key_pair()[1], reading.signed) is None
    for place in range(SIZE):
        changed = bytearray(reading.signed)
        changed[place] ^= 1
        assert check(keys[1], bytes(changed)) is None
