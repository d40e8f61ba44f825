import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from underprint.coding import envelope, keys
from underprint.coding.envelope import Keyring, seal, seal_padded, unseal, unseal_padded
from underprint.errors import InputError

KEY = bytes(range(32))


def opened(stream, key=KEY):
    return unseal(lambda size: stream[:size], len(stream), key)


@given(st.binary(max_size=300), st.binary(max_size=20))
def test_content_returns_whatever_follows_it(content, tail):
    sealed = seal(content, KEY)
    assert len(sealed) == len(content) + envelope.OVERHEAD
    assert opened(sealed + tail) == content
    assert opened(sealed + tail, bytes(32)) is None


def test_any_flipped_bit_or_cut_is_noticed():
    sealed = seal(b"message", KEY) + bytes(300)
    size = len(b"message") + envelope.OVERHEAD
    for bit in range(8 * size):
        damaged = bytearray(sealed)
        damaged[bit // 8] ^= 1 << bit % 8
        assert opened(bytes(damaged)) is None
    assert all(opened(sealed[:cut]) is None for cut in range(size))


def test_a_later_format_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(envelope, "_VERSION", 2)
        sealed = seal(b"", KEY)
    with pytest.raises(InputError, match="upgrade"):
        opened(sealed)


def test_a_padded_envelope_opens_only_with_its_password():
    stream = seal_padded(b"message", Keyring("right"), 100)
    assert len(stream) == 100
    assert unseal_padded(stream, Keyring("right")) == b"message"
    assert unseal_padded(stream, Keyring("wrong")) is None
    assert unseal_padded(stream[:20], Keyring("right")) is None
    with pytest.raises(ValueError, match="do not fit"):
        seal_padded(bytes(101 - envelope.PADDED_OVERHEAD), Keyring("right"), 100)


def test_no_bit_of_a_padded_envelope_is_biased(monkeypatch):
    monkeypatch.setattr(envelope, "stretch", lambda _, salt: hashlib.sha256(salt).digest())
    streams = [seal_padded(bytes(10), Keyring("same"), 64) for _ in range(1000)]
    ones = np.unpackbits(np.frombuffer(b"".join(streams), np.uint8)).reshape(1000, -1).mean(axis=0)
    assert np.abs(ones - 0.5).max() < 0.11  # seven standard deviations


def test_a_password_is_the_same_however_its_accents_are_composed():
    salt = bytes(keys.SALT_BYTES)
    composed = keys.stretch("caf\u00e9", salt)
    assert composed == keys.stretch("cafe\u0301", salt) != keys.stretch("cafe", salt)


def test_purposes_get_unrelated_streams():
    assert keys.keystream(KEY, "a", 100)[:40] == keys.keystream(KEY, "a", 40)
    assert keys.keystream(KEY, "a", 40) != keys.keystream(KEY, "b", 40)
    assert sorted(keys.permutation(KEY, "a", 50)) == list(range(50))


@given(st.binary(max_size=80), st.integers(0, 100))
def test_no_stream_opens_by_chance_or_is_read_past_its_end(tail, length):
    stream = (length ^ int.from_bytes(keys.keystream(KEY, "length", 4))).to_bytes(4) + tail
    sizes = []
    assert unseal(lambda size: sizes.append(size) or stream[:size], len(stream), KEY) is None
    assert max(sizes, default=0) <= len(stream)
