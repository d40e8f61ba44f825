"""Drawing a plot."""

import io
import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from underprint.evaluation.results import Plot

# Okabe and Ito's colours, which the colour-blind can tell apart, then Paul Tol's.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#777777")
_MARKERS = "osD^vPX"
_DASHES = ("-", "--", ":")
_INK, _RULE = "#33383f", "#e2e4e8"
_SIZE = (4.8, 3.1)  # inches


def draw(plot: Plot, format: str = "svg") -> bytes:
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.subplots()
    handles = _bars(axes, plot) if plot.kind == "bar" else _points(axes, plot)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_RULE)
    axes.tick_params(length=0, labelsize=9, labelcolor=_INK)
    axes.set_axisbelow(True)
    if len(handles) > 1:
        names = [_literal(name) for name in plot.series]
        columns = max(1, 62 // (max(map(len, names)) + 6))  # by the characters that fit across
        figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(names) / columns))
        figure.legend(
            handles, names, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5
        )
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=130, metadata={"Date": None})
    return file.getvalue()


def _points(axes: Any, plot: Plot) -> list[Any]:
    handles = []
    for index, points in enumerate(plot.series.values()):
        turn, colour = divmod(index, len(_COLOURS))
        handles += axes.plot(
            *np.reshape(points, (-1, 2)).T,
            color=_COLOURS[colour],
            marker="" if plot.kind == "curve" else _MARKERS[index % len(_MARKERS)],
            markersize=4.5,
            markeredgewidth=0,
            linestyle="" if plot.kind == "scatter" else _DASHES[turn % len(_DASHES)],
            linewidth=1.4,
            alpha=0.8,
            clip_on=False,
        )
    axes.set_xlabel(_literal(plot.x_label, 56), color=_INK)
    axes.set_ylabel(_literal(plot.y_label, 56), color=_INK)
    axes.set_ylim(plot.y_range)
    measured = sorted({x for points in plot.series.values() for x, _ in points})
    if plot.kind == "line" and len(measured) > 1 and min(np.diff(measured)) > np.ptp(measured) / 13:
        axes.set_xticks(measured, [f"{x:g}" for x in measured])
    axes.grid(color=_RULE)
    return handles


def _bars(axes: Any, plot: Plot) -> list[Any]:
    """On their sides, so that long names can be read."""
    names = list(dict.fromkeys(name for points in plot.series.values() for name, _ in points))
    count = len(plot.series)
    axes.figure.set_figheight(max(2.0, 0.7 + len(names) * (0.12 + 0.11 * count)))
    handles = [
        axes.barh(
            [names.index(name) + 0.8 * (index + 0.5) / count - 0.4 for name, _ in points],
            [value for _, value in points],
            0.8 / count,
            color=_COLOURS[index % len(_COLOURS)],
        )
        for index, points in enumerate(plot.series.values())
    ]
    axes.set_yticks(range(len(names)), [_literal(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel(_literal(plot.y_label, 56), color=_INK)
    axes.set_xlim(plot.y_range)
    axes.grid(axis="x", color=_RULE)
    return handles


def _literal(text: str, most: int = 28) -> str:
    """Matplotlib reads text between dollars as a formula, and SVG holds no control codes."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return (text if len(text) <= most else f"…{text[1 - most :]}").replace("$", r"\$")
