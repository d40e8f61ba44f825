"""The plots of the stamp protocols."""

from collections.abc import Mapping
from typing import NamedTuple

from underprint.evaluation.results import Plot, Row

MOST_BARS = 48  # conditions; beyond that the curves and the table say it better
_ACCURACIES = {"string_accuracy": (0, 100), "bit_accuracy": (45, 100)}


class Place(NamedTuple):
    """Where a condition lies on a curve."""

    title: str
    axis: str
    x: float
    series: str = ""


def accuracy_curves(summary: list[Row], places: Mapping[str, Place]) -> list[Plot]:
    """String and bit accuracy along each axis on which more than one condition was run."""
    plots = []
    for title, axis in dict.fromkeys(place[:2] for place in places.values()):
        for key, y_range in _ACCURACIES.items():
            series: dict[str, list[tuple[float, float]]] = {}
            for row in summary:
                place = places.get(row["condition"])
                if place and place.title == title and key in row:
                    name = f"{row['method']} {place.series}".strip()
                    series.setdefault(name, []).append((place.x, 100 * row[key]))
            if any(len(points) > 1 for points in series.values()):
                lines = {name: sorted(points) for name, points in series.items()}
                label = _label(key)
                plots.append(Plot(f"{label}: {title}", axis, f"{label}, %", lines, "line", y_range))
    return plots


def accuracy_bars(summary: list[Row], by: str) -> list[Plot]:
    """String and bit accuracy under each condition, for each value of the column `by`."""
    plots = []
    for key in _ACCURACIES:
        series: dict[str, list[tuple[str, float]]] = {}
        for row in summary:
            if key in row:
                series.setdefault(row[by], []).append((row["condition"], 100 * row[key]))
        if 0 < max(map(len, series.values()), default=0) <= MOST_BARS:
            plots.append(
                Plot(_label(key), "Condition", f"{_label(key)}, %", series, "bar", (0, 100))
            )
    return plots


def _label(key: str) -> str:
    return key.replace("_", " ").capitalize()
