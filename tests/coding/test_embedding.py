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
    def prepare(self, salt):
        pass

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
    matrix = layout.deal(values, -1, 0, layout.blocks)
    assert matrix.shape == block_shape(count)
    assert matrix.size - count == (matrix == -1).sum() <= matrix.size / 8
    assert np.array_equal(layout.collect(matrix), values)
    half = -(-layout.blocks // 2)
    assert np.array_equal(layout.deal(values, -1, layout.blocks - half, half), matrix[:, -half:])
    assert np.array_equal(
        layout.collect(matrix[:, :half]), values * np.isin(values, matrix[:, :half])
    )


def test_the_transform_is_the_kronecker_power():
    kernel = np.ones((1, 1), int)
    for _ in range(8):
        kernel = np.kron([[1, 1], [0, 1]], kernel)
    blocks = np.random.default_rng(0).integers(0, 3, (256, 3), np.uint8)
    blocks[:, 0] = 2  # the largest sums
    assert np.array_equal(syndromes(blocks.copy()), kernel @ blocks % 3)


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
    content = random.bytes(int(fill * payload.room(costs.table, census(costs.classes))))
    payload.Payload(content, QuickKeyring()).conceal(stego := samples.copy(), costs)
    assert np.abs(stego.astype(int) - samples).max() == 1
    assert payload.recover(stego, QuickKeyring()) == content


@pytest.mark.parametrize(("size", "width"), [(100, 16), (1000, 33)])
def test_a_short_message_takes_few_blocks_of_a_long_run(monkeypatch, size, width):
    monkeypatch.setattr("underprint.coding.layout._LONGEST_BLOCK", 4096)
    samples = np.random.default_rng(0).integers(0, 256, 33 * 4096 - 7, np.uint8)
    message, layout = to_trits(samples[:size].tobytes()), Layout(len(samples), KEY)
    changes = embed(samples, even_costs(samples), message, KEY)
    assert layout.widths == [16, 33]
    assert np.flatnonzero(layout.deal(changes, 0, 0, 33).any(axis=0)).tolist() == [*range(width)]
    reader = Syndromes(mod3(samples) + changes, KEY)
    reads = (reader.read(len(message), r, w) for w in layout.widths for r in RANKINGS)
    assert any(np.array_equal(read, message) for read in reads)


@given(st.binary(max_size=60))
def test_trits_are_as_published(data):
    bits = "".join(f"{byte:08b}" for byte in data)
    groups = (int(bits[at : at + 19].ljust(19, "0"), 2) for at in range(0, len(bits), 19))
    assert "".join(map(str, to_trits(data))) == "".join(
        np.base_repr(g, 3).zfill(12) for g in groups
    )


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
