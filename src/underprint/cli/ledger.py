"""ledger."""

from __future__ import annotations

import csv
import re
import sys
from pathlib import Path

import click

import underprint as up
from underprint.cli.options import PATH
from underprint.cli.terminal import printable, say, say_json

# Where a spreadsheet would see a formula start. Some split a line at semicolons, quoted or not.
_FORMULA = re.compile(r"""(^|(?<=;))(?=[\s"]*[-=+@－＝＋＠])""")


@click.command(short_help="List who got which picture, from a ledger.")
@click.argument("file", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, one a record.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
def ledger(file: Path, as_json: bool, as_csv: bool) -> None:
    """List the records that `stamp --ledger` left in FILE, the oldest first."""
    if as_json and as_csv:
        raise click.UsageError("give at most one of --json and --csv")

    from underprint.ledger.record import REPORTED

    records = up.Ledger(file)
    records.check()
    table = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL, lineterminator="\n")
    if as_csv:
        table.writerow(REPORTED)
    for record in records:
        if as_csv:
            table.writerow(map(_cell, record.report.values()))
        elif as_json:
            say_json(record.report)
        else:
            say(described(record))


def described(record: up.Record) -> str:
    """The id comes first, so that no label can pass for another line's start."""
    page = f"page {record.page}" if record.page else None
    facts = filter(None, [record.file, page, f"{record.time:%Y-%m-%d %H:%M} UTC"])
    return f"{record.id.hex()}: {record.label} ({', '.join(facts)})"


def _cell(value: object) -> object:
    return _FORMULA.sub("'", printable(value)) if isinstance(value, str) else value
