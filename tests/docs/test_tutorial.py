"""docs/adding-a-method.md, followed in a copy of the source."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

from manual import ROOT, SOURCE, TUTORIAL, blocks

# One process for all the commands, since torch is slow to import.
SHELL = """
import json, subprocess, sys
from underprint.cli import main

for line, words in json.loads(sys.argv[1]):
    status = main(words[1:]) if words[0] == "underprint" else subprocess.call(line, shell=True)
    assert status == 0, line
"""
HASTE = {"train": ["--steps", "2"], "evaluate": ["--size", "96"]}


def edit(source, block):
    """The paragraph before a block names its file, and the table if it is a line of one."""
    path = source / re.findall(r"`([\w/]+\.(?:py|toml))`", block.lead)[-1]
    if block.language != "text":
        return path.write_text(block.code, "utf-8")
    table = re.search(r"`([A-Z_]+)`", block.lead)[1]
    opening = re.compile(rf"^{table}\b.*{{\n", re.M)
    text, count = opening.subn(lambda found: found[0] + block.code, path.read_text("utf-8"))
    assert count == 1, f"{path.name} has no table {table}"
    path.write_text(text, "utf-8")


def test_a_method_is_added_trained_and_measured(tmp_path, monkeypatch, supply):
    monkeypatch.chdir(tmp_path)
    source = shutil.copytree(SOURCE, tmp_path / "src" / "underprint")
    commands = []
    for block in blocks(TUTORIAL):
        if block.language != "sh":
            edit(source, block)
            continue
        for line in block.commands:
            words = shlex.split(line, comments=True)
            supply(words)
            if words[0] == "pytest":
                assert (ROOT / words[1]).is_file()
            else:
                commands.append((line, words + HASTE.get(words[1], [])))
    environment = os.environ | {"PYTHONPATH": str(source.parent)}
    subprocess.run([sys.executable, "-c", SHELL, json.dumps(commands)], env=environment, check=True)
    summary = json.loads((tmp_path / "results" / "quality.json").read_bytes())["summary"]
    assert "dilated" in {row["method"] for row in summary}
