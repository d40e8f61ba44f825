"""The `steganalysis` protocol: who can tell that a method has hidden something."""

import logging
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from statistics import fmean

import numpy as np

from underprint.arrays import Pixels
from underprint.detection import examine
from underprint.errors import InputError
from underprint.evaluation.leaks import leak_figures, leak_panels
from underprint.evaluation.protocols import require
from underprint.evaluation.results import Panel, Plot, Results, Row, Sheet
from underprint.evaluation.roc import auc, roc
from underprint.evaluation.samples import central_square, generator, paintings, pairs
from underprint.evaluation.study import Study, select
from underprint.evaluation.suspects import CONTROL, Scene, cases
from underprint.pictures import Picture, load
from underprint.pictures.folders import files_under

SIZE = 512
_USUAL = ("detect", "leak", "few-shot")
_SCHEDULES = {"few-shot": "compact", "few-shot-paper": "paper"}
_CURVES = ("primary_sets", "chi_square", "sample_pairs", "rs", "fusion", "weighted_stego", "score")

log = logging.getLogger(__name__)


def run(study: Study) -> Results:
    study.allow("methods", "weights", "conditions", "styles", "size", "figures")
    asked = study.figures if study.figures not in ((), ("all",)) else _USUAL
    parts = select(asked, [*_USUAL, "few-shot-paper"], "test")
    chosen, few_shot = cases(study), None
    if schedules := [_SCHEDULES[part] for part in parts if part in _SCHEDULES]:
        if len(schedules) > 1:
            raise InputError("few-shot and few-shot-paper take a run each; name one of them")
        require("torch")
        from underprint.evaluation.few_shot import FewShot, few_shot_plots

        count = max(1, len(files_under(study.data)[: study.limit]))
        few_shot = FewShot(schedules[0], count, study.seed)

    trials: dict[str, list[Row]] = {case: [] for case in chosen}
    sheet: dict[str, list[Panel]] = {}
    for index, (name, scene) in enumerate(_scenes(study), 1):
        judge = cache(_judged)  # most cases share the cover as their innocent picture
        for case, make in chosen.items():
            trials[case].append(row := {"case": case, "cover": name})
            try:
                innocent, carrier = make(scene, generator(study, name, case))
            except InputError as error:
                log.warning("%s refused %s: %s", case, name, error)
                row["refused"] = str(error)
                continue
            if "detect" in parts:
                row |= {f"innocent_{key}": value for key, value in judge(innocent).items()}
                row |= _judged(carrier)
            if "leak" in parts:
                row |= leak_figures(innocent.rgb, carrier.rgb, scene.secret)
                if case not in sheet:
                    sheet[case] = leak_panels(innocent.rgb, carrier.rgb, scene.secret)
            if few_shot:
                pair = np.stack([innocent.rgb, carrier.rgb])
                few_shot.add(case, pair, generator(study, name, "crops"))
        if index % 10 == 0:
            log.info("%d pictures done", index)

    done = {case: [row for row in rows if "refused" not in row] for case, rows in trials.items()}
    summary = [_summary(case, done[case], len(trials[case])) for case in chosen]
    rows = [row for tried in trials.values() for row in tried]
    plots = [_roc_plot(case, done[case]) for case in chosen if done[case] and "detect" in parts]
    notes = _notes(index, study.size or SIZE, parts)
    if few_shot:
        runs = []
        for line in (line for line in summary if line["pairs"]):
            sized, pooled = few_shot.run(line["case"])
            runs += sized
            line |= pooled
        rows, plots = rows + runs, few_shot_plots(runs) + plots
        notes.append(few_shot.note())
    return Results(rows, summary, plots, [Sheet("Leaked cover", sheet)] if sheet else [], notes)


def _scenes(study: Study) -> Iterator[tuple[str, Scene]]:
    styles = paintings(study) if study.styles else repeat((None, None))
    for (name, cover), (_, secret) in pairs(study, study.size or SIZE, _central_crop):
        if secret.shape != cover.shape:
            secret = central_square(secret, len(cover))
        yield name, Scene(load(cover), secret, next(styles)[1])


def _central_crop(pixels: Pixels, size: int) -> Pixels:
    """Not resized, which would erase the picture's history. A JPEG's blocks stay on their grid."""
    side = min(size, *pixels.shape[:2])
    top, left = ((extent - side) // 32 * 16 for extent in pixels.shape[:2])
    return pixels[top : top + side, left : left + side]


def _judged(picture: Picture) -> Row:
    verdict = examine(picture)
    return {"flagged": verdict.suspicious, "score": verdict.score, **verdict.scores}


def _scores(rows: list[Row], detector: str) -> tuple[list[float], list[float]]:
    """The innocent pictures' and the carriers'. An undefined score flags nothing."""
    innocent = [row.get(f"innocent_{detector}", 0) for row in rows]
    return innocent, [row.get(detector, 0) for row in rows]


def _summary(case: str, rows: list[Row], tried: int) -> Row:
    summary: Row = {"case": case, "pairs": len(rows), "refused": tried - len(rows)}
    if rows and "flagged" in rows[0]:
        summary["innocent_flagged"], summary["flagged"] = map(fmean, _scores(rows, "flagged"))
        summary["auc"] = auc(*_scores(rows, "score"))
        for detector in ("fusion", "plus_minus_one"):
            summary[f"{detector}_auc"] = auc(*_scores(rows, detector))
    for key in ("residual_rms", "leak_tone", "leak_detail"):
        if rows and key in rows[0]:
            summary[key] = fmean(row[key] for row in rows)
    return summary


def _roc_plot(case: str, rows: list[Row]) -> Plot:
    series = {"detect" if name == "score" else name: roc(*_scores(rows, name)) for name in _CURVES}
    return Plot(f"ROC of {case}", "Innocent flagged", "Carriers flagged", series, "curve", (0, 1))


def _notes(count: int, size: int, parts: list[str]) -> list[str]:
    told = {
        "detect": "Flagged is the share that `detect` calls suspicious. AUC is the chance that a "
        "carrier outscores an innocent picture: 0.5 is guessing.",
        "leak": "The residual is the carrier less the innocent picture. Leak is the correlation of "
        "its strength with the secret picture's tone or detail; 0 shows nothing of it.",
    }
    return [
        f"{count} pictures, each cropped to at most {size}×{size} and not resized. A method hides "
        "the next picture; a case with a rate hides random bits, that many a sample.",
        "The innocent picture is the cover. For grain it is plain `stylize`; for stylestega, its "
        "stylizer without grain; for stylestega-null, a carrier of black.",
        f"The controls, which must be caught, are {CONTROL} and, with paintings, grain-control: a "
        "painted picture with grain against one without.",
        *(told[part] for part in parts if part in told),
    ]
