import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from underprint.coding.ldpc import Code

DEGREES = st.sampled_from([8, 10, 16, 18, 24, 44])
SEEDS = st.integers(0, 2**32)


def codeword(code, random):
    data = random.integers(0, 3, code.data_size, np.uint8)
    return data, np.concatenate([code.parity_of(data), data])


def heard(trits, random, error_rate):
    """(trits, 3) odds, after a channel that changes this share of them."""
    errors = (random.random(len(trits)) < error_rate) * random.integers(1, 3, len(trits))
    return np.where(np.eye(3, dtype=bool)[(trits + errors) % 3], 1 - error_rate, error_rate / 2)


def parity_share(code):
    return code.parity_size / code.size


@settings(max_examples=25)
@given(st.integers(2500, 9000), DEGREES, SEEDS)
def test_errors_in_a_twentieth_of_the_parity_s_share_are_corrected(total, degree, seed):
    code, random = Code(total, degree), np.random.default_rng(seed)
    data, sent = codeword(code, random)
    assert total - 4 - degree < code.size <= total
    assert parity_share(code) == pytest.approx(4 / (4 + degree))
    odds = heard(sent, random, parity_share(code) / 20)
    assert np.array_equal(code.decode(odds.__getitem__), data)


@settings(max_examples=25)
@given(st.integers(2500, 9000), DEGREES, SEEDS)
def test_erasures_of_half_the_parity_s_share_are_filled(total, degree, seed):
    code, random = Code(total, degree), np.random.default_rng(seed)
    data, sent = codeword(code, random)
    odds = heard(sent, random, 1e-6)
    odds[random.random(code.size) < parity_share(code) / 2] = 1
    assert np.array_equal(code.decode(odds.__getitem__), data)


@settings(max_examples=15)
@given(st.integers(2500, 4000), DEGREES, st.floats(0.001, 0.6), SEEDS)
def test_any_damage_gives_the_data_or_nothing(total, degree, error_rate, seed):
    code, random = Code(total, degree), np.random.default_rng(seed)
    data, sent = codeword(code, random)
    found = code.decode(heard(sent, random, error_rate).__getitem__)
    assert found is None or np.array_equal(found, data)


def test_a_burst_is_shared_between_words_and_one_lost_word_loses_all():
    code, random = Code(70_000, 16), np.random.default_rng(0)
    data, sent = codeword(code, random)
    odds = heard(sent, random, 1e-6)
    odds[30_000:38_000] = 1
    assert code.words == 2
    assert np.array_equal(code.decode(odds.__getitem__), data)
    odds[1::2] = heard(sent[1::2], random, 0.3)
    assert code.decode(odds.__getitem__) is None
