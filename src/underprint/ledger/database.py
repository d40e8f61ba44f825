"""The ledger's SQLite file: its schema, and opening it for one transaction."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from underprint.errors import InputError
from underprint.files import write_whole
from underprint.forks import delaying_forks

APPLICATION = int.from_bytes(b"UPLG")
VERSION = 1
PATIENCE = 60  # seconds for other writers to finish
UNWRITABLE = "cannot be written; check its permissions, and its folder's"

# The journal stays SQLite's default. A write-ahead log would make the ledger three files, and
# would work neither on a network share nor in a folder that its reader cannot write to.
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE ledger (secret BLOB NOT NULL);
CREATE TABLE pictures (
    number INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    reference BLOB NOT NULL
);
CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    label TEXT NOT NULL,
    file TEXT,
    page INTEGER,
    time TEXT NOT NULL,
    source_sha256 TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    medium TEXT NOT NULL,
    print_size REAL,
    method TEXT NOT NULL,
    has_key INTEGER NOT NULL,
    settings TEXT NOT NULL,
    picture INTEGER NOT NULL REFERENCES pictures
);
CREATE TABLE outputs (
    number INTEGER PRIMARY KEY,
    record INTEGER NOT NULL REFERENCES records,
    sha256 TEXT NOT NULL,
    path TEXT,
    manifest BLOB
);
CREATE INDEX outputs_by_record ON outputs (record);
CREATE INDEX outputs_by_sha256 ON outputs (sha256);
CREATE TABLE folders (name TEXT PRIMARY KEY, label TEXT NOT NULL)
"""


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of a ledger that exists."""
    with _connected(path) as database:
        # Not opened read-only, or it could not undo what a killed writer left half done.
        database.execute("PRAGMA query_only = ON")
        database.execute("BEGIN")
        _check(database, path)
        yield database


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """All or nothing, and on the disk when the block ends. Creates the ledger if need be."""
    if not os.path.lexists(path):
        try:
            write_whole(path, b"", force=False, private=True)
        except InputError as refusal:
            if not path.is_file():  # or else another writer came first
                raise InputError(refusal.cause, about="ledger") from refusal
    with _connected(path) as database:
        database.execute("PRAGMA synchronous = EXTRA")
        database.execute("BEGIN IMMEDIATE")
        if path.stat().st_size == 0:
            for statement in _SCHEMA.split(";"):
                database.execute(statement)
            database.execute("INSERT INTO ledger VALUES (?)", [os.urandom(32)])
        _check(database, path)
        yield database
        database.execute("COMMIT")


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection of its own for each use, so that threads and processes share none."""
    if not os.path.isfile(path):  # noqa: PTH113
        fault = "is not a file" if os.path.lexists(path) else "does not exist"
        raise InputError(f"the ledger {path} {fault}; check the path", about="ledger")
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with (
            delaying_forks(),
            closing(sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True)) as database,
        ):
            database.execute("PRAGMA trusted_schema = OFF")
            yield database
    except sqlite3.DatabaseError as error:
        raise _refusal(path, error) from error


def _check(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
        raise _not_a_ledger(path)
    if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        raise InputError(
            f"the ledger {path} is from a newer Underprint; upgrade to use it", about="ledger"
        )


def _not_a_ledger(path: Path) -> InputError:
    return InputError(f"{path} is not a ledger; check the path", about="ledger")


def _refusal(path: Path, error: sqlite3.DatabaseError) -> InputError:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return _not_a_ledger(path)
        case sqlite3.SQLITE_BUSY:
            fault = "is held by another program; close that, and try again"
        case sqlite3.SQLITE_READONLY:
            fault = UNWRITABLE
        case sqlite3.SQLITE_CANTOPEN:
            fault = "cannot be opened; check its permissions, and its folder's"
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            fault = f"cannot be used ({error}); check the disk"
        case _:
            fault = f"is damaged ({error}); restore it from a backup"
    return InputError(f"the ledger {path} {fault}", about="ledger")
