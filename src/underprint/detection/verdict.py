"""From the detectors' scores to one answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from underprint.detection.cells import CELL
from underprint.detection.classical import classical_scores
from underprint.detection.heatmap import draw_heatmap
from underprint.detection.learned import best_odds, cell_odds, odds_heat
from underprint.detection.noise import noise_floor
from underprint.detection.weighted import Replacement
from underprint.models import load_model
from underprint.pictures import Picture
from underprint.pictures.decoders import SIGNATURE_BYTES, identify

# Any one of these flags a picture; StegExpose's four vote through their fusion. Each is set above
# nearly all clean pictures of many sources: see benchmarks/detect_sources.py.
THRESHOLDS = {"fusion": 0.5, "weighted_stego": 0.1, "plus_minus_one": 0.55, "picture_network": 0.98}
# A sensor's noise can raise `plus_minus_one` from the first of these to the second.
_DOUBTFUL, _BEYOND_NOISE = 0.47, 0.75
# In squared levels, the noise that explains a detector's flag as well as a payload would.
# Changes of ±1 can add no more than 2/3.
_MOST_NOISE = {"plus_minus_one": 1.0, "fusion": 30, "picture_network": 500}
_LEAST_CELLS = 32
_ODDS_PER_RATE = 12  # steep, so that a classical score far below its threshold ranks nothing

_NOISY = "Cannot tell: the picture has fine noise, which cameras and scanners leave as secrets do."
_NO_SIGN = "No sign of hidden data, which does not rule out a small or well-hidden secret."
_NO_SIGN_IN_JPEG = (
    "No sign of hidden data in the pixels, but a JPEG file can hold some in its compressed "
    "data, which is not examined."
)


@dataclass(frozen=True)
class Verdict:
    """What the detectors make of a picture. One that is not suspicious is not proven clean."""

    suspicious: bool
    score: float
    """From 0 to 1, and over 0.5 if suspicious. It ranks pictures, and is not a probability."""
    scores: Mapping[str, float]
    """Each detector's own, from 0 to 1. One that this picture leaves undefined is missing."""
    summary: str
    """One plain sentence."""
    conclusive: bool = True
    """False if the picture is too flat, too small or too noisy to tell."""
    payload: int | None = None
    """An estimate in bytes, which exists only for LSB replacement."""
    heatmap: Picture | None = None


def examine(picture: Picture, *, heatmap: bool = False, weights: Path | None = None) -> Verdict:
    colour, model = picture.colour, load_model("detector", weights)
    scores = {name: x for name, x in classical_scores(colour).items() if not math.isnan(x)}
    is_tiny = (colour.shape[0] // CELL) * (colour.shape[1] // CELL) < _LEAST_CELLS
    if is_tiny or (replacement := Replacement.measure(colour)).detailed < _LEAST_CELLS:
        summary = f"Not enough to tell: the picture is too {'small' if is_tiny else 'flat'}."
        drawn = draw_heatmap(picture, np.zeros((1, 1))) if heatmap else None
        return Verdict(False, 0.0, scores, summary, conclusive=False, heatmap=drawn)

    scores["weighted_stego"] = replacement.score()
    margins = {
        name: _ODDS_PER_RATE * (scores.get(name, 0) / THRESHOLDS[name] - 1)
        for name in ("fusion", "weighted_stego")
    }
    if not replacement.weights.any():  # what misleads the one in every cell misleads the others
        del margins["fusion"]
    odds = cell_odds(colour, model)
    for kind, cells in odds.items():
        best, limit = best_odds(cells), THRESHOLDS[kind]
        scores[kind], margins[kind] = _sigmoid(best), best - math.log(limit / (1 - limit))

    raised = {name for name, margin in margins.items() if margin > 0}
    floor = noise_floor(colour) if raised & _MOST_NOISE.keys() else 0
    excused = {name for name in raised if floor > _MOST_NOISE.get(name, math.inf)}
    raised -= excused
    score = _sigmoid(max(min(m, 0) if name in excused else m for name, m in margins.items()))
    in_doubt = not raised and (bool(excused) or scores["plus_minus_one"] > _DOUBTFUL)

    payload = None
    if in_doubt:
        summary = _NOISY
    elif not raised:
        is_jpeg = picture.source and identify(picture.source[:SIGNATURE_BYTES]) == "JPEG"
        summary = _NO_SIGN_IN_JPEG if is_jpeg else _NO_SIGN
    elif "picture_network" in raised and margins["picture_network"] > margins["plus_minus_one"]:
        summary = "Suspicious: the fine detail looks like that of a hidden picture."
    elif "weighted_stego" in raised:
        payload = round(replacement.rate() * colour.size / 8)
        summary = f"Suspicious: the lowest bits look replaced, by about {payload:,} bytes."
    elif raised == {"fusion"}:
        summary = "Suspicious: the lowest bits look replaced."
    elif scores["plus_minus_one"] < _BEYOND_NOISE:
        summary = "Suspicious, weakly: many pixels look one level off, as they do in faint noise."
    else:
        summary = "Suspicious: many pixels look one level off."
    drawn = None
    if heatmap:
        heat = np.max([replacement.heat(), *map(odds_heat, odds.values())], axis=0)
        drawn = draw_heatmap(picture, heat)
    return Verdict(bool(raised), score, scores, summary, not in_doubt, payload, drawn)


def _sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
