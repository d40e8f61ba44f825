import hashlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from underprint.coding import payload
from underprint.coding.distortion import Costs, census, optimum
from underprint.coding.embedding import Syndromes, embed
from underprint.coding.layout import Layout, block_shape
from underprint.coding.ternary_polar import RANKINGS, syndromes
from underprint.coding.trits import bytes_in, from_trits, mod3, to_trits, trits_for
from underprint.hiding.costs import cost_table, even_costs, hill_levels

KEY = bytes(range(32))


class QuickKeyring:
    def key(self, salt):
        return hashlib.sha256(salt).digest()


@given(st.binary(max_size=100))
def test_bytes_return_from_trits(data):
    trits = to_trits(data)
    assert len(trits) == trits_for(len(data))
    assert bytes_in(len(trits)) >= len(data)
    assert from_trits(trits)[: len(data)] == data


@given(st.integers(0, 10**9))
def test_what_is_said_to_fit_in_trits_does(count):
    assert trits_for(bytes_in(count)) <= count < trits_for(bytes_in(count) + 1)


@given(st.integers(1, 20_000), st.binary(min_size=32, max_size=32))
def test_a_layout_holds_every_sample_once(count, key):
    layout, values = Layout(count, key), np.arange(count)
    matrix = layout.deal(values, padding=-1)
    assert matrix.shape == block_shape(count)
    assert matrix.size - count == (matrix == -1).sum() <= matrix.size / 8
    assert np.array_equal(layout.collect(matrix), values)


def test_the_transform_is_the_kronecker_power():
    kernel = np.ones((1, 1), int)
    for _ in range(8):
        kernel = np.kron([[1, 1], [0, 1]], kernel)
    blocks = np.random.default_rng(0).integers(0, 3, (256, 3), np.uint8)
    blocks[:, 0] = 2  # the largest sums
    assert np.array_equal(syndromes(blocks), kernel @ blocks % 3)


@settings(max_examples=60)
@given(
    count=st.integers(3000, 40_000),
    clipped=st.sampled_from([0, 0.05, 0.5, 0.9, 1]),
    fill=st.sampled_from([0, 0.01, 0.3, 0.8, 1]),
    temper=st.sampled_from([0, 1]),
)
def test_anything_within_the_room_goes_in_by_allowed_changes(count, clipped, fill, temper):
    random = np.random.default_rng(count)
    samples = random.integers(1, 255, count, np.uint8)
    samples[: int(clipped * count)] = random.choice([0, 255])
    levels = random.integers(0, 64, count, np.uint8)
    costs = Costs(even_costs(samples).classes | levels, cost_table(temper))
    content = random.bytes(int(fill * payload.room(costs)))
    changes = payload.conceal(mod3(samples), costs, content, QuickKeyring())
    stego = samples + np.array([0, 1, -1])[changes]
    assert stego.min() >= 0
    assert stego.max() <= 255
    assert payload.recover(mod3(stego.astype(np.uint8)), QuickKeyring()) == content


def test_a_message_that_needs_forbidden_changes_is_declined():
    samples = np.zeros(4096, np.uint8)
    assert embed(samples, even_costs(samples), np.ones(3000, np.uint8), KEY) is None


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5, 1])
@pytest.mark.parametrize("temper", [0, 1], ids=["even", "hill"])
def test_the_code_is_within_15_percent_of_the_bound(coffee, rate, temper):
    samples = coffee.ravel()
    costs = Costs(even_costs(samples).classes | hill_levels(coffee).ravel(), cost_table(temper))
    count = round(rate * len(samples) / math.log2(3))
    message = np.random.default_rng(0).integers(0, 3, count, np.uint8)
    changes = embed(mod3(samples), costs, message, KEY)

    reader = Syndromes(mod3(mod3(samples) + changes), KEY)
    assert any(np.array_equal(reader.read(count, ranking), message) for ranking in RANKINGS)
    paid = costs.table[costs.classes, changes].sum()
    bound = optimum(costs.table, census(costs.classes), lambda ideal: ideal.cost >= paid)
    assert 0.85 < rate * len(samples) / bound.bits < 1


def test_the_bound_on_even_costs_is_the_ternary_entropy():
    counts = census(np.zeros(1000, np.uint8))
    ideal = optimum(cost_table(0), counts, lambda ideal: ideal.changes >= 250)
    entropy = -0.75 * math.log2(0.75) - 0.25 * math.log2(0.125)
    assert ideal.bits == pytest.approx(1000 * entropy, rel=1e-4)
