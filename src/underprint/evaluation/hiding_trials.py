"""What the hiding protocols share: hide each pair, save it, reveal it, and compare."""

import logging
import math
from collections.abc import Sequence
from itertools import repeat
from statistics import fmean

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.errors import InputError, UnderprintError
from underprint.evaluation.contenders import Contender
from underprint.evaluation.gauge import Gauge, Original
from underprint.evaluation.hiding_views import Example, example_sheet, histograms, psnr_plots
from underprint.evaluation.metrics import apd
from underprint.evaluation.results import Results, Row
from underprint.evaluation.samples import paintings, pairs
from underprint.evaluation.study import Study
from underprint.hiding import HidingMethod, Secret, hiding_method
from underprint.hiding.picture.layout import Layout
from underprint.hiding.picture.method import PictureMethod
from underprint.hiding.registry import styled_method_names
from underprint.pictures import load, psnr
from underprint.styling import Style

SIZE = 512
ROLES = ("cover", "secret")
_PASSWORD = "evaluation"  # the grain takes no secret without one

log = logging.getLogger(__name__)


def measure(study: Study, contenders: Sequence[Contender]) -> Results:
    """Under a style, a method that takes none has its finished carrier painted."""
    for contender in contenders:
        hiding_method(contender.method, contender.weights)
    gauge, size = Gauge(study), study.size or SIZE
    styles = paintings(study) if study.styles else repeat((None, None))
    rows: list[Row] = []
    examples: dict[str, Example] = {}
    secret, greys = None, []
    for index, (first, second) in enumerate(pairs(study, size)):
        # Each secret is the next cover, and brings its features along.
        cover, secret = secret or Original(first[1]), Original(second[1])
        greys.append(psnr(secret.pixels, np.full_like(secret.pixels, 128)))
        painting, style = next(styles)
        plain = Original(style.paint(load(cover.pixels)).rgb) if style else cover
        names = {"cover": first[0], "secret": second[0]} | ({"style": painting} if style else {})
        for contender in contenders:
            row: Row = {"method": contender.label, **names}
            rows.append(row)
            own_style = style if contender.method in styled_method_names() else None
            method = hiding_method(contender.method, contender.weights, own_style)
            repaint = None if own_style else style
            try:
                carrier, revealed = _round_trip(method, cover.pixels, secret.pixels, repaint)
            except UnderprintError as error:
                log.warning("%s failed on %s: %s", contender.label, first[0], error)
                row["refused"] = str(error)
                continue
            found = np.asarray(
                Image.fromarray(revealed).resize((size,) * 2, Image.Resampling.LANCZOS)
            )
            for role, pictures in zip(ROLES, ((plain, carrier), (secret, found)), strict=True):
                figures = gauge.compare(*pictures, index, (contender.label, role))
                row |= {f"{role}_{name}": value for name, value in figures.items()}
            row["load_capacity"] = 24 * (1 - apd(secret.pixels, found) / 255)
            row["relative_capacity"] = revealed.size / carrier.size
            if method.exact:
                row["file_capacity"] = 8 * method.capacity(load(cover.pixels)) / size**2
            examples.setdefault(
                contender.label, Example(row, plain.pixels, carrier, secret.pixels, found)
            )
        if index % 10 == 9:
            log.info("%d pairs measured", index + 1)
    if not examples:
        raise InputError(f"{rows[0]['method']} refused every pair: {rows[0]['refused']}")
    summary = [_summary(contender.label, rows, gauge) for contender in contenders]
    return Results(
        rows,
        summary,
        [*psnr_plots(rows, summary), *map(histograms, examples.values())],
        [example_sheet(examples.values(), painted=study.styles is not None)],
        [*_notes(study, index + 1, size, fmean(greys)), *gauge.notes()],
    )


def _round_trip(
    method: HidingMethod, cover: Pixels, secret: Pixels, repaint: Style | None
) -> tuple[Pixels, Pixels]:
    """The carrier as it comes out of its PNG file, and the secret as it comes out of that."""
    password = _PASSWORD if method.encrypts else None
    carrier = method.hide(load(cover), Secret(kind="picture", picture=load(secret)), password)
    saved = load(carrier.encode("png"))
    if repaint:
        saved = load(repaint.paint(saved).encode("png"))
        if isinstance(method, PictureMethod):
            # Painting destroys the header, without which `reveal` would not run the decoder.
            layout = Layout.plan(cover.shape[:2], secret.shape[:2], method.multiple)
            return saved.rgb, layout.restore(method.extract(saved.rgb, layout))
    revealed = method.reveal(saved, password).picture
    assert revealed is not None
    return saved.rgb, revealed.rgb


def _summary(label: str, rows: list[Row], gauge: Gauge) -> Row:
    tried = [row for row in rows if row["method"] == label]
    done = [row for row in tried if "refused" not in row]
    summary: Row = {"method": label, "pairs": len(done), "refused": len(tried) - len(done)}
    if done:
        summary["exact"] = sum(row["secret_psnr"] == math.inf for row in done)
        for role in ROLES:
            summary |= gauge.means(done, (label, role), f"{role}_")
            summary[f"worst_{role}_psnr"] = min(row[f"{role}_psnr"] for row in done)
        for key in ("load_capacity", "relative_capacity", "file_capacity"):
            if key in done[0]:
                summary[key] = fmean(row[key] for row in done)
    return summary


def _notes(study: Study, count: int, size: int, grey: float) -> list[str]:
    painted = "Each pair has the next painting; cover figures are against the plain painted cover."
    return [
        f"{count} pairs. Each picture's central square is resized to {size}×{size} (Lanczos), and "
        "hides the next picture's. The carrier is saved as an 8-bit PNG file before it is decoded.",
        *([painted] if study.styles else []),
        "Figures are taken for each pair, then averaged. A pair that a method refuses, or from "
        "which it reveals nothing, is counted as refused and left out.",
        f"For scale, flat grey in place of each secret scores {grey:.1f} dB.",
        "Load capacity is 24·(1 − APD/255) bits a pixel, for the secret. It is no true capacity: "
        "flat grey scores about 18. Relative capacity is the revealed size over the cover's. "
        "File capacity is the bits a pixel that are sure to come back exact.",
    ]
