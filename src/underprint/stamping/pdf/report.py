"""A stamped PDF, and what became of each of its pictures."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from underprint.errors import InputError
from underprint.files import write_whole

MOST_NAMED = 8  # pictures in a note, and pages for each


@dataclass(frozen=True)
class PdfPicture:
    """One picture, however often it is drawn."""

    pages: tuple[int, ...]
    """From 1. Empty for one that the file holds and no page draws."""
    width: int
    height: int
    reason: str | None = None
    """Why it was skipped."""
    print_size: float | None = None
    """The short side in cm that a print stamp was made for."""
    psnr: float | None = None
    """Of the saved picture against the original, in dB."""
    notes: tuple[str, ...] = ()
    visibility: float | None = None
    """This, `look` and `area` are those of its stamp's report."""
    look: str | None = None
    area: float | None = None
    number: int = 0
    """Its place among all of the PDF's pictures, from 0."""

    def __str__(self) -> str:
        return f"{self.width}×{self.height} on {named_pages(self.pages)}"


@dataclass(frozen=True)
class StampedPdf:
    data: bytes = field(repr=False)
    stamped: tuple[PdfPicture, ...]
    skipped: tuple[PdfPicture, ...]
    removed: tuple[str, ...] = ()
    """The kinds of thing that went from the document, such as its previews."""
    only_copy: Path | None = field(default=None, repr=False)
    """The original, if it has something that this file lacks and that cannot be made again."""

    @property
    def summary(self) -> str:
        total = len(self.stamped) + len(self.skipped)
        return f"{len(self.stamped)} of {total} picture{'s' * (total > 1)}"

    @property
    def report(self) -> dict[str, Any]:
        """`stamped`, `skipped` and `summary`, for JSON."""
        stamped, skipped = ([*map(asdict, each)] for each in (self.stamped, self.skipped))
        return {"stamped": stamped, "skipped": skipped, "summary": self.summary}

    @property
    def notes(self) -> tuple[str, ...]:
        """What its user should be told: which pictures were skipped and why, and what changed."""
        removed = [f"removed: {', '.join(self.removed)}"] if self.removed else []
        return (*notes_on((*self.skipped, *self.stamped)), *removed)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        """Write the file whole or not at all."""
        with suppress(OSError):
            if self.only_copy and self.only_copy.samefile(path):
                raise InputError(
                    f"{path} is the original, and would lose {', '.join(self.removed)}; "
                    "choose another name"
                )
        write_whole(path, self.data, force=overwrite)


def notes_on(pictures: Iterable[PdfPicture]) -> list[str]:
    """A line for each thing to say, which names the pictures that it is true of."""
    about: dict[tuple[str, str], list[PdfPicture]] = defaultdict(list)
    for picture in pictures:
        for note in [picture.reason] if picture.reason else picture.notes:
            about["not stamped" if picture.reason else "stamped", note].append(picture)
    return [f"{fate} ({_some(group, '; ')}): {note}" for (fate, note), group in about.items()]


def named_pages(pages: Sequence[int]) -> str:
    return f"page{'s' * (len(pages) > 1)} {_some(pages)}" if pages else "no page"


def _some(things: Sequence[object], separator: str = ", ") -> str:
    more = [f"and {len(things) - MOST_NAMED} more"] if len(things) > MOST_NAMED else []
    return separator.join([*map(str, things[:MOST_NAMED]), *more])
