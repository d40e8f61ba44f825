"""The examples and the benchmark suite still fit the package."""

import json
import runpy
import shutil
import subprocess
import sys

import pytest
from manual import ROOT
from PIL import Image


@pytest.fixture(autouse=True)
def in_a_clone(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_loads(path):
    assert runpy.run_path(str(path))["__doc__"]


def test_the_demo_draws_its_sheet(tmp_path, capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    assert "out/demo.png" in capsys.readouterr().out
    with Image.open(tmp_path / "out" / "demo.png") as sheet:
        assert sheet.width > 3 * 451


def test_a_benchmark_reaches_its_results_and_its_page(tmp_path, coffee):
    photo, results = tmp_path / "photo.jpg", tmp_path / "results.json"
    Image.fromarray(coffee).save(photo)
    page = shutil.copy(ROOT / "docs" / "benchmarks.md", tmp_path / "page.md")
    subset = ["--job", "capacity", "--size", "0.3", "--interface", "python"]
    command = [sys.executable, "-m", "benchmarks", photo, "--results", results, "--page", page]
    subprocess.run([*command, *subset], cwd=ROOT, check=True)
    (figures,) = json.loads(results.read_bytes())["cells"].values()
    assert figures.keys() == {"cold", "warm", "megabytes"}
    rows = [row for row in page.read_text("utf-8").splitlines() if row.startswith("| Capacity |")]
    assert [f"| {figures['megabytes']:.0f} |" in row for row in rows] == [False, True, False]


@pytest.mark.parametrize(
    ("caps", "words"), [((0.2, 16), "stopped at 0.2 s"), ((60, 0.05), "stopped at 0.05 GB")]
)
def test_a_benchmark_stops_a_process_at_its_cap(caps, words):
    from benchmarks.timing import Caps, Child

    child = Child([sys.executable, "-c", "held = b'x' * 10**8; input()"], Caps(*caps))
    child.process.wait()
    assert str(child.failure()) == words
    child.close()
