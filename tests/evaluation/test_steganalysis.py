import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from underprint.errors import InputError
from underprint.evaluation import few_shot
from underprint.evaluation.leaks import leak_figures
from underprint.evaluation.roc import auc, roc
from underprint.training.few_shot import SCHEDULES


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(few_shot, "SIZES", (8,))
    monkeypatch.setattr(few_shot, "CHECKED", 6)
    monkeypatch.setattr(few_shot, "HELD_OUT", 18)
    networks = {"siastegnet": SCHEDULES["compact"].networks["siastegnet"]}
    schedule = replace(SCHEDULES["compact"], networks=networks, steps=lambda _: 50)
    monkeypatch.setitem(SCHEDULES, "compact", schedule)


@pytest.fixture
def folders(tmp_path, cat, coffee):
    for name in ("photos", "styles"):
        (tmp_path / name).mkdir()
    for index in range(6):
        top, left = 128 * (index // 3), 128 * (index % 3)
        Image.fromarray(cat[top : top + 128, left : left + 128]).save(
            tmp_path / "photos" / f"{index}.png"
        )
    Image.fromarray(coffee[100:164, 200:264]).save(tmp_path / "styles" / "coffee.png")
    return "--data", tmp_path / "photos", "--out", "out", "--json"


def summary(run):
    assert run.status == 0, run.err
    return {row["case"]: row for row in map(json.loads, run.out.splitlines())}


def test_roc_and_its_area():
    assert roc([0, 2], [1, 3]) == [(0, 0), (0, 0.5), (0.5, 0.5), (0.5, 1), (1, 1)]
    assert (auc([0, 2], [1, 3]), auc([1, 1], [1, 1]), auc([0], [1])) == (0.75, 0.5, 1)


def test_a_ghost_of_the_secret_is_a_leak_and_noise_is_not(cat, coffee):
    cover, secret = cat[:256, :256] // 2, coffee[:256, :256]
    noise = np.random.default_rng(0).integers(0, 16, cover.shape, np.uint8)
    assert leak_figures(cover, cover + secret // 16, secret)["leak_tone"] > 0.95
    assert abs(leak_figures(cover, cover + noise, secret)["leak_tone"]) < 0.1


def test_the_control_is_caught_and_the_grain_is_not(command, folders, small):
    run = command("evaluate", "steganalysis", *folders, "--styles", "styles", "--only", "grain")
    control, grain = summary(run).values()
    assert control["flagged"] > 0.8 and control["innocent_flagged"] == 0
    assert control["siastegnet_low_accuracy"] > 0.65
    assert grain["siastegnet_accuracy"] == pytest.approx(0.5, abs=0.25)
    report = Path("out/steganalysis.html").read_text()
    assert all(words in report for words in ("ROC of grain", "Residual ×10", "Few-shot siastegnet"))


def test_a_method_brings_its_cases(command, folders):
    options = "--styles", "styles", "--method", "stylestega", "--figures", "leak", "--limit", 2
    rows = summary(command("evaluate", "steganalysis", *folders, *options))
    assert list(rows) == ["matching-0.4", "stylestega", "stylestega-null"]
    assert all(row["pairs"] == 2 and row["residual_rms"] > 0 for row in rows.values())


@pytest.mark.parametrize(
    ("options", "told"), [(("--only", "grain"), "--styles"), (("--figures", "psnr"), "few-shot")]
)
def test_a_wrong_option_is_refused(command, folders, options, told):
    run = command("evaluate", "steganalysis", *folders, *options)
    assert run.status == 2 and told in run.err


def test_no_picture_is_in_two_sets_and_too_few_are_refused(small):
    test, rng = few_shot.FewShot("compact", 8, 0), np.random.default_rng(0)
    for index in range(8):
        test.add("case", np.full((2, 128, 128, 3), index, np.uint8), rng)
    sets = [pairs for pairs, _ in test._split("case")]
    assert [len(pairs) for pairs in sets] == [8, 6, 18]
    assert [np.unique(pairs).tolist() for pairs in sets] == [[0, 1], [2], [3, 4, 5, 6, 7]]
    test.add("other", np.zeros((2, 64, 64, 3), np.uint8), rng)
    with pytest.raises(InputError, match="too few"):
        test.run("other")
