import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.detection.simulations import lsb_sequential


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def as_file(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def test_a_jpeg_is_told_that_its_coefficients_were_not_examined(cat):
    verdict = up.detect(as_file(Image.fromarray(cat), "JPEG", quality=90))
    assert not verdict.suspicious and "compressed data" in verdict.summary


def test_threads_get_the_same_verdict(cat):
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(up.detect, [cat[:160]] * 4))
    assert verdicts == [up.detect(cat[:160])] * 4


def test_the_command_gives_each_picture_a_verdict_and_a_heat_map(command, cat, rng):
    Path("in").mkdir()
    Image.fromarray(cat).save("in/a.png")
    Image.fromarray(lsb_sequential(cat, 0.25, rng)).save("in/b.png")
    Image.fromarray(cat[:8, :8]).save("in/c.png")
    run = command("detect", "in", "--json", "--heatmap", "maps")
    rows = [json.loads(line) for line in run.out.splitlines()]
    assert run.status == 0
    found = [(row["suspicious"], row["conclusive"]) for row in rows]
    assert found == [(False, True), (True, True), (False, False)]
    assert Image.open(rows[1]["heatmap"]).size == (451, 300)

    assert command("detect", "in/b.png", "--heatmap", "in/b.png").status == 2
    run = command("detect", "in/b.png", "missing.png")
    assert run.status == 2 and "Suspicious" in run.out and "sample_pairs" in run.out


def test_detect_needs_neither_torch_nor_a_compiler(cat, tmp_path):
    Image.fromarray(cat[:128]).save(path := tmp_path / "cat.png")
    script = "import sys, underprint as up; up.detect(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "onnxruntime" in loaded and not {"torch", "numba"} & set(loaded)
