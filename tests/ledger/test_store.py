"""The ledger's file: who may change it, what it refuses, and what a kill leaves of it."""

import os
import pickle
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from operator import mul
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import underprint as up
from underprint.ledger import store
from underprint.ledger.labels import folded, folder_names
from underprint.ledger.store import Entry

KILLED_WRITER = """
import os, pathlib, signal, sys
from underprint.ledger.database import writing

with writing(pathlib.Path(sys.argv[1])) as database:
    database.execute("PRAGMA cache_size = 1")  # so that half of the work reaches the file
    database.execute("UPDATE records SET label = 'half done'")
    database.execute("INSERT INTO pictures VALUES (NULL, 'x', zeroblob(999999))")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def entry(number, label="Ana"):
    time = datetime(2027, 1, 4, tzinfo=UTC)
    facts = "a.png", None, time, "0" * 64, 600, 400, "screen", None, "modem", False, ""
    return Entry(up.Record(number.to_bytes(8), label, *facts), b"a reference")


def query(ledger, sql):
    with closing(sqlite3.connect(ledger.path)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture
def ledger(tmp_path):
    ledger = up.Ledger(tmp_path / "sales #1?.db")
    ledger.add([entry(0)])
    return ledger


def test_it_is_one_file_that_only_its_owner_can_read(ledger):
    assert list(ledger.path.parent.iterdir()) == [ledger.path]
    assert ledger.path.stat().st_mode & 0o777 == 0o600
    assert pickle.loads(pickle.dumps(ledger)).find(bytes(8)) == entry(0).record


def test_writers_that_start_at_once_lose_nothing_and_share_one_reference(tmp_path, monkeypatch):
    def write(start):
        for number in range(start, 48, 8):
            up.Ledger(tmp_path / "new.db").add([entry(number), entry(99)])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    monkeypatch.setattr(store, "_AT_A_TIME", 10)
    ledger = up.Ledger(tmp_path / "new.db")
    assert sorted(int.from_bytes(record.id) for record in ledger) == [*range(48), 99]
    assert query(ledger, "SELECT count(*) FROM pictures, ledger") == [(1,)]


def test_a_reader_sees_nothing_of_a_killed_writer_s_work(ledger):
    before = ledger.path.read_bytes()
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, ledger.path])
    assert killed.returncode == -signal.SIGKILL and ledger.path.read_bytes() != before
    assert ledger.find(bytes(8)).label == "Ana"
    assert ledger.path.read_bytes() == before


def test_an_id_never_passes_to_another_recipient(ledger):
    with pytest.raises(up.InputError, match="id is taken"):
        ledger.add([entry(1, "Bo"), entry(0, "Bo")])
    assert [record.label for record in ledger] == ["Ana"]


def test_ids_cannot_be_worked_out_from_another_ledger(ledger, tmp_path):
    (other := up.Ledger(tmp_path / "other.db")).create()
    seeds = [each.seed(to, file) for each in (ledger, other) for to in "ab" for file in (None, "a")]
    assert len(set(seeds)) == 8 and ledger.seed("a", None) == seeds[0]


def test_a_look_up_scans_no_table(ledger):
    plan = query(ledger, f"EXPLAIN QUERY PLAN {store._SELECT} WHERE id = x'00'")
    assert plan and not [step for step in plan if "SCAN" in step[-1]]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda ledger: ledger.path.write_bytes(b"Dear Ana, " * 99), "is not a ledger"),
        (lambda ledger: ledger.path.write_bytes(b"\n"), "is not a ledger"),
        (lambda ledger: query(ledger, "PRAGMA application_id = 0"), "is not a ledger"),
        (lambda ledger: query(ledger, "PRAGMA user_version = 2"), "from a newer Underprint"),
        (lambda ledger: os.truncate(ledger.path, 5000), "is damaged"),
    ],
)
def test_what_is_no_usable_ledger_is_refused_and_left_alone(ledger, spoil, words):
    spoil(ledger)
    before = ledger.path.read_bytes()
    for use in (ledger.create, lambda: ledger.find(bytes(8)), lambda: ledger.add([entry(1)])):
        with pytest.raises(up.InputError, match=words):
            use()
    assert ledger.path.read_bytes() == before


def test_looking_creates_nothing(tmp_path):
    with pytest.raises(up.InputError, match="does not exist"):
        up.Ledger(tmp_path / "none.db").find(bytes(8))
    with pytest.raises(up.InputError, match="is not a file"):
        up.Ledger(tmp_path).create()
    assert list(tmp_path.iterdir()) == []


def test_labels_that_would_share_a_folder_never_do(ledger):
    taken = next(folder_names("a/b"))
    labels = ["Ana", "ana", "ANA", taken, "a/b", "a_b", "a\\b", "\u00e9", "e\u0301", "Ana."]
    names = [ledger.folder(label) for label in labels]
    assert len(set(map(folded, names))) == len(labels)
    assert (names[0], names[5]) == ("Ana", "a_b")
    assert [up.Ledger(ledger.path).folder(label) for label in labels[::-1]] == names[::-1]


@given(
    st.builds(mul, st.text("./\\ -\n\x1ba\u202e\U0001f600", min_size=1), st.sampled_from([1, 99]))
)
def test_any_label_s_folder_is_one_plain_name(label):
    name = next(folder_names(label))
    assert Path(name).name == name and name[0] not in ".-" and len(name.encode()) <= 255


def test_a_label_stays_text_in_every_listing(ledger, command):
    label = '=1+1;@x\n\x1b[2J"'
    ledger.add([entry(1, label)._replace(record=replace(entry(1, label).record, file="-a"))])
    header, _, row = command("ledger", ledger.path, "--csv").out.splitlines()
    assert header.startswith('"id","label","file"')
    assert row.startswith('"0000000000000001","\'=1+1;\'@x\\n\\x1b[2J""","\'-a"')
    assert command("ledger", ledger.path).out.splitlines()[1] == (
        '0000000000000001: =1+1;@x\\n\\x1b[2J" (-a, 2027-01-04 00:00 UTC)'
    )
    assert r'"label": "=1+1;@x\n\u001b[2J\""' in command("ledger", ledger.path, "--json").out
