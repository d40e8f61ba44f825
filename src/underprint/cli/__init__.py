"""The `underprint` command.

Each job has a module here, which imports nothing heavy until one of its commands runs.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from underprint.cli.failures import BROKEN_PIPE, INTERRUPTED, explain
from underprint.cli.terminal import tell

# Each command and the module that defines it under the same name, in the order of --help.
COMMANDS = {
    "hide": "hiding",
    "reveal": "hiding",
    "capacity": "hiding",
    "stylize": "stylize",
    "stamp": "stamping",
    "read": "stamping",
    "proof": "stamping",
    "detect": "detect",
    "methods": "methods",
    "serve": "serve",
    "train": "train",
    "evaluate": "evaluate",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="underprint", message="%(prog)s %(version)s")
def underprint() -> None:
    """Put things inside pictures, and get them back.

    Exit status: 0 done, 1 nothing found, 2 bad usage or input.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Whatever goes wrong is told in one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None and sys.argv[1:2] in (["hide"], ["reveal"]):
        _hasten_numba()
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except (KeyboardInterrupt, click.Abort):
        tell("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        _abandon_stdout()
        return BROKEN_PIPE
    except Exception as error:
        status, message = explain(error)
        tell(message)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_stdout()
        return status


def _hasten_numba() -> None:
    """For a process that does one short job, a third of which would be starting numba."""
    gc.set_threshold(100_000)  # it makes a great many objects, and none are garbage
    atexit.register(gc.freeze)
    # If SciPy is installed, numba loads its linear algebra, which no loop here uses.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def _run(arguments: list[str]) -> int:
    # Not Click's own main: it gives a broken pipe status 1, which here means "nothing found".
    try:
        with underprint.make_context("underprint", arguments or ["--help"]) as context:
            status = underprint.invoke(context)
    except click.exceptions.Exit as stop:
        status = stop.exit_code
    sys.stdout.flush()
    return status or 0


def _abandon_stdout() -> None:
    """Python flushes stdout once more as it exits, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
