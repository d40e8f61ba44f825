"""Imports point down, and heavy libraries load only where they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import underprint

ROOT = Path(underprint.__file__).parent
LAYERS = [
    {"errors", "arrays", "names"},
    {"files", "forks", "native", "threads"},
    {"pictures", "coding", "models"},
    {"channels"},
    {
        "hiding",
        "stamping",
        "provenance",
        "styling",
        "detection",
        "evaluation",
        "training",
    },
    {"api", "ledger", "verifying"},
    {"__init__"},
    {"cli", "web", "__main__"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


def imports():
    """(file, its part of the package, imported name), for every import at any depth."""
    for path in ROOT.rglob("*.py"):
        file = path.relative_to(ROOT)
        part = file.parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file, part, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_down():
    upward = []
    for file, part, name in imports():
        package, target, *_ = [*name.split("."), "__init__"]
        if package != "underprint":
            continue
        knows_pictures = (part, target) == ("coding", "pictures")
        if knows_pictures or LEVEL.get(target, LEVEL["__init__"]) > LEVEL[part]:
            upward.append(f"{file} imports {name}")
    assert upward == []


def test_only_training_imports_torch():
    importers = {part for _, part, name in imports() if name.split(".")[0] == "torch"}
    assert importers <= {"training"}


def test_help_loads_no_heavy_library():
    script = "import sys, underprint.cli; underprint.cli.main(['--help']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"reveal" in output
    heavy = {b"numpy", b"PIL", b"cv2", b"numba", b"onnxruntime", b"torch", b"rich"}
    assert not heavy & set(output.split())


def test_every_export_resolves():
    assert all(getattr(underprint, name).__name__ == name for name in dir(underprint))
    with pytest.raises(AttributeError):
        underprint.no_such_name  # noqa: B018
