"""The `quality` protocol: how well a method keeps the cover and returns the secret."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from statistics import fmean

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.evaluation.metrics import METRICS
from underprint.evaluation.protocols import Results, Row, Study
from underprint.evaluation.samples import pairs, samples
from underprint.hiding import DEFAULT_METHOD, HidingMethod, Secret, hiding_method
from underprint.pictures import load
from underprint.styling import Style

SIZE = 512
FIGURES = [f"{role}_{metric}" for role in ("cover", "secret") for metric in METRICS]
_PASSWORD = "evaluation"  # the grain takes no secret without one

log = logging.getLogger(__name__)


def run(study: Study) -> Results:
    names = dict.fromkeys(study.methods or [DEFAULT_METHOD])
    styles = _styles(study)
    rows: list[Row] = []
    for count, ((cover_name, cover), (secret_name, secret)) in enumerate(pairs(study, SIZE), 1):
        label, style = next(styles)
        plain = cover if style is None else style.paint(load(cover)).rgb
        for name in names:
            method = hiding_method(name, study.weights, style)
            row: Row = {"method": name, "cover": cover_name, "secret": secret_name, **label}
            password = _PASSWORD if style and method.encrypts else None
            try:
                row |= _trial(method, cover, secret, plain, password)
            except InputError as error:
                log.warning("%s refused %s: %s", method.name, cover_name, error)
                row["refused"] = str(error)
            rows.append(row)
        if count % 20 == 0:
            log.info("%d pairs measured", count)
    return Results(rows, [_summary(name, rows) for name in names])


def _styles(study: Study) -> Iterator[tuple[Row, Style | None]]:
    """Each painting in turn, without end, with the field that names it."""
    if study.styles is None:
        yield from repeat(({}, None))
        return
    paintings = replace(study, data=study.styles, limit=None)
    if next(samples(paintings), None) is None:
        raise InputError(f"{study.styles} holds no readable picture; name a folder of paintings")
    while True:
        yield from (({"style": name}, Style(load(pixels))) for name, pixels in samples(paintings))


def _trial(
    method: HidingMethod, cover: Pixels, secret: Pixels, plain: Pixels, password: str | None
) -> Row:
    """Both figures come from the PNG file. `plain` is what it would show with nothing hidden."""
    carrier = method.hide(load(cover), Secret(kind="picture", picture=load(secret)), password)
    saved = load(carrier.encode("png"))
    revealed = method.reveal(saved, password).picture
    assert revealed is not None
    compared = {"cover": (saved.rgb, plain), "secret": (revealed.rgb, secret)}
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
        "exact": sum(row["secret_psnr"] == math.inf for row in done),
        **{name: _finite_mean([row[name] for row in done]) for name in FIGURES},
        **{f"worst_{n}": min(row[n] for row in done) for n in ("cover_psnr", "secret_psnr")},
    }


def _finite_mean(values: list[float]) -> float:
    """One exact copy, with its infinite PSNR, must not stand for all the others."""
    return fmean([value for value in values if value < math.inf] or values)
