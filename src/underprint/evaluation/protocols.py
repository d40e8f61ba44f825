"""The protocols by name, and the files that hold their results."""

import csv
import io
import json
import math
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from underprint.errors import InputError
from underprint.files import check_writable, write_whole

# Each is a module here, with `run(study) -> Results`.
PROTOCOLS = {
    "quality": "PSNR, SSIM, APD and RMSE of cover and secret, on 512×512 pairs",
    "robustness": "exact reads of screen stamps after each edit",
    "print": "exact reads of print stamps from simulated prints and photos",
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Study:
    """What to measure, and on what."""

    data: Path
    methods: tuple[str, ...] = ()
    """None named means the protocol's default."""
    weights: Path | None = None
    seed: int = 0
    limit: int | None = None
    """The most pictures to use."""
    conditions: tuple[str, ...] = ()
    """The edits or prints that a stamp protocol tries; none named means all."""
    styles: Path | None = None
    """A folder of paintings, to hide under each in turn."""


@dataclass(frozen=True)
class Results:
    rows: list[Row]
    """One for each trial."""
    summary: list[Row]
    """One for each method or condition."""


def evaluate(protocol: str, study: Study, out: Path, *, force: bool = False) -> Results:
    """Run a protocol, and write `<protocol>.json` and `<protocol>.csv` in the folder `out`."""
    if protocol not in PROTOCOLS:
        raise InputError(f"no protocol is called {protocol!r}; use {', '.join(PROTOCOLS)}")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and --out must be a folder; choose another name")
    json_path, csv_path = out / f"{protocol}.json", out / f"{protocol}.csv"
    if out.is_dir():
        check_writable(json_path, force=force)
        check_writable(csv_path, force=force)
    results: Results = import_module(f"underprint.evaluation.{protocol}").run(study)
    document = {
        "protocol": protocol,
        "data": study.data.resolve().name,
        "seed": study.seed,
        "summary": [_for_json(row) for row in results.summary],
        "rows": [_for_json(row) for row in results.rows],
    }
    out.mkdir(parents=True, exist_ok=True)
    write_whole(json_path, json.dumps(document, indent=2).encode() + b"\n", force=force)
    write_whole(csv_path, _as_csv(results.rows), force=force)
    return results


def _for_json(row: Row) -> Row:
    """JSON has no infinity, so the PSNR of an exact copy is null."""
    return {key: None if value == math.inf else value for key, value in row.items()}


def _as_csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _as_cell(value: Any) -> Any:
    # A spreadsheet would run a file name such as "=1+1.png" as a formula.
    is_formula = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
    return f"'{value}" if is_formula else value
