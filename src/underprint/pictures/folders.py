"""Listing a folder of pictures to train or measure on."""

from pathlib import Path

from underprint.errors import InputError


def files_under(folder: Path) -> list[Path]:
    """Every file in the folder and below it, hidden ones aside, in a fixed order."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name a folder of pictures")
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    )
