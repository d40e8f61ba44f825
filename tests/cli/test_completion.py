"""What a shell is offered, through Click's own protocol."""

import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from underprint.cli.group import COMMANDS, underprint


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("re", ["reveal", "read"]),
        ("stamp --pr", ["--print-size"]),
        ("stamp --for ", ["screen", "print"]),
        ("stamp --method m", ["modem"]),
        ("read --method m", ["modem"]),
        ("hide --method co", ["coded"]),
        ("reveal --method x", ["xception"]),
        ("evaluate --method a", ["all"]),
        ("evaluate rob", ["robustness"]),
        ("train xception-p", ["xception-paper"]),
        ("nonsense --nonsense", []),
    ],
)
def test_names(command, monkeypatch, line, offers):
    monkeypatch.setenv("_UNDERPRINT_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"underprint {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split(" "))))
    assert command().out.split() == [f"plain,{offer}" for offer in offers]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_path_is_left_to_the_shell(name):
    context = click.Context(underprint)
    for parameter in underprint.get_command(context, name).params:
        if parameter.metavar in ("OUT", "FILE", "DIR", "MASK", "PICTURE", "PICTURE...", "PAINTING"):
            kinds = [offer.type for offer in parameter.shell_complete(context, "")]
            assert kinds == ["dir" if parameter.metavar == "DIR" else "file"], parameter.name


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_each_shell_gets_its_script(command, monkeypatch, shell):
    monkeypatch.setenv("_UNDERPRINT_COMPLETE", f"{shell}_source")
    assert f"_UNDERPRINT_COMPLETE={shell}_complete" in command().out


def test_bash_completes_with_its_script():
    script = """
        eval "$(_UNDERPRINT_COMPLETE=bash_source underprint)"
        COMP_WORDS=(underprint sty) COMP_CWORD=1 && _underprint_completion underprint
        echo "${COMPREPLY[@]}"
    """
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=os.environ | path) == b"stylize\n"


def test_a_mistyped_command_gets_a_suggestion(command):
    assert "try hide" in command("hid").err
