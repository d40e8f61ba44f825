"""Every code block of the manual is run, from its top and in a folder of its own.

What would take minutes goes as far as it cheaply can, and `Shell` says how far for each program.
"""

import argparse
import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import pytest
from manual import PAGES, PROJECT, ROOT, SOURCE, TUTORIAL, blocks
from PIL import Image

import underprint as up
from underprint.cli.group import underprint
from underprint.training.recipe import load_recipe, load_variants

BLOCKS = [block for page in PAGES if page != TUTORIAL for block in blocks(page)]
NOT_CODE = {"", "text"}  # formulas, layouts and output
PASSWORD = "correct horse"
PLACEHOLDERS = {"COUNT": "2", "SCENE": "print"}
OUTPUTS = ("-o", "--out", "--heatmap", ">")


def each(*languages):
    chosen = [block for block in BLOCKS if block.language in languages]
    return pytest.mark.parametrize("block", chosen, ids=str)


class Parsed(Exception):
    """A script has accepted its arguments."""


class Shell:
    """Runs the commands of one block."""

    def __init__(self, block, request):
        self.block, self.fixture = block, request.getfixturevalue
        self.command, self.supply = self.fixture("command"), self.fixture("supply")
        self.patch = self.fixture("monkeypatch")
        self.patch.setenv("UNDERPRINT_PASSWORD", PASSWORD)  # in place of the prompt

    def run(self, line):
        words = [PLACEHOLDERS.get(word, word) for word in shlex.split(line, comments=True)]
        while "=" in words[0]:
            self.patch.setenv(*words.pop(0).split("=", 1))
        inputs = [word for before, word in pairwise(words) if before not in OUTPUTS]
        if words[:2] == ["underprint", "evaluate"]:
            return self.evaluate(words, inputs)
        self.supply([word.rpartition("=@")[2] for word in inputs], password=PASSWORD)
        if words[0] in ("curl", "eval"):  # these need a real shell
            return getattr(self, words[0])(line)
        if words[0] != "underprint":
            program = getattr(self, Path(words[0]).name, None)
            assert program, f"give Shell a way to run or check {words[0]}"
            return program(*words[1:])
        if words[1] in ("serve", "proof"):  # tests/web and tests/cli run them
            return parse(words[1:])
        if words[1] == "train":
            self.patch.setattr("underprint.training.loop.train", leave_shipped_model)
        status, out, err = self.command(*words[1:])
        assert status == 0, f"{line}\n{err}"
        return out

    def evaluate(self, words, inputs):
        """A protocol checks every name and option first, and then finds its data folder empty."""
        data = words.index("--data") + 1
        self.supply([word for word in inputs if word != words[data]])
        for recipe in (word for word in inputs if word.endswith(".toml")):
            shown = (block for block in blocks(self.block.page) if block.language == "toml")
            Path(recipe).write_text(next(shown).code)
        words[data] = "nothing-here"
        Path(words[data]).mkdir(exist_ok=True)
        _, _, err = self.command(*words[1:])
        assert "nothing-here holds no" in err

    def curl(self, line):
        """Against a real server, on a free port in place of the usual one."""
        usual = parse(["serve"])["port"]
        assert f"http://127.0.0.1:{usual}/" in line
        script = "curl() { command curl --fail --noproxy '*' \"$@\"; }; " + line
        script = script.replace(f"http://127.0.0.1:{usual}/", self.fixture("address"))
        bash(script, "curl", "jq")

    def eval(self, line):
        bash(f"{line} && complete -p underprint")

    def torchrun(self, *arguments):
        from torch.distributed.run import parse_args

        launched = parse_args(arguments)
        self.run(shlex.join([launched.training_script, *launched.training_script_args]))

    def python(self, *arguments):
        """A script or module of the repository, as far as the end of its argument parser."""
        if arguments[:2] == ("-m", "venv"):
            return
        parse_args = argparse.ArgumentParser.parse_args

        def stop(parser):
            raise Parsed(parse_args(parser))

        with self.patch.context() as patch, pytest.raises(Parsed):
            patch.setattr(argparse.ArgumentParser, "parse_args", stop)
            patch.syspath_prepend(ROOT)
            patch.setattr(sys, "argv", list(arguments[arguments[0] == "-m" :]))
            if arguments[0] == "-m":
                patch.delitem(sys.modules, arguments[1], raising=False)
                runpy.run_module(arguments[1], run_name="__main__")
            else:
                patch.syspath_prepend((ROOT / arguments[0]).parent)
                runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")

    def pip(self, verb, *arguments):
        """Underprint is on no index, so it is installed from a clone, with extras that it has."""
        assert verb == "install"
        for argument in arguments:
            assert not argument.startswith("underprint")
            if extras := re.fullmatch(r"\.\[(.*)\]", argument):
                assert set(extras[1].split(",")) <= set(PROJECT["optional-dependencies"])

    def make(self, *targets):
        phony = re.search(r"^\.PHONY:(.*)", (ROOT / "Makefile").read_text("utf-8"), re.M)[1]
        assert set(targets) <= set(phony.split())


def bash(script, *tools):
    if missing := [tool for tool in ("bash", *tools) if not shutil.which(tool)]:
        pytest.skip(f"the example needs {missing[0]}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-o", "pipefail", "-c", script]
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True)


def parse(arguments):
    context = click.Context(underprint)
    name, command, rest = underprint.resolve_command(context, list(arguments))
    return command.make_context(name, rest, context).params


def leave_shipped_model(recipe, data, out, start_from, styles):
    """In place of the training loop, so that later commands have a run to use."""
    assert start_from is None or start_from.is_dir()
    shipped = SOURCE / "models" / (recipe.model or recipe.task)
    shutil.copytree(shipped if shipped.is_dir() else SOURCE / "models" / "xception", out)


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "underprint", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def leave_unfinished_run(folder):
    import torch

    from underprint.training.run import Run, save_checkpoint
    from underprint.training.tasks import build_task

    recipe = load_recipe("baluja-compact")
    task = build_task(recipe)
    folder.mkdir(parents=True)
    save_checkpoint(folder, Run(recipe), task, torch.optim.SGD(task.parameters()), None)


def test_every_block_is_of_a_kind_that_is_run():
    known = {"sh", "console", "python", "toml", *NOT_CODE}
    assert [str(block) for block in BLOCKS if block.language not in known] == []
    unmarked = [block for block in BLOCKS if block.language in NOT_CODE]
    looks_like_code = re.compile(r"^(\$ |underprint |python |pip |import |up\.)", re.M)
    assert [str(block) for block in unmarked if looks_like_code.search(block.code)] == []


@each("sh")
def test_shell(block, request):
    shell = Shell(block, request)
    for line in block.commands:
        shell.run(line)


@each("console")
def test_transcript(block, request):
    shell = Shell(block, request)
    for turn in re.split(r"^\$ ", block.code, flags=re.M)[1:]:
        line, _, output = turn.partition("\n")
        assert shell.run(line) == output


@each("python")
def test_python(block, supply, sample, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    secrets = dict(re.findall(r'(key|password)="([^"]*)"', block.code))
    saved = re.findall(r'\.save\("([^"]*)"', block.code)
    supply(set(re.findall(r'"([\w./-]+)"', block.code)) - set(saved), **secrets)
    if "export_run" in block.code:
        leave_unfinished_run(Path("runs/mine"))
    given = {"up": up, "pixels": np.asarray(Image.open(io.BytesIO(sample("photo.png"))))}
    if "in camera" in block.code:
        given["camera"] = [sample("photo-of-page.jpg", secrets.get("key"))]
    exec(compile(block.code, str(block), "exec"), given)
    assert all(Path(name).stat().st_size for name in saved)
    assert bool(capsys.readouterr().out) == ("print(" in block.code.replace("_print(", ""))


@each("toml")
def test_recipe(block, tmp_path):
    (path := tmp_path / "shown.toml").write_text(block.code)
    for changes in [[], *load_variants(str(path)).values()]:
        load_recipe(str(path), changes)
