"""The plots and picture sheet of the hiding protocols."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.evaluation.results import Panel, Plot, Row, Sheet

GAINS = (1, 5, 10)


@dataclass(frozen=True)
class Example:
    """One trial, with its pictures."""

    row: Row
    cover: Pixels
    carrier: Pixels
    secret: Pixels
    revealed: Pixels


def example_sheet(examples: Iterable[Example], *, painted: bool) -> Sheet:
    rows: dict[str, list[Panel]] = {}
    for example in examples:
        row = example.row
        rows[f"{row['method']}: {row['secret']} in {row['cover']}"] = [
            ("Painted cover" if painted else "Cover", example.cover),
            (f"Carrier, {_decibels(row['cover_psnr'])}", example.carrier),
            *((f"Residual ×{g}", residual(example.cover, example.carrier, g)) for g in GAINS),
            ("Secret", example.secret),
            (f"Revealed, {_decibels(row['secret_psnr'])}", example.revealed),
            (f"Its error ×{GAINS[-1]}", residual(example.secret, example.revealed, GAINS[-1])),
        ]
    return Sheet("The first pair", rows)


def residual(a: Pixels, b: Pixels, gain: int) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(cv2.absdiff(a, b), alpha=gain), np.uint8)


def histograms(example: Example) -> Plot:
    series = {
        name: list(enumerate(100 * np.bincount(pixels.ravel(), minlength=256) / pixels.size))
        for name in ("cover", "carrier", "secret", "revealed")
        for pixels in [getattr(example, name)]
    }
    return Plot(f"Histograms of {example.row['method']}", "Level", "Samples, %", series, "curve")


def psnr_plots(rows: list[Row], summary: list[Row]) -> list[Plot]:
    """Exact copies have no place on these axes."""
    points: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        point = row.get("cover_psnr", math.inf), row.get("secret_psnr", math.inf)
        if max(point) < math.inf:
            points.setdefault(row["method"], []).append(point)
    means = {
        role: [(row["method"], row[f"{role}_psnr"]) for row in summary if row["method"] in points]
        for role in ("cover", "secret")
    }
    plots = [Plot("Each pair", "Cover PSNR, dB", "Secret PSNR, dB", points, "scatter")]
    if len(points) > 1:
        plots.append(Plot("Mean PSNR", "Method", "PSNR, dB", means, "bar"))
    return plots if points else []


def _decibels(value: float) -> str:
    return "exact" if value == math.inf else f"{value:.1f} dB"
