from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from underprint.coding.reed_solomon import correct, parity_size


@cache
def remainders():
    """(32, 700): minus the remainder of each data symbol's power of x by the generator."""
    generator = np.ones(1, np.int64)
    for exponent in range(32):
        generator = np.convolve(generator, [-pow(6, exponent, 733), 1]) % 733
    columns = [generator[:-1]]
    while len(columns) < 700:
        columns.append((np.append(0, columns[-1]) - columns[-1][-1] * generator)[:-1] % 733)
    return np.column_stack(columns)


def parity_of(data, size):
    words = size // 224
    digits = np.pad(data, (0, 4200 * words - len(data))).reshape(700, words, 6)
    checks = remainders() @ (digits @ 3 ** np.arange(6)[::-1]) % 733
    return (checks[..., None] // 3 ** np.arange(7)[::-1] % 3).astype(np.uint8).ravel()


def protected(total, random):
    size = parity_size(total)
    data = random.integers(0, 3, total - size, np.uint8)
    return data, np.concatenate([data, parity_of(data, size)])


def corrected(received, length):
    return correct(received[:length], received[length:])


@settings(max_examples=40)
@given(st.integers(300, 20_000), st.integers(0, 16), st.integers(0, 2**32))
def test_any_sixteen_errors_are_corrected(total, errors, seed):
    random = np.random.default_rng(seed)
    data, sent = protected(total, random)
    at = random.choice(total, errors, replace=False)
    sent[at] = (sent[at] + random.integers(1, 3, errors)) % 3
    assert np.array_equal(corrected(sent, len(data)), data)


def test_a_burst_is_shared_between_words():
    data, sent = protected(44_000, np.random.default_rng(0))
    sent[5000:5900] = 0
    assert np.array_equal(corrected(sent, len(data)), data)


def test_too_many_errors_are_noticed():
    data, sent = protected(4000, np.random.default_rng(0))
    sent[: 17 * 6 : 6] = (sent[: 17 * 6 : 6] + 1) % 3
    assert corrected(sent, len(data)) is None


@settings(max_examples=40)
@given(st.integers(300, 9000), st.floats(0, 1), st.integers(0, 2**32))
def test_any_damage_gives_trits_or_nothing(total, share, seed):
    random = np.random.default_rng(seed)
    data, sent = protected(total, random)
    sent[random.random(total) < share**3] = 2  # which also spells symbols outside the field
    found = corrected(sent, len(data))
    assert found is None or np.array_equal(found, data)
