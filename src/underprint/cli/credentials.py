"""Where passwords and keys come from. Never from an argument, which `ps` and history would show."""

import getpass
import io
import os
import sys
from pathlib import Path

import click

from underprint.api.arguments import check_credential
from underprint.cli.options import PATH
from underprint.cli.terminal import tell
from underprint.errors import InputError
from underprint.files import open_input

_MAX_CHARACTERS = 65536

password_file_option = click.option(
    "--password-file",
    type=PATH,
    metavar="FILE",
    help="Read the password from this file, not from UNDERPRINT_PASSWORD or a prompt.",
)
no_password_option = click.option(
    "--no-password", is_flag=True, help="Go without a password: anyone can reveal the secret."
)
key_file_option = click.option(
    "--key-file",
    type=PATH,
    metavar="FILE",
    help="Read the key from this file, not from UNDERPRINT_KEY.",
)


def get_password(file: Path | None, no_password: bool, *, confirm: bool) -> str | None:
    """From the options, else the environment, else a prompt, which asks twice if `confirm`."""
    if no_password:
        if file is not None:
            raise InputError("--password-file and --no-password contradict each other; drop one")
        return None
    return _stored("password", file, "UNDERPRINT_PASSWORD") or _prompt(confirm)


def get_key(file: Path | None) -> str | None:
    """From the option, else the environment. Without one a stamp is public."""
    return _stored("key", file, "UNDERPRINT_KEY")


def _stored(what: str, file: Path | None, variable: str) -> str | None:
    value = os.environ.get(variable) if file is None else _read(what, file)
    # Most likely a script's unset variable; going on without would leave the payload open.
    if value == "":
        raise InputError(f"{file or variable} is empty; put the {what} in it")
    if file is not None and value and value.endswith(" "):  # as cmd.exe's `echo word > file` does
        tell(f"note: the {what} in {file} ends in a space, which counts as part of it")
    # Here and not in the job, where each picture of a batch would be refused in turn.
    check_credential(value, what)
    return value


def _read(what: str, file: Path) -> str:
    """The file's text, less the byte-order mark and the final line ends that editors add."""
    not_text = InputError(
        f"the {what} file {file} is not UTF-8 text (PowerShell's > writes UTF-16); save it as UTF-8"
    )
    try:
        with io.TextIOWrapper(open_input(file), encoding="utf-8-sig") as lines:
            text = lines.read(_MAX_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise not_text from error
    except OSError as error:
        raise InputError(f"cannot read the {what} file {file}: {error.strerror}") from error
    if "\0" in text:
        raise not_text
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"the {what} file {file} is over {_MAX_CHARACTERS} characters; shorten it")
    return text.rstrip("\n")


def _prompt(confirm: bool) -> str:
    if not sys.stdin.isatty():
        raise InputError(
            "no password; set UNDERPRINT_PASSWORD, or use --password-file or --no-password"
        )
    try:
        password = getpass.getpass("Password: ")
        if password and confirm and getpass.getpass("Password again: ") != password:
            raise InputError("the two passwords differ; try again")
    except EOFError:
        password = ""
    if not password:
        raise InputError("the password is empty; type one, or go without with --no-password")
    return password
