import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from underprint.evaluation import Study, robustness, stamps
from underprint.evaluation import print as printing
from underprint.evaluation.stamps import Setting
from underprint.evaluation.study import select
from underprint.models.model import SHIPPED


@pytest.fixture
def run(command, tmp_path, astronaut, cat):
    (tmp_path / "photos").mkdir()
    Image.fromarray(astronaut).save(tmp_path / "photos/a.png")  # about four chips to a code bit

    def run(protocol, *arguments, by="condition"):
        result = command(
            "evaluate", protocol, "--data", "photos", "--out", "o", "--json", *arguments
        )
        assert result.status == 0, result.err
        return {row[by]: row for row in map(json.loads, result.out.splitlines())}

    return run


def test_bit_accuracy_falls_with_damage_and_a_refusal_is_a_lost_message(run):
    Image.new("RGB", (300, 8)).save("photos/sliver.png")
    only = [word for name in ("clean", "jpeg-[15]0", "unstamped") for word in ("--only", name)]
    rows = run("robustness", *only, "--bytes", 24, "--figures", "psnr", "--svg")
    clean, mild, harsh = (rows[name]["bit_accuracy"] for name in ("clean", "jpeg-50", "jpeg-10"))
    assert 1 >= clean >= mild > harsh > 0.45 and clean > 0.75
    assert [rows["clean"][key] for key in ("string_accuracy", "exact", "refused")] == [0.5, 1, 1]
    assert rows["unstamped"]["wrong"] == 0 and "string_accuracy" not in rows["unstamped"]
    assert Path("o/robustness-bit-accuracy-jpeg.svg").read_text().startswith("<?xml")


def test_an_ablation_scores_a_finished_stamp_model(run):
    Path("r.toml").write_text('extends = "modem-screen"\n[variants]\nshipped = []')
    shutil.copytree(SHIPPED / "modem-screen", "o/shipped-0")
    rows = run("ablation", "--recipe", "r.toml", "--only", "shipped", "--figures", "psnr")
    assert rows["clean"]["string_accuracy"] == rows["jpeg-50"]["string_accuracy"] == 1
    assert rows["clean"]["psnr"] > 45 and rows["clean"]["bit_accuracy"] > 0.7


def test_the_docsafe_conditions_are_the_papers():
    edits = robustness.conditions(Setting("print"))
    assert len(select(robustness.DOCSAFE, edits, "condition")) == 14
    assert len(select(printing.DOCSAFE, printing.conditions(Study(Path())), "condition")) == 8

    def edited(name, pixels):
        return edits[name].channel(pixels, np.random.default_rng(0))

    grey = np.full((200, 300, 3), 128, np.uint8)
    assert edited("sigma-0.08", grey).std() == pytest.approx(0.08 * 255, rel=0.02)
    assert edited("side-60px", grey).shape == (60, 90, 3)
    assert [edited(name, grey)[0, 0, 0] for name in ("stops-1", "stops+1")] == [92, 176]


def test_the_conditions_for_a_large_photo_have_their_stated_sizes():
    table = robustness.conditions(Setting("screen"))
    large = np.zeros((2000, 3000, 3), np.uint8)
    assert {
        name: table[name].channel(large, np.random.default_rng(0)).shape[1::-1]
        for name in select(robustness.LARGE, table, "condition")
    } == {
        "post-4x5": (1080, 1350),
        "area-25": (1500, 1000),
        "area-10": (949, 633),
        "area-4": (600, 400),
        "thumbnail-400px": (400, 267),
        "web-1600px": (1600, 1067),
        "tilted-screen": (1600, 1200),
    }
    assert Setting("screen").zooms(large) == {"1600px": 1600 / 3000}
    assert Setting("screen").zooms(large[:900, :1600]) == {}
    assert Setting("print").zooms(large) == {"printed": 160 / 2000}


def test_a_portrait_is_stamped_once_for_its_size_and_judged_at_that_size(run, monkeypatch):
    orders, write = [], stamps.write_stamp

    def recorded(method, picture, stamp, earlier):
        orders.append((picture.colour.shape[:2], stamp.print_size))
        return write(method, picture, stamp, earlier)

    monkeypatch.setattr(stamps, "write_stamp", recorded)
    rows = run("print", "--only", "*-portrait-*", "--figures", "ssimulacra2")
    assert orders == [((512, 398), 3.5)]
    assert list(rows) == ["laser-portrait-112B", "inkjet-portrait-112B"]
    for row in rows.values():
        assert row["string_accuracy"] == 1
        assert 20 < row["ssimulacra2_printed"] == row["ssimulacra2_printed_9in10"] < 100


def test_a_print_under_a_subject_mask_is_read(run):
    row = run("print", "--only", "laser-5cm-8B-subject", "--figures", "psnr")[
        "laser-5cm-8B-subject"
    ]
    assert (row["bytes"], row["string_accuracy"]) == (8, 1)
    assert "simulated" in json.loads(Path("o/print.json").read_text())["notes"][0]


def test_a_picture_is_found_in_a_screenshot(run):
    row = run("finding", "--only", "screenshot", "--backgrounds", "photos", by="scene")[
        "screenshot"
    ]
    assert row["top_five_share"] == 1 and row["median_error"] < 2


def test_the_embedding_code_nears_the_bound_and_never_passes_it(run):
    rows = run("embedding", "--size", 64, by="rate")
    assert all(0.5 < row["share"] < 1.05 for row in rows.values())
    assert 0.9 < rows[1.0]["share"] < 1
