"""The protocols by name, and the files that hold their results."""

import csv
import io
import json
import math
import os
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from underprint.errors import InputError
from underprint.evaluation.results import Results, Row
from underprint.evaluation.study import Study
from underprint.files import check_writable, write_whole

# Each is a module here, with `run(study) -> Results`.
PROTOCOLS = {
    "quality": "how well each method keeps the cover and returns the secret",
    "stylized": "whether the secret survives when the carrier is repainted",
    "robustness": "bit and string accuracy of stamps after each edit",
    "print": "bit and string accuracy of print stamps, from simulated prints",
    "finding": "how often and how exactly a picture is found in a simulated scene",
    "embedding": "the coded method's payload, as a share of the bound's",
    "steganalysis": "how often detectors catch each method, and what a leaked cover shows",
    "ablation": "train each variant of a recipe, and score it",
}


def evaluate(
    protocol: str, study: Study, out: Path, *, force: bool = False, svg: bool = False
) -> Results:
    """Run a protocol, and write `<protocol>.json`, `.csv` and `.html` in the folder `out`.

    With `svg`, each plot is also written as `<protocol>-<title>.svg`.
    """
    if protocol not in PROTOCOLS:
        raise InputError(f"no protocol is called {protocol!r}; use {', '.join(PROTOCOLS)}")
    require("matplotlib", "jinja2")
    paths = {suffix: out / f"{protocol}.{suffix}" for suffix in ("json", "csv", "html")}
    _check_folder(out)
    for path in paths.values() if out.is_dir() else ():
        check_writable(path, force=force)
    results: Results = import_module(f"underprint.evaluation.{protocol}").run(study)
    about = {"protocol": protocol, "data": study.data.resolve().name, "seed": study.seed}
    out.mkdir(parents=True, exist_ok=True)
    write_whole(paths["json"], _as_json(about, results), force=force)
    write_whole(paths["csv"], _as_csv(results.rows), force=force)

    from underprint.evaluation.plots import draw
    from underprint.evaluation.report import as_html

    write_whole(paths["html"], as_html(about, PROTOCOLS[protocol], results), force=force)
    for plot in results.plots if svg else ():
        title = "-".join(re.findall(r"\w+", plot.title.lower()))
        write_whole(out / f"{protocol}-{title}.svg", draw(plot), force=force)
    return results


def require(*packages: str) -> None:
    """Refuse before the work, not after it, if a part of the train extra is missing."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise InputError(f"this needs {missing[0]}; in a clone, run: pip install '.[train]'")


def _check_folder(out: Path) -> None:
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and --out must be a folder; choose another name")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"the folder {nearest} is not writable; choose another")


def _as_json(about: Row, results: Results) -> bytes:
    document = {
        **about,
        "notes": list(results.notes),
        "summary": [_for_json(row) for row in results.summary],
        "rows": [_for_json(row) for row in results.rows],
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def _for_json(row: Row) -> Row:
    """JSON has no infinity, so the PSNR of an exact copy is null."""
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in row.items()
    }


def _as_csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _as_cell(value: Any) -> Any:
    # A spreadsheet would run a file name such as "=1+1.png" as a formula.
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{value}" if is_formula else value
