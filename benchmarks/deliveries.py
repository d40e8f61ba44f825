"""The ledger's figures: further recipients' time, look-ups, and recipients who collude.

    python benchmarks/deliveries.py --time LARGE.jpg... --look-up 1000000 --average PHOTOS...

Times are CPU seconds, after the models have loaded.
"""

import argparse
import itertools
import os
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

import underprint as up
from underprint.channels import edits

SAMPLE = Path(up.__file__).parent / "api" / "astronaut.jpg"
LABELS = ("Ana", "Bo", "Cy")


def time_recipients(ledger, photos, folder):
    for photo in photos:
        seconds = []
        for label in LABELS:
            start = time.process_time()
            ledger.stamp(photo, label).save(folder / f"{label}{photo.suffix}")
            seconds.append(time.process_time() - start)
        first, further = seconds[0], max(seconds[1:])
        print(f"{photo.name}: first {first:.1f} s, further {further:.1f} s, {further / first:.0%}")


def time_look_ups(ledger, count):
    """The records are copies of a real one, each with an id, a label and an output of its own."""
    with closing(sqlite3.connect(ledger.path)) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        columns = [row[1] for row in database.execute("PRAGMA table_info(records)")]
        shared = ", ".join(columns[3:])
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            f"INSERT INTO records SELECT NULL, randomblob(8), 'order ' || i, {shared} "
            "FROM n, records WHERE number = 1",
            [count],
        )
        database.execute(
            "INSERT INTO outputs SELECT NULL, number, hex(randomblob(32)), file, NULL FROM records"
        )
        ids = [id for (id,) in database.execute("SELECT id FROM records WHERE number % 1000 = 1")]
    times, megabytes = [], ledger.path.stat().st_size / 1e6
    for id, is_there in [*((id, True) for id in ids), *((os.urandom(8), False) for _ in ids)]:
        start = time.process_time()
        record = up.Ledger(ledger.path).find(id)
        times.append(1000 * (time.process_time() - start))
        assert (record is not None) == is_there
    print(
        f"{len(times)} look-ups among {count:,} records, {megabytes:.0f} MB: "
        f"median {statistics.median(times):.2f} ms, slowest {max(times):.2f} ms"
    )


def average_copies(ledger, photos):
    """Each pair of three recipients, so that there is always a third who could be named."""
    outcomes = Counter()
    for photo in photos:
        copies = {label: ledger.stamp(photo, label).pixels for label in LABELS}
        for index, pair in enumerate(itertools.combinations(LABELS, 2)):
            mean = np.rint(np.mean([copies[label] for label in pair], axis=0)).astype(np.uint8)
            readings = up.read_all(edits.jpeg(mean, 75) if index else mean)
            named = {getattr(ledger.find(reading), "label", None) for reading in readings}
            outcome = ["nobody", "one", "both"][len(named)] if named <= {*pair} else "a third"
            outcomes["after JPEG 75" if index else "as it is", outcome] += 1
    for (edit, outcome), count in sorted(outcomes.items()):
        print(f"averaged, {edit}: {outcome} named in {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--time", type=Path, nargs="+", default=[], metavar="PHOTO")
    parser.add_argument("--average", type=Path, nargs="+", default=[], metavar="PHOTO")
    parser.add_argument("--look-up", type=int, metavar="RECORDS")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ledger = up.Ledger(Path(folder, "ledger.db"))
        ledger.stamp(SAMPLE, "first").encode("jpeg")
        time_recipients(ledger, options.time, Path(folder))
        average_copies(ledger, options.average)
        if options.look_up:
            time_look_ups(ledger, options.look_up)
