"""The `quality` protocol: how well a method keeps the cover and returns the secret."""

import logging
from statistics import fmean

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.evaluation.metrics import METRICS
from underprint.evaluation.protocols import Results, Row, Study
from underprint.evaluation.samples import pairs
from underprint.hiding import DEFAULT_METHOD, HidingMethod, Secret, hiding_method
from underprint.pictures import load

SIZE = 512
FIGURES = [f"{role}_{metric}" for role in ("cover", "secret") for metric in METRICS]

log = logging.getLogger(__name__)


def run(study: Study) -> Results:
    names = dict.fromkeys(study.methods or [DEFAULT_METHOD])
    methods = [hiding_method(name, study.weights) for name in names]
    rows: list[Row] = []
    for count, ((cover_name, cover), (secret_name, secret)) in enumerate(pairs(study, SIZE), 1):
        for method in methods:
            row: Row = {"method": method.name, "cover": cover_name, "secret": secret_name}
            try:
                row |= _trial(method, cover, secret)
            except InputError as error:
                log.warning("%s refused %s: %s", method.name, cover_name, error)
                row["refused"] = str(error)
            rows.append(row)
        if count % 20 == 0:
            log.info("%d pairs measured", count)
    return Results(rows, [_summary(name, rows) for name in names])


def _trial(method: HidingMethod, cover: Pixels, secret: Pixels) -> Row:
    """Both figures come from the PNG file, as its receiver would open it."""
    carrier = method.hide(load(cover), Secret(kind="picture", picture=load(secret)), None)
    saved = load(carrier.encode("png"))
    revealed = method.reveal(saved, None).picture
    assert revealed is not None
    compared = {"cover": (saved.rgb, cover), "secret": (revealed.rgb, secret)}
    return {
        f"{role}_{name}": metric(*pictures)
        for role, pictures in compared.items()
        for name, metric in METRICS.items()
    }


def _summary(method: str, rows: list[Row]) -> Row:
    tried = [row for row in rows if row["method"] == method]
    done = [row for row in tried if "refused" not in row]
    if not done:
        raise InputError(f"{method} refused every pair: {tried[0]['refused']}")
    return {
        "method": method,
        "pairs": len(done),
        "refused": len(tried) - len(done),
        **{name: fmean(row[name] for row in done) for name in FIGURES},
        **{f"worst_{n}": min(row[n] for row in done) for n in ("cover_psnr", "secret_psnr")},
    }
