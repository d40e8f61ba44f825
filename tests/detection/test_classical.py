import math

import numpy as np
import pytest

from underprint.detection import classical, weighted
from underprint.detection.classical import classical_scores
from underprint.detection.simulations import lsb_matching, lsb_replacement, lsb_sequential
from underprint.detection.weighted import Replacement


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("rate", [0, 0.25, 0.5])
def test_the_estimates_follow_the_rate(cat, rng, rate):
    scores = classical_scores(lsb_replacement(cat, rate, rng))
    for name in ("primary_sets", "sample_pairs", "rs"):
        assert scores[name] == pytest.approx(rate, abs=0.05), name
    assert scores.pop("fusion") == pytest.approx(np.mean(list(scores.values())))


def test_they_are_blind_to_lsb_matching(cat, rng):
    scores = classical_scores(lsb_matching(cat, 0.5, rng))
    assert max(scores["sample_pairs"], scores["rs"]) < 0.06


def test_chi_square_sees_how_far_a_sequential_payload_runs(cat, rng):
    comb = cat // 3 * 3
    scores = [classical_scores(lsb_sequential(comb, r, rng))["chi_square"] for r in (0, 0.5, 1)]
    assert scores == pytest.approx([0, 0.5, 1], abs=0.1)


def test_the_chi_square_tail_matches_the_tables():
    critical = np.array([0, 101.971, 154.302, 1e6])  # for 127 degrees of freedom
    assert classical._chi_square_tail(critical) == pytest.approx([1, 0.95, 0.05, 0], abs=1e-4)


@pytest.mark.parametrize("shape", [(101, 203), (100, 128), (65, 129)])
def test_the_size_of_the_pieces_changes_nothing(cat, monkeypatch, shape):
    pixels = cat[: shape[0], : shape[1]].copy()
    whole, rates = classical_scores(pixels), Replacement.measure(pixels).rates
    monkeypatch.setattr(classical, "_PIECE", 2048)
    monkeypatch.setattr(weighted, "_BANDS", 1)
    assert classical_scores(pixels) == pytest.approx(whole)
    np.testing.assert_allclose(Replacement.measure(pixels).rates, rates, atol=1e-5)


def test_a_large_picture_is_judged_by_some_of_its_rows(cat, rng, monkeypatch):
    monkeypatch.setattr(classical, "_MOST_PIXELS", 50_000)
    assert len(classical._sampled(cat)) < len(cat) / 2
    scores = classical_scores(lsb_replacement(cat, 0.25, rng))
    assert scores["sample_pairs"] == pytest.approx(0.25, abs=0.05)


def test_one_pixel_defines_no_score():
    assert all(map(math.isnan, classical_scores(np.zeros((1, 1, 3), np.uint8)).values()))


@pytest.mark.parametrize("embed", [lsb_replacement, lsb_sequential])
@pytest.mark.parametrize("rate", [0.1, 0.5, 1])
def test_weighted_stego_gives_the_rate_of_either_order(cat, rng, embed, rate):
    assert Replacement.measure(embed(cat, rate, rng)).rate() == pytest.approx(rate, abs=0.04)


def test_weighted_stego_is_not_inflated_by_a_flat_cover(rng):
    flat = np.full((128, 128, 1), 100, np.uint8)
    rate = Replacement.measure(lsb_replacement(flat, 0.25, rng)).rate()
    assert rate == pytest.approx(0.25, abs=0.03)


def test_weighted_stego_takes_no_salt_and_pepper_for_replacement(cat, rng):
    specks = 255 * rng.integers(2, size=cat.shape, dtype=np.uint8)
    assert Replacement.measure(np.where(rng.random(cat.shape) < 0.02, specks, cat)).score() < 0.1
