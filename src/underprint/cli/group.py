"""The commands by name, and running one. Each module is imported only when it is asked for."""

import os
import sys
from importlib import import_module

import click

from underprint.cli.failures import BROKEN_PIPE, explain
from underprint.cli.terminal import abandon, tell

_COMPLETE = "_UNDERPRINT_COMPLETE"
# Each command and the module that defines it under the same name, in the order of --help.
COMMANDS = {
    "hide": "hiding",
    "reveal": "hiding",
    "capacity": "hiding",
    "stylize": "stylize",
    "stamp": "stamping",
    "read": "stamping",
    "verify": "verifying",
    "keygen": "verifying",
    "ledger": "ledger",
    "proof": "stamping",
    "detect": "detect",
    "methods": "methods",
    "serve": "serve",
    "train": "train",
    "evaluate": "evaluate",
}


class _LazyGroup(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in COMMANDS or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        from difflib import get_close_matches

        advice = "".join(f"; try {name}" for name in get_close_matches(args[0], COMMANDS, 1))
        raise click.UsageError(f"no command is called {args[0]!r}{advice}", ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"underprint.cli.{COMMANDS[cmd_name]}"), cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="underprint", message="%(prog)s %(version)s")
def underprint() -> None:
    """Put things inside pictures, and get them back.

    Exit status: 0 done, 1 nothing found, 2 bad usage or input; from verify, also 3 altered and
    4 cannot tell.

    `underprint COMMAND --help` lists a command's options.
    """


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status. Whatever goes wrong is told in one line."""
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        abandon(sys.stdout)
        return BROKEN_PIPE
    except Exception as error:
        status, message = explain(error)
        tell(message)
        try:
            sys.stdout.flush()
        except OSError:
            abandon(sys.stdout)
    return status


def _invoke(arguments: list[str]) -> int:
    # Not Click's own main: it gives a broken pipe status 1, which here means "nothing found".
    if instruction := os.environ.get(_COMPLETE):
        from click.shell_completion import shell_complete

        return shell_complete(underprint, {}, "underprint", _COMPLETE, instruction)
    try:
        with underprint.make_context("underprint", arguments or ["--help"]) as context:
            return underprint.invoke(context) or 0
    except click.exceptions.Exit as stop:
        return stop.exit_code
