"""From the detectors' scores to one answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from underprint.detection.cells import CELL
from underprint.detection.classical import classical_scores
from underprint.detection.heatmap import draw_heatmap
from underprint.detection.weighted import Replacement
from underprint.pictures import Picture

# A detector flags a picture above its threshold; the others only inform.
THRESHOLDS = {"fusion": 0.25, "weighted_stego": 0.1}
_LEAST_CELLS = 32


@dataclass(frozen=True)
class Verdict:
    """What the detectors make of a picture. One that is not suspicious is not proven clean."""

    suspicious: bool
    score: float
    """From 0 to 1, and over 0.5 if suspicious. It ranks pictures, and is not a probability."""
    scores: Mapping[str, float | None]
    """Each detector's own, from 0 to 1, or None where this picture leaves it undefined."""
    summary: str
    """One plain sentence."""
    conclusive: bool = True
    """False if the picture is too flat or too small to tell."""
    payload: int | None = None
    """An estimate in bytes, which exists only for LSB replacement."""
    heatmap: Picture | None = None


def examine(picture: Picture, *, heatmap: bool = False) -> Verdict:
    colour = picture.colour
    scores = {k: None if math.isnan(v) else v for k, v in classical_scores(colour).items()}
    tiny = (colour.shape[0] // CELL) * (colour.shape[1] // CELL) < _LEAST_CELLS
    replacement = None if tiny else Replacement.measure(colour)
    if replacement is None or replacement.detailed < _LEAST_CELLS:
        summary = f"Not enough to tell: the picture is too {'small' if tiny else 'flat'}."
        drawn = draw_heatmap(picture, np.zeros((1, 1))) if heatmap else None
        return Verdict(False, 0, scores, summary, conclusive=False, heatmap=drawn)
    scores["weighted_stego"] = replacement.score()
    ratio = max((scores[name] or 0) / limit for name, limit in THRESHOLDS.items())
    drawn = draw_heatmap(picture, replacement.rates.clip(0, 1)) if heatmap else None
    if ratio <= 1:
        summary = "No sign of hidden data, which does not rule out a small or well-hidden payload."
        return Verdict(False, ratio / (1 + ratio), scores, summary, heatmap=drawn)
    payload = round(replacement.rate() * colour.size / 8)
    summary = f"Suspicious: lowest bits look replaced, by about {payload:,} bytes."
    return Verdict(True, ratio / (1 + ratio), scores, summary, payload=payload, heatmap=drawn)
