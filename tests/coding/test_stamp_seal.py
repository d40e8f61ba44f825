import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from underprint.coding import stamp_code
from underprint.coding.stamp_seal import Seal, least_snr, sealed_bits, stamp_key

SEAL = Seal(length=1024, capacity=32)
KEY = stamp_key(None)


def through_noise(codeword, total_snr, rng):
    return (1 - 2.0 * codeword) * np.sqrt(total_snr / len(codeword)) + rng.normal(
        size=len(codeword)
    )


@settings(max_examples=40)
@given(st.binary(min_size=1, max_size=32), st.integers(0, 2**32))
def test_any_message_returns_through_noise_and_erasures(message, seed):
    rng = np.random.default_rng(seed)
    evidence = through_noise(SEAL.encode(message, KEY), 2000, rng) * (rng.random(1024) < 0.8)
    assert SEAL.decode(evidence, KEY) == message


@settings(max_examples=10)
@given(st.binary(min_size=33, max_size=128), st.integers(0, 2**32))
def test_a_long_message_returns_unless_the_signal_rules_it_out(message, seed):
    seal, snr = Seal(length=4096, capacity=128), 1.5 * least_snr(len(message))
    evidence = through_noise(seal.encode(message, KEY), snr, np.random.default_rng(seed))
    assert seal.decode(evidence, KEY, snr=snr) == message
    assert seal.decode(evidence, KEY, snr=snr / 2) is None


@pytest.mark.parametrize("message", [b"\0", b"\0\0", b"a\0", bytes(8), bytes(32)])
def test_trailing_zeros_are_not_taken_for_padding(message):
    assert SEAL.decode(1 - 2.0 * SEAL.encode(message, KEY), KEY) == message


def test_a_short_message_reads_where_a_long_one_gives_nothing():
    rng = np.random.default_rng(0)
    for message, expected in ((b"short", b"short"), (b"x" * 32, None)):
        for _ in range(10):
            assert SEAL.decode(through_noise(SEAL.encode(message, KEY), 330, rng), KEY) == expected


def test_the_list_holds_messages_that_the_best_path_misses():
    rng, count = np.random.default_rng(1), sealed_bits(32)
    first = listed = 0
    for _ in range(60):
        data = rng.integers(0, 2, count, np.uint8)
        found = stamp_code.candidates(through_noise(stamp_code.encode(data, 1024), 720, rng), count)
        first += (found[0] == data).all()
        listed += (found == data).all(axis=1).any()
    assert listed >= 52
    assert listed > first


def test_noise_silence_and_other_keys_give_nothing():
    rng = np.random.default_rng(2)
    assert all(SEAL.decode(rng.normal(size=1024), KEY) is None for _ in range(50))
    assert SEAL.decode(np.zeros(1024), KEY) is None
    assert SEAL.decode(1 - 2.0 * SEAL.encode(b"mine", stamp_key("one")), stamp_key("two")) is None


def test_one_changed_bit_changes_the_whole_ciphertext():
    def sealed(message):
        return stamp_code.candidates(1 - 2.0 * SEAL.encode(message, KEY), sealed_bits(32))[0]

    assert 0.4 < np.mean(sealed(bytes(32)) != sealed(bytes(31) + b"\1")) < 0.6
