"""Choosing and writing output files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underprint.errors import InputError
from underprint.files import check_writable
from underprint.stamping import DEFAULT_METHOD

if TYPE_CHECKING:
    from underprint.pictures import Picture


def means_folder(out: str) -> bool:
    """Whether `-o` names a folder: one that exists, or any name that ends in a slash."""
    if not out:  # most likely a script's unset variable, which must not mean the current folder
        raise InputError("-o is empty; name a file or a folder")
    return out.endswith(("/", os.sep)) or Path(out).is_dir()


def make_folder(out: str) -> Path:
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{out} is a file, and here -o must be a folder; choose another name")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from error
    return folder


def is_same_file(first: str | Path, second: str | Path) -> bool:
    """Under any name, and through any link."""
    try:
        return Path(first).samefile(second)
    except OSError:
        return False


def is_inside(path: str | Path, folder: str | Path) -> bool:
    """At any depth, under any name of the folder."""
    return any(is_same_file(parent, folder) for parent in Path(os.path.realpath(path)).parents)


def spare(output: str | Path, *inputs: str | Path | None) -> None:
    """Refuse to write over a secret, mask or key that the job reads, even with --force."""
    for path in filter(None, inputs):
        if is_same_file(output, path):
            raise InputError(f"the output {output} is the input {path}; choose another name")


def check_picture_output(path: Path, *, force: bool, original: Path | None = None) -> str:
    """Refuse a taken name or an unknown suffix before the work is done. Returns the format."""
    from underprint.pictures import format_of

    check_output(path, force=force, original=original)
    return format_of(path)


def stamped_suffix(path: Path) -> str:
    from underprint.pictures import usual_suffix
    from underprint.stamping.pdf import as_pdf

    return ".pdf" if as_pdf(path) else usual_suffix(path)


def stamp_summary(report: Mapping[str, Any]) -> str:
    """What is said of a stamped picture or PDF."""
    if "summary" in report:
        return f"{report['summary']} stamped"
    size = report["print_size"]
    parts = [] if report["method"] == DEFAULT_METHOD else [report["method"]]
    parts.append("for screen" if size is None else f"for print at {size:g} cm or more")
    if report["area"] < 1:
        parts.append(f"on {report['area']:.0%} of the picture")
    look = f"{report['look']} ({report['visibility']:.2f})"
    return ", ".join([*parts, look, f"{report['psnr']:.1f} dB"])


def stamped_format(path: Path, output: Path, quality: int | None) -> str:
    """The format in which a stamped picture or PDF goes to this output."""
    from underprint.pictures import check_quality, format_of
    from underprint.stamping.pdf import as_pdf

    if not as_pdf(path):
        check_quality(format := format_of(output), quality)
        return format
    if output.suffix.lower() != ".pdf":
        raise InputError(f"a stamped PDF is a PDF; end the name {output} with .pdf")
    return "pdf"


def check_output(path: Path, *, force: bool, original: Path | None) -> None:
    if original is not None and not force and is_same_file(path, original):
        raise InputError(
            f"the output {path} is the original; choose another name, or lose it with --force"
        )
    check_writable(path, force=force)


def save_picture(
    picture: Picture, path: Path, *, force: bool, private: bool = False
) -> tuple[str, ...]:
    """Save under the command's rules. Returns the picture's notes, with any on the format."""
    return picture.save(path, overwrite=force, private=private).notes
