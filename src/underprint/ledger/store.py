"""Adding records to a ledger, and looking them up."""

import hashlib
import hmac
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from underprint.errors import InputError
from underprint.ledger.database import UNWRITABLE, reading, writing
from underprint.ledger.labels import check_label, folded, folder_names
from underprint.ledger.record import Record

_AT_A_TIME = 1000  # records in a listing: a slow reader of it must not hold writers up
_NAMES = [each.name for each in fields(Record)]
_STORED = _NAMES[: _NAMES.index("output")]
_SELECT = f"""
SELECT {", ".join(_STORED)}, path, sha256, records.number FROM records LEFT JOIN outputs
ON outputs.number = (SELECT max(number) FROM outputs WHERE record = records.number)
"""


class Entry(NamedTuple):
    """A record on its way into a ledger."""

    record: Record
    reference: bytes


def file_name(path: str | os.PathLike[str]) -> str:
    """A path as a record holds it: absolute, and with any bytes that are not text spelled out."""
    return os.fsencode(os.path.abspath(path)).decode(errors="backslashreplace")  # noqa: PTH100


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(
                f"the ledger is of type {type(path).__name__}; give its path", about="ledger"
            )
        self.path = Path(path).absolute()

    def check(self) -> None:
        """Refuse a file that is missing, is no ledger or is too new. Changes nothing."""
        with reading(self.path):
            pass

    def create(self) -> None:
        """Make the ledger if there is none, and refuse one that cannot take records."""
        with writing(self.path):
            folder = self.path.resolve().parent
        if not os.access(self.path, os.W_OK) or not os.access(folder, os.W_OK):
            raise InputError(f"the ledger {self.path} {UNWRITABLE}", about="ledger")

    def get(self, id: bytes) -> Record | None:
        return next(iter(self._select("id = ?", id).values()), None)

    def of_output(self, sha256: str) -> list[Record]:
        """Those of the stamps in the file that has this digest."""
        condition = "records.number IN (SELECT record FROM outputs WHERE sha256 = ?)"
        return list(self._select(condition, sha256).values())

    def __iter__(self) -> Iterator[Record]:
        """Every record, the oldest first."""
        last = 0
        while page := self._select(
            f"records.number > ? ORDER BY records.number LIMIT {_AT_A_TIME}", last
        ):
            yield from page.values()
            last = max(page)

    def seed(self, label: str, file: str | None) -> bytes:
        """What the ids of one recipient's copies of one file are drawn from.

        It comes from the ledger's random secret, so that nobody can guess an id, and yet a rerun
        or a second writer gives the same copy the same one.
        """
        with reading(self.path) as database:
            (secret,) = database.execute("SELECT secret FROM ledger").fetchone()
        return hmac.digest(secret, json.dumps([label, file]).encode(), "sha256")

    def folder(self, label: str) -> str:
        """A name for this recipient's folder, which no other label gets, even in another case."""
        check_label(label)
        with writing(self.path) as database:
            for name in folder_names(label):
                key = folded(name)
                database.execute("INSERT OR IGNORE INTO folders VALUES (?, ?)", [key, label])
                owner = database.execute("SELECT label FROM folders WHERE name = ?", [key])
                if owner.fetchone()[0] == label:
                    break
        return name

    def add(
        self,
        entries: Sequence[Entry],
        data: bytes | None = None,
        *,
        output: str | None = None,
        manifest: bytes | None = None,
    ) -> None:
        """The stamps of one copy, all or none, and the file of it whose bytes are `data`.

        A stamp that is on record already only gains the file. Earlier files stay on record,
        since any of them may have been sent.
        """
        sha256 = data and hashlib.sha256(data).hexdigest()
        with writing(self.path) as database:
            for entry in entries:
                row = [_insert(database, *entry), sha256, output]
                if sha256:
                    same = "record = ? AND sha256 = ? AND path IS ?"
                    database.execute(f"DELETE FROM outputs WHERE {same}", row)
                    database.execute(
                        "INSERT INTO outputs VALUES (NULL, ?, ?, ?, ?)", [*row, manifest]
                    )

    def _select(self, condition: str, value: object) -> dict[int, Record]:
        with reading(self.path) as database:
            rows = database.execute(f"{_SELECT} WHERE {condition}", [value]).fetchall()
        return {row[-1]: self._record(row[:-1]) for row in rows}

    def _record(self, row: Sequence[Any]) -> Record:
        values: dict[str, Any] = dict(zip(_NAMES, (*row, self.path), strict=True))
        values["time"] = datetime.fromisoformat(values["time"])
        values["has_key"] = bool(values["has_key"])
        return Record(**values)


def _insert(database: sqlite3.Connection, record: Record, reference: bytes) -> int:
    query = "SELECT number, label, source_sha256 FROM records WHERE id = ?"
    if known := database.execute(query, [record.id]).fetchone():
        if known[1:] != (record.label, record.source_sha256):
            raise InputError("by a rare chance, this copy's id is taken; rename the file")
        return int(known[0])
    digest = hashlib.sha256(reference).digest()
    database.execute("INSERT OR IGNORE INTO pictures VALUES (NULL, ?, ?)", [digest, reference])
    values = {name: getattr(record, name) for name in _STORED} | {"time": record.time.isoformat()}
    added = database.execute(
        f"INSERT INTO records ({', '.join(values)}, picture) "
        f"SELECT {'?, ' * len(values)} number FROM pictures WHERE digest = ?",
        [*values.values(), digest],
    )
    return added.lastrowid or 0
