"""The `underprint` command.

Each job has a module here, which imports nothing heavy until one of its commands runs.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from underprint.cli.interrupts import exit_on_signals

_LONG_RUNNING = {"serve", "train", "evaluate"}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, it owns the process."""
    if arguments is None:
        arguments = sys.argv[1:]
        _open_closed_streams()
        exit_on_signals()
        if _LONG_RUNNING.isdisjoint(arguments[:1]):
            _start_quickly()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    from underprint.cli.group import run  # only now, so that Ctrl-C is heard while Click loads

    return run(list(arguments))


def _open_closed_streams() -> None:
    """Or the next file to be opened would take the place of one, and be printed into."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def _start_quickly() -> None:
    """For a process that does one short job, a third of which would be importing libraries."""
    gc.set_threshold(100_000)  # they make a great many objects, and none are garbage
    atexit.register(gc.freeze)
    # If SciPy is installed, numba loads its linear algebra, which no loop here uses.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
