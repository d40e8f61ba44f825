import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import metrics as reference

from underprint.evaluation import Study, hiding_trials
from underprint.evaluation.metrics import METRICS
from underprint.evaluation.samples import pairs


@pytest.fixture
def photos(tmp_path, monkeypatch, cat, coffee, camera):
    monkeypatch.setattr(hiding_trials, "SIZE", 96)
    folder = tmp_path / "photos"
    folder.mkdir()
    for name, pixels in (("=cat.png", cat), ("coffee.jpg", coffee), ("grey.png", camera)):
        Image.fromarray(pixels[100:200, 100:260]).save(folder / name)
    (folder / "notes.txt").write_text("not a picture")
    return folder


def test_the_metrics_agree_with_scikit_image(cat):
    a = cat[:80, :120]
    b = (a + np.random.default_rng(0).normal(0, 9, a.shape)).clip(0, 255).astype(np.uint8)
    expected = {
        "psnr": reference.peak_signal_noise_ratio(a, b),
        "ssim": reference.structural_similarity(
            a, b, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
        ),
        "apd": np.abs(a.astype(float) - b).mean(),
        "rmse": reference.mean_squared_error(a, b) ** 0.5,
    }
    assert {name: metric(a, b) for name, metric in METRICS.items()} == pytest.approx(expected)
    assert [metric(a, a) for metric in METRICS.values()] == pytest.approx([np.inf, 1, 0, 0])


def test_each_picture_is_once_a_cover_and_once_a_secret_in_a_seeded_order(photos):
    def names(seed):
        return tuple((a[0], b[0]) for a, b in pairs(Study(photos, seed=seed), 16))

    covers, secrets = zip(*names(0), strict=True)
    assert sorted(covers) == sorted(secrets) == ["=cat.png", "coffee.jpg", "grey.png"]
    assert all(cover != secret for cover, secret in names(0))
    assert names(0) == names(0)
    assert len({names(seed) for seed in range(4)}) > 1


def test_the_command_writes_json_and_csv_that_agree(command, photos):
    arguments = ["evaluate", "quality", "--data", photos, "--out", "out", "--method", "xception"]
    result = command(*arguments, "--json")
    assert result.status == 0
    assert "notes.txt" in result.err
    summary = json.loads(result.out)
    assert json.loads(Path("out/quality.json").read_text())["summary"] == [summary]
    rows = list(csv.DictReader(Path("out/quality.csv").read_text().splitlines()))
    assert len(rows) == summary["pairs"] == 3
    mean = np.mean([float(row["secret_psnr"]) for row in rows])
    assert 35 < summary["secret_psnr"] == pytest.approx(mean)
    assert "'=cat.png" in {row["cover"] for row in rows}

    assert "--force" in command(*arguments).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["speed"], "use quality"),
        (["quality", "--method", "nonesuch"], "xception"),
        (["quality", "--method", "xception", "--limit", "1"], "two readable pictures"),
    ],
)
def test_bad_usage_is_told_and_writes_nothing(command, photos, arguments, cause):
    result = command("evaluate", *arguments, "--data", photos, "--out", "out")
    assert result.status == 2
    assert cause in result.err.splitlines()[-1]
    assert not Path("out").exists()


def test_an_exact_secret_is_counted_and_left_out_of_the_mean(command, tmp_path, astronaut):
    Image.fromarray(astronaut).save(tmp_path / "photo.png")
    Image.new("RGB", (512, 512), (90, 120, 150)).save(tmp_path / "flat.png")
    summary = json.loads(command("evaluate", "quality", "--data", ".", "--out", "o", "--json").out)
    assert summary["exact"] == 1
    assert 40 < summary["secret_psnr"] < 60
