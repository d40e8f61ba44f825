"""The `underprint` command.

Each job has a module here, which imports nothing heavy until one of its commands runs.
"""

import io
import sys
from collections.abc import Sequence

from underprint.cli.interrupts import exit_on_signals
from underprint.cli.process import prepare


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, it owns the process."""
    if arguments is None:
        arguments = sys.argv[1:]
        prepare(arguments[0] if arguments else "")
        exit_on_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe or file gets UTF-8 whatever the locale, or a message could not reach it intact.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")

    from underprint.cli.group import run  # only now, so that Ctrl-C is heard while Click loads

    return run(list(arguments))
