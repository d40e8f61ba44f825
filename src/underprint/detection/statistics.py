"""From the scores of the detectors on pixels to their findings."""

import math
from pathlib import Path

import numpy as np

from underprint.detection.cells import CELL, PATCH, without_equal_channels
from underprint.detection.classical import classical_scores
from underprint.detection.findings import Examination, Finding
from underprint.detection.heatmap import draw_heatmap
from underprint.detection.learned import Odds, odds_heat
from underprint.detection.weighted import Replacement
from underprint.models import load_model
from underprint.pictures import Picture

# Each is set by the history whose clean pictures score highest: see docs/steganalysis.md.
THRESHOLDS = {"weighted_stego": 0.1, "plus_minus_one": 0.95, "picture_network": 0.9}
_MOST_NOVELTY = 1.6  # which 1 in 400 of the calibration pictures passes
_DOUBTFUL = -2.0  # log odds; a picture that shows nothing either way has about −1
_SECONDED = 1.0  # log odds that weighted stego adds to ±1 changes, of which replacement is one
_WEAK = 2.0  # log odds over a threshold
_LEAST_CELLS = 32
_ODDS_PER_RATE = 12  # steep, so that a rate far below its threshold ranks nothing

_SUBJECT, _PLACE = "the pixels' statistics", "the colour samples"
_NOVEL = "Cannot tell: the picture is unlike any that the statistics were calibrated on."
_DOUBTS = {
    "plus_minus_one": "Cannot tell: the picture has fine noise or detail, which could conceal "
    "small changes or pass for them.",
    "picture_network": "Cannot tell: the picture has a fine pattern, which a hidden picture could "
    "have left, but so could its source.",
}
_WORDS = {
    "plus_minus_one": "many pixels look one level off",
    "picture_network": "the fine detail looks like that of a hidden picture",
}


def examine_pixels(
    picture: Picture, *, heatmap: bool = False, weights: Path | None = None
) -> Examination:
    model, colour = load_model("detector", weights), without_equal_channels(picture.colour)
    scores = {name: x for name, x in classical_scores(picture.colour).items() if not math.isnan(x)}
    height, width = colour.shape[:2]
    is_tiny = min(height, width) < PATCH or (height // CELL) * (width // CELL) < _LEAST_CELLS
    if is_tiny or (replacement := Replacement.measure(colour)).detailed < _LEAST_CELLS:
        lack = f"Not enough to tell: the picture is too {'small' if is_tiny else 'flat'}."
        drawn = draw_heatmap(picture, np.zeros((1, 1))) if heatmap else None
        return Examination(_SUBJECT, doubt=lack, scores=scores, heatmap=drawn)

    odds = Odds.measure(colour, replacement, model)
    learned = {"plus_minus_one": odds.plus_minus_one, "picture_network": odds.picture_network}
    scores["weighted_stego"] = replacement.score()
    scores |= {name: _sigmoid(value) for name, value in learned.items()}
    # Only the likelier kind is judged, so that a finding's words are those of its evidence.
    kind = max(learned, key=learned.__getitem__)
    margin = learned[kind] - _logit(THRESHOLDS[kind])
    # Tone curves, palettes and dither mislead weighted stego, so the network has to agree.
    excess = scores["weighted_stego"] / THRESHOLDS["weighted_stego"] - 1
    replaced = min(_ODDS_PER_RATE * excess, odds.replacement)
    if excess > 0 and kind == "plus_minus_one":
        margin += _SECONDED
    score = _sigmoid(max(margin, replaced))

    findings: tuple[Finding, ...] = ()
    doubt = None
    if odds.novelty > _MOST_NOVELTY:
        doubt, score = _NOVEL, min(score, 0.5)
    elif replaced > 0 and (kind == "plus_minus_one" or margin <= 0):
        size = round(replacement.rate() * colour.size / 8)
        words = f"the lowest bits look replaced, by about {size:,} bytes"
        findings = (Finding("lsb_replacement", _PLACE, words, size=size),)
    elif margin > 0:
        findings = (Finding(kind, _PLACE, _WORDS[kind], weak=margin < _WEAK),)
    elif learned[kind] > _DOUBTFUL:
        doubt = _DOUBTS[kind]
    drawn = None
    if heatmap:
        heat = np.maximum(replacement.heat(), odds_heat(colour, replacement, model))
        drawn = draw_heatmap(picture, heat)
    return Examination(_SUBJECT, findings, doubt, score, scores, drawn)


def _sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def _logit(chance: float) -> float:
    return math.log(chance / (1 - chance))
