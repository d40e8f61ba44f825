"""Choosing and writing output files."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from underprint.cli.terminal import CONTROL
from underprint.errors import InputError
from underprint.files import check_writable, write_whole

if TYPE_CHECKING:
    from underprint.pictures import Picture

_MAX_NAME_BYTES = 255
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.I)

force_option = click.option("--force", is_flag=True, help="Replace an existing output file.")


def means_folder(out: str) -> bool:
    """Whether `-o` names a folder: one that exists, or any name that ends in a slash."""
    return out.endswith(("/", os.sep)) or Path(out).is_dir()


def make_folder(out: str) -> Path:
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{out} is a file, and here -o must be a folder; choose another name")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def check_picture_output(path: Path, *, force: bool) -> str:
    """Refuse a taken name or an unknown suffix before the work is done. Returns the format."""
    from underprint.pictures import format_of

    check_writable(path, force=force)
    return format_of(path)


def save_picture(
    picture: Picture, path: Path, *, force: bool, private: bool = False
) -> tuple[str, ...]:
    """Save under the command's rules. Returns the picture's notes, with any on the format."""
    from underprint.pictures import format_of, losses

    format = format_of(path)
    write_whole(path, picture.encode(format), force=force, private=private)
    return (*picture.notes, *losses(picture, format))


def safe_name(stored: str | None, fallback: str) -> str:
    """A plain file name, on any system, from one that a stranger may have chosen."""
    name = re.split(r"[/\\]", stored or "")[-1]
    name = CONTROL.sub("_", name)
    if os.name == "nt":
        name = re.sub(r'[<>:"|?*]', "_", name).rstrip(". ")
    if not name.strip(". "):
        return fallback
    # A dotfile can configure a shell, and a leading dash reads as an option after `*` expands.
    if name.startswith((".", "-")) or (os.name == "nt" and _WINDOWS_DEVICE.match(name)):
        name = "_" + name
    if len(name.encode()) > _MAX_NAME_BYTES:
        suffix = Path(name).suffix[:16]
        name = name.encode()[: _MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore")
        name += suffix
    return name
