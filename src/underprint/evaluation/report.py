"""The report: one HTML file that holds its own tables, plots and pictures."""

import base64
import io
import math
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from underprint.arrays import Pixels
from underprint.evaluation.plots import draw
from underprint.evaluation.results import Results, Row

MOST_TRIALS = 2000  # in the page; the CSV has them all
LARGEST_PANEL = 512  # pixels

_WORDS = {
    **{name: name.upper() for name in ("psnr", "ssim", "apd", "rmse", "lpips", "flip", "cpu")},
    **{"auc": "AUC", "fidtv": "FID-tv", "colorhisto": "ColorHisto", "sd": "SD"},
    **{"ssimulacra2": "SSIMULACRA 2", "9in10": "(9 in 10)"},
    **{"1600px": "at 1600 px", "printed": "at 80 px/cm"},
}


def as_html(about: Row, purpose: str, results: Results) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        heading=_heading,
        cell=_cell,
        columns=_columns,
        plotted=lambda plot: _data_url("image/svg+xml", draw(plot)),
        pictured=_pictured,
    )
    page = environment.get_template("report.html").render(
        **about,
        purpose=purpose,
        results=results,
        tables=_tables(results.summary),
        most_trials=MOST_TRIALS,
        version=version("underprint"),
    )
    return page.encode(errors="backslashreplace")


def _tables(summary: list[Row]) -> dict[str, list[Row]]:
    """The summary, with the cover's and the secret's figures apart, or it would be too wide."""
    names = [key for key in _columns(summary) if isinstance(summary[0].get(key), str)]
    tables: dict[str, list[Row]] = {}
    for role in ("cover", "secret", ""):
        keys = [key for key in _columns(summary) if key not in names and _role(key) == role]
        if keys:
            tables[role] = [
                {key.replace(f"{role}_", "") if role else key: row.get(key) for key in names + keys}
                for row in summary
            ]
    return tables


def _role(key: str) -> str:
    return next((role for role in ("cover", "secret") if f"{role}_" in key), "")


def _columns(rows: list[Row]) -> list[str]:
    """In the order of the fullest row."""
    return list(dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row))


def _heading(key: str) -> str:
    text = " ".join(_WORDS.get(word, word) for word in key.split("_"))
    return text[:1].upper() + text[1:]


def _cell(value: Any, key: str) -> str:
    if not isinstance(value, float):
        return "–" if value is None else str(value)
    if math.isinf(value):
        return "∞"
    if key.endswith(("accuracy", "share")):
        return f"{value:.1%}"
    fine = {"ssim", "lpips", "flip", "colorhisto"} & set(key.split("_"))
    coarse = {"psnr", "apd", "rmse", "capacity", "minutes", "fidtv", "ssimulacra2"}
    coarse &= set(key.split("_"))
    return f"{value:.{4 if fine else 2 if coarse else 3}f}"


def _pictured(pixels: Pixels) -> str:
    """JPEG with full chroma, in which most of these methods' signal lies."""
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((LARGEST_PANEL, LARGEST_PANEL), Image.Resampling.LANCZOS)
    image.save(file, "JPEG", quality=90, subsampling=0)
    return _data_url("image/jpeg", file.getvalue())


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
