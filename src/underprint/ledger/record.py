"""What a ledger knows of one stamp."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underprint.ledger.database import reading

if TYPE_CHECKING:
    from underprint.pictures import Picture

ID_BYTES = 8


@dataclass(frozen=True)
class Record:
    """One picture, as one recipient got it."""

    id: bytes
    """The stamp's message."""
    label: str
    file: str | None
    """The source's path or name, if it had one."""
    page: int | None
    """In a PDF, the first page that shows the picture, from 1."""
    time: datetime
    """When it was first stamped, in UTC."""
    source_sha256: str
    """Of the source file, or of the samples if there was none."""
    width: int
    height: int
    """Of the stamped picture, upright, in pixels."""
    medium: str
    print_size: float | None
    """The short side in cm that a stamp for print was made for."""
    method: str
    has_key: bool
    settings: str
    """A digest of the options and key, which tells whether a rerun asks for the same copy."""
    output: str | None = None
    output_sha256: str | None = None
    """Of the latest file that was made of it. `output` is where that was written, if known."""
    ledger: Path = field(default=Path(), repr=False, compare=False)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def report(self) -> dict[str, Any]:
        """For JSON and CSV."""
        plain = {name: getattr(self, name) for name in REPORTED}
        return plain | {"id": self.id.hex(), "time": self.time.isoformat()}

    def reference(self) -> Picture:
        """The unstamped original in sRGB, as it shows on white. Its short side is 512 at most."""
        from underprint.pictures import load

        query = "SELECT reference FROM records JOIN pictures ON picture = pictures.number"
        return load(self._value(f"{query} WHERE id = ?") or b"")

    def manifest(self) -> bytes | None:
        """The Content Credentials of its latest signed file, as a .c2pa file holds them."""
        return self._value(
            "SELECT manifest FROM records JOIN outputs ON record = records.number "
            "WHERE id = ? AND manifest NOT NULL ORDER BY outputs.number DESC"
        )

    def _value(self, query: str) -> bytes | None:
        with reading(self.ledger) as database:
            row = database.execute(query, [self.id]).fetchone()
        return row and row[0]


REPORTED = tuple(each.name for each in fields(Record) if each.name not in ("settings", "ledger"))
