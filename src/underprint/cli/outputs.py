"""Choosing and writing output files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from underprint.errors import InputError
from underprint.files import check_writable, write_whole

if TYPE_CHECKING:
    from underprint.pictures import Picture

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
