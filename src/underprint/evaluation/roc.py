"""How well a score separates carriers from innocent pictures, at any threshold."""

from collections.abc import Sequence

import numpy as np


def roc(innocent: Sequence[float], carriers: Sequence[float]) -> list[tuple[float, float]]:
    """The shares of each that are flagged, as the threshold falls: from (0, 0) to (1, 1)."""
    thresholds = [np.inf, *np.unique([*innocent, *carriers])[::-1]]
    flagged = (1 - np.searchsorted(np.sort(s), thresholds) / len(s) for s in (innocent, carriers))
    return list(zip(*(shares.tolist() for shares in flagged), strict=True))


def auc(innocent: Sequence[float], carriers: Sequence[float]) -> float:
    """The chance that a carrier outscores an innocent picture, ties counting half."""
    false, caught = np.array(roc(innocent, carriers)).T
    return float(np.trapezoid(caught, false))
