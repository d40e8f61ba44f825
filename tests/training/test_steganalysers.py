from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import underprint as up
from underprint.detection.simulations import lsb_matching
from underprint.training.few_shot import SCHEDULES, fit, judged_right
from underprint.training.nets.steganalysis import srm_bank


@pytest.mark.parametrize(("name", "count"), [("srnet", 4_778_114), ("siastegnet", 708_328)])
def test_paper_sizes(name, count):
    network = SCHEDULES["paper"].networks[name]()
    assert sum(weight.numel() for weight in network.parameters()) == count
    network.loss(torch.randn(2, 3, 32, 32), torch.tensor([0, 1])).backward()
    assert all(weight.grad is not None for weight in network.parameters())


def test_the_srm_bank_is_thirty_different_high_pass_filters():
    bank = srm_bank().flatten(1)
    assert len(bank.unique(dim=0)) == 30
    assert bank.sum(1).abs().max() < 1e-6


@pytest.mark.parametrize("name", ["srnet", "siastegnet"])
def test_a_compact_network_learns_lsb_matching_from_ten_pairs(cat, name):
    rng = np.random.default_rng(0)
    crops = cat[:288, :448].reshape(9, 32, 14, 32, 3).swapaxes(1, 2).reshape(-1, 32, 32, 3)
    pairs = rng.permutation(np.stack([crops, lsb_matching(crops, 0.8, rng)], 1))
    schedule = replace(SCHEDULES["compact"], steps=lambda _: 50)
    network = fit(name, schedule, pairs[:10], pairs[10:20], seed=0)
    assert judged_right(network, pairs[20:70]).mean() > 0.85


def test_a_trained_detector_can_stand_in_for_the_shipped_one(command, tmp_path, cat):
    (tmp_path / "photos").mkdir()
    Image.fromarray(cat).save("photos/cat.png")
    settings = ("--steps", 2, "--set", "batch=4", "--set", "settings.covers=[4,4]")
    assert command("train", "detector", "--data", "photos", "--out", "run", *settings).status == 0
    own, shipped = up.detect(cat, weights="run").scores, up.detect(cat).scores
    assert own["rs"] == shipped["rs"] and own["plus_minus_one"] != shipped["plus_minus_one"]
