import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from underprint.evaluation import Study
from underprint.evaluation.samples import pairs
from underprint.models.model import SHIPPED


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

    assert summary["load_capacity"] == pytest.approx(24 * (1 - summary["secret_apd"] / 255))
    assert 0 < summary["cover_flip"] < 0.1 and 0 < summary["cover_colorhisto"] < 0.2
    assert "--force" in command(*arguments).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["speed"], "use quality"),
        (["quality", "--method", "nonesuch"], "xception"),
        (["quality", "--method", "xception", "--limit", "1"], "two readable pictures"),
        (["quality", "--figures", "psnr,mos"], "no figure is called 'mos'"),
        (["quality", "--lpips-limit", "2"], "needs lpips"),
        (["quality", "--only", "jpeg-50"], "takes no --only"),
        (["quality", "--steps", "5"], "--steps is for ablation"),
        (["quality", "--method", "stylestega"], "--styles"),
        (["quality", "--method", "xception", "--styles", "photos"], "use the stylized protocol"),
        (["quality", "--method", "coded", "--weights", SHIPPED / "xception"], "--method xception"),
        (["stylized"], "--styles"),
        (["print", "--only", "dot-matrix*"], "laser-2cm-32B"),
        (["ablation"], "--recipe"),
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
    arguments = ["--data", ".", "--out", "o", "--size", 256, "--figures", "psnr", "--json"]
    summary = json.loads(command("evaluate", "quality", *arguments).out)
    assert 4 < summary["file_capacity"] < 4.76
    assert summary["exact"] == 1
    assert 40 < summary["secret_psnr"] < 60


def summaries(result):
    assert result.status == 0, result.err
    return {row["method"]: row for row in map(json.loads, result.out.splitlines())}


def test_a_model_of_ones_own_is_measured_beside_the_shipped_one(command, photos):
    own = shutil.copytree(SHIPPED / "xception", "mine")
    methods = ["--method", "xception", "--method", f"xception={own}", "--figures", "psnr"]
    rows = summaries(
        command("evaluate", "quality", "--data", photos, "--out", "o", *methods, "--json")
    )
    assert list(rows) == ["xception", "xception (mine)"]
    assert rows["xception"]["secret_psnr"] == rows["xception (mine)"]["secret_psnr"]
    assert "secret_ssim" not in rows["xception"]


def test_painting_destroys_a_plain_secret_and_not_one_hidden_under_the_style(command, photos):
    methods = [word for name in ("xception", "coded") for word in ("--method", name)]
    arguments = ["--data", photos, "--styles", photos, "--out", "o", "--limit", 2, "--json"]
    rows = summaries(command("evaluate", "stylized", *methods, *arguments))
    assert rows["xception"]["pairs"] == 2  # decoded, although its header is gone
    assert rows["xception"]["secret_psnr"] < 16
    assert rows["coded"]["worst_secret_psnr"] > 35
