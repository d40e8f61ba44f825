"""Time every job, and print the tables of docs/benchmarks.md. It needs the dev extra."""

import argparse
import compileall
import json
import platform
import re
import sys
import tempfile
import time
from fnmatch import fnmatchcase
from pathlib import Path

import psutil

from benchmarks.bench import INTERFACES, Bench
from benchmarks.inputs import Inputs
from benchmarks.jobs import PACKAGE, SIZES
from benchmarks.plan import Cell, cells
from benchmarks.tables import publish
from underprint.files import write_whole


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("photo", type=Path, help="a camera's photo, of 12 megapixels or more")
    add("--peers", type=Path, metavar="VENV", help="an environment that has the other tools")
    add(
        "--results",
        type=Path,
        default=Path("out/benchmarks.json"),
        metavar="FILE",
        help="added to after each cell",
    )
    add("--page", type=Path, metavar="FILE", help="write the tables into this Markdown page")
    add("--job", nargs="+", default=["*"], metavar="NAME", help="* matches anything")
    add("--size", nargs="+", default=SIZES, type=float, choices=SIZES, help="in megapixels")
    add("--interface", nargs="+", default=INTERFACES, choices=INTERFACES)
    add("--minutes", type=float, default=float("inf"), help="start no cell after this long")
    add("--resume", action="store_true", help="skip the cells that the results have")
    add("--everything", action="store_true", help="leave out nothing at 120 megapixels")
    add("--list", action="store_true", help="only name the cells")
    return parser.parse_args()


def wanted(cell: Cell, options: argparse.Namespace) -> bool:
    names = (cell.job.name, cell.job.rival or cell.job.name)
    return (
        any(fnmatchcase(name, pattern) for name in names for pattern in options.job)
        and cell.size in options.size
        and cell.interface in options.interface
        and bool(options.peers or not cell.job.rival)
    )


def machine() -> str:
    listing = Path("/proc/cpuinfo")
    model = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    cores = len(psutil.Process().cpu_affinity()) if sys.platform == "linux" else psutil.cpu_count()
    processor = model[1] if model else platform.processor()
    return (
        f"{cores} cores of an {processor}, {platform.system()}, Python {platform.python_version()}"
    )


def main() -> None:
    options, start = arguments(), time.monotonic()
    known = json.loads(options.results.read_bytes())["cells"] if options.results.exists() else {}
    results = {"machine": machine(), "cells": known}
    chosen = [cell for cell in cells(everything=options.everything) if wanted(cell, options)]
    if not chosen:
        sys.exit("no cell matches; --list names them all")
    if options.list:
        return print(*chosen, sep="\n")
    options.results.parent.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(PACKAGE, quiet=1)  # as pip does, unless the install is editable
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Inputs(options.photo, Path(folder)), options.peers)
        for number, cell in enumerate(chosen, 1):
            if (minutes := (time.monotonic() - start) / 60) > options.minutes:
                print("out of time; --resume goes on from here", file=sys.stderr)
                break
            if options.resume and str(cell) in known:
                continue
            figures = bench.measure(cell)
            known[str(cell)] = {
                k: v if isinstance(v, str) else round(v, 4) for k, v in figures.items()
            }
            write_whole(options.results, json.dumps(results, indent=1).encode(), force=True)
            print(
                f"{minutes:4.1f} min, {number}/{len(chosen)}: {cell}",
                known[str(cell)],
                file=sys.stderr,
            )
    publish(results, options.page)


if __name__ == "__main__":
    main()
