"""What a protocol gives back: figures, and the plots and pictures that go in its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from underprint.arrays import Pixels

Row = dict[str, Any]
Panel = tuple[str, "Pixels"]  # a caption, and H×W or H×W×3


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[tuple[Any, float]]]
    """Each named series' (x, y) points. For bars, x is a name."""
    kind: Literal["line", "curve", "scatter", "bar"] = "line"
    """A line marks its points, and a curve does not."""
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: Mapping[str, Sequence[Panel]]
    """Each row of pictures, under its heading."""


@dataclass(frozen=True)
class Results:
    rows: list[Row]
    """One for each trial."""
    summary: list[Row]
    """One for each method or condition."""
    plots: Sequence[Plot] = ()
    sheets: Sequence[Sheet] = ()
    notes: Sequence[str] = ()
    """Sentences that say exactly what was measured."""
