"""The learned detector of changes to a JPEG's coefficients."""

import math
from functools import lru_cache

import numpy as np

from underprint.detection.coefficients.features import features, is_standard
from underprint.detection.coefficients.quantised import Quantised
from underprint.detection.findings import Examination, Finding
from underprint.models.model import Model, Network
from underprint.pictures.jpeg import Jpeg

SUBJECT = "the JPEG's compressed data"
MODEL = "jpeg-detector"

_DESCRIPTIONS = {
    "jpeg_swaps": "values in the JPEG's compressed data look swapped, as steghide does",
    "jpeg_replacement": "the lowest bits of the JPEG's compressed data look replaced, "
    "as OutGuess and JSteg do",
    "jpeg_shrinkage": "values in the JPEG's compressed data look shrunk, as F5 and nsF5 do",
    "jpeg_plus_minus_one": "many values in the JPEG's compressed data look one step off",
}
# What was calibrated.
_FEWEST_BLOCKS, _NARROWEST, _FEWEST_VALUES, _COARSEST = 196, 6, 1000, 60
_DOUBT = 1.5  # log odds under a threshold
# In log odds. An encoder with tables of its own may also round towards 0, as ffmpeg does.
_OWN_ROUNDING = 4.5


def examine_coefficients(file: Jpeg, model: Model) -> Examination:
    if not file.has_luma:
        return _unjudged("Cannot tell: the JPEG is in CMYK or RGB, which was never measured.")
    jpeg = Quantised.of(file)
    rows, columns, _ = jpeg.planes[0].shape
    if rows * columns < _FEWEST_BLOCKS or min(rows, columns) < _NARROWEST:
        return _unjudged("Not enough to tell: the picture is too small.")
    if jpeg.steps[0, 1:6].mean() > _COARSEST:
        return _unjudged("Cannot tell: the JPEG's quality is lower than any that was measured.")
    if jpeg.non_zero < _FEWEST_VALUES:
        return _unjudged("Not enough to tell: the picture is too flat.")

    clean, *logits = _network(model)(features=features(jpeg)[None])[0].tolist()
    thresholds = model.card.traits["thresholds"]
    margins = {
        kind: logit - clean - thresholds[kind]
        for kind, logit in zip(thresholds, logits, strict=True)
    }
    is_close = max(margins.values()) > -_DOUBT
    if not is_standard(jpeg.steps):
        margins["jpeg_shrinkage"] -= _OWN_ROUNDING
    scores = {kind: (1 + math.tanh(margin / 4)) / 2 for kind, margin in margins.items()}
    score = max(scores.values())
    if score > 0.5:
        kind = list(thresholds)[np.argmax(logits)]
        finding = Finding(kind, SUBJECT, _DESCRIPTIONS[kind])
        return Examination(SUBJECT, (finding,), score=score, scores=scores)
    doubt = "Cannot tell: the JPEG's compressed data is unusual, but some programs leave it so."
    return Examination(SUBJECT, doubt=doubt if is_close else None, score=score, scores=scores)


def _unjudged(doubt: str) -> Examination:
    return Examination(SUBJECT, doubt=doubt)


@lru_cache(1)
def _network(model: Model) -> Network:
    return model.for_tiles("detect")
