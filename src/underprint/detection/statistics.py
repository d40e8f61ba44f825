"""From the scores of the detectors on pixels to their findings."""

import math
from pathlib import Path

import numpy as np

from underprint.detection.cells import CELL
from underprint.detection.classical import classical_scores
from underprint.detection.findings import Examination, Finding
from underprint.detection.heatmap import draw_heatmap
from underprint.detection.learned import best_odds, cell_odds, odds_heat
from underprint.detection.noise import noise_floor
from underprint.detection.weighted import Replacement
from underprint.models import load_model
from underprint.pictures import Picture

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

_SUBJECT, _PLACE = "the pixels' statistics", "the colour samples"
_NOISY = "Cannot tell: the picture has fine noise, which cameras and scanners leave as secrets do."


def examine_pixels(
    picture: Picture, *, heatmap: bool = False, weights: Path | None = None
) -> Examination:
    colour, model = picture.colour, load_model("detector", weights)
    scores = {name: x for name, x in classical_scores(colour).items() if not math.isnan(x)}
    is_tiny = (colour.shape[0] // CELL) * (colour.shape[1] // CELL) < _LEAST_CELLS
    if is_tiny or (replacement := Replacement.measure(colour)).detailed < _LEAST_CELLS:
        doubt = f"Not enough to tell: the picture is too {'small' if is_tiny else 'flat'}."
        drawn = draw_heatmap(picture, np.zeros((1, 1))) if heatmap else None
        return Examination(_SUBJECT, doubt=doubt, scores=scores, heatmap=drawn)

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

    if not raised:
        finding = None
    elif "picture_network" in raised and margins["picture_network"] > margins["plus_minus_one"]:
        words = "the fine detail looks like that of a hidden picture"
        finding = Finding("picture_network", _PLACE, words)
    elif "weighted_stego" in raised:
        size = round(replacement.rate() * colour.size / 8)
        words = f"the lowest bits look replaced, by about {size:,} bytes"
        finding = Finding("lsb_replacement", _PLACE, words, size=size)
    elif raised == {"fusion"}:
        finding = Finding("lsb_replacement", _PLACE, "the lowest bits look replaced")
    elif scores["plus_minus_one"] < _BEYOND_NOISE:
        words = "many pixels look one level off, as they do in faint noise"
        finding = Finding("plus_minus_one", _PLACE, words, weak=True)
    else:
        finding = Finding("plus_minus_one", _PLACE, "many pixels look one level off")
    drawn = None
    if heatmap:
        heat = np.max([replacement.heat(), *map(odds_heat, odds.values())], axis=0)
        drawn = draw_heatmap(picture, heat)
    findings = () if finding is None else (finding,)
    return Examination(_SUBJECT, findings, _NOISY if in_doubt else None, score, scores, drawn)


def _sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
