"""What a plain install holds, and what it can do without the extras."""

import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from manual import PROJECT, ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

SHIPPED = {".py", ".typed", ".onnx", ".json", ".toml", ".safetensors", ".LICENSE"}
SHIPPED |= {".html", ".css", ".js", ".svg", ".webp", ".jpg"}
JOBS = """
import sys
sys.modules.update(dict.fromkeys(set(sys.argv[1:]) - set(sys.modules)))
from underprint.cli import main
import underprint.api.proof, underprint.stamping.pdf.reader, underprint.web.server

for line in '''
    capacity small.png
    hide small.png --image small.png --no-password -o coded.png
    hide small.png --text noon --no-password -o coded.jpg
    hide small.png --image small.png --no-password --method xception -o learned.png
    reveal coded.jpg --no-password
    reveal learned.png --no-password --method xception
    stylize small.png small.png -o painted.png
    stamp photo.png --text order -o stamped.jpg
    read stamped.jpg
    detect small.png --heatmap map.png
    methods --json
'''.strip().splitlines():
    assert main(line.split()) == 0, line
for line in ("train xception-compact", "evaluate quality"):
    assert main([*line.split(), "--data", ".", "--out", "out"]) == 2
"""


def brought_by(requirements):
    """The distributions that installing these brings, with no extras."""
    brought = set()
    for requirement in map(Requirement, requirements or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            brought |= {
                canonicalize_name(requirement.name),
                *brought_by(requires(requirement.name)),
            }
    return brought


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The size of each file in it."""
    folder = str(tmp_path_factory.mktemp("wheel"))
    (path,) = WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        return {Path(file.filename): file.file_size for file in archive.infolist()}


def test_the_installed_package_is_at_most_45_megabytes(wheel):
    bytecode = 3 * sum(size for path, size in wheel.items() if path.suffix == ".py")
    assert sum(wheel.values()) + bytecode <= 45_000_000


def test_the_wheel_holds_the_package_and_nothing_else(wheel):
    package = {path for path in wheel if not path.parts[0].endswith(".dist-info")}
    source = ROOT / "src"
    assert package == {p.relative_to(source) for p in source.rglob("*") if p.suffix in SHIPPED}
    assert Path("underprint/py.typed") in package
    licences = {path.name for path in wheel if "licenses" in path.parts}
    assert licences == {"LICENSE", "lpips-vgg.LICENSE"}


def test_only_train_and_evaluate_need_the_extra(tmp_path, coffee):
    plain = {"underprint", *brought_by(PROJECT["dependencies"])}
    absent = [
        module
        for module, owners in packages_distributions().items()
        if plain.isdisjoint(map(canonicalize_name, owners))
    ]
    assert "torch" in absent
    Image.fromarray(coffee[40:296, 100:484]).save(tmp_path / "photo.png")
    Image.fromarray(coffee[100:196, 200:296]).save(tmp_path / "small.png")
    command = [sys.executable, "-c", JOBS, *absent]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("pip install '.[train]'") == 2
