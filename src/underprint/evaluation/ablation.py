"""The `ablation` protocol: train each variant of a recipe, then score them all on one sample."""

import json
import logging
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, stdev

from underprint.errors import InputError
from underprint.evaluation import hiding_trials, quality, stamp_scores
from underprint.evaluation.contenders import Contender
from underprint.evaluation.gauge import Gauge
from underprint.evaluation.metrics import METRICS
from underprint.evaluation.protocols import require
from underprint.evaluation.results import Plot, Results, Row
from underprint.evaluation.samples import pairs, samples
from underprint.evaluation.stamp_plots import accuracy_bars
from underprint.evaluation.study import Ablation, Study, select
from underprint.hiding import hiding_method_names
from underprint.models import Card
from underprint.models.card import FILE as CARD
from underprint.models.card import method_of
from underprint.stamping import stamp_method_names
from underprint.training.recipe import Recipe, load_recipe, load_variants

_COMPARED = ("cover_psnr", "secret_psnr", "psnr", "bit_accuracy", "string_accuracy")

log = logging.getLogger(__name__)


def run(study: Study) -> Results:
    plan = study.ablation
    if plan is None:
        raise InputError("an ablation needs a recipe that has variants; name one with --recipe")
    runs = _runs(plan, study.conditions)
    models = [
        Contender(label, _method(recipe), plan.runs / label) for label, (_, recipe) in runs.items()
    ]
    hides = models[0].method in hiding_method_names()
    study.allow("ablation", "conditions", "size", "figures", "lpips_limit", *["styles"] * hides)
    study = replace(
        study, conditions=(), figures=study.figures or (tuple(METRICS) if hides else ())
    )
    # Find out now what would otherwise fail after hours of training.
    next(pairs(study, 16) if hides else samples(study))
    Gauge(study)
    if hides:
        quality.check(study, models)
    remarks = [_train(plan, label, recipe) for label, (_, recipe) in runs.items()]
    scored = (hiding_trials.measure if hides else stamp_scores.score)(study, models)

    for row in scored.summary:
        variant, recipe = runs[row["method"]]
        training = Card.read(plan.runs / row["method"]).training
        row |= {"variant": variant, "seed": recipe.seed}
        row |= {key: training[key] for key in ("steps", "cpu_minutes")}
    summary = _over_seeds(scored.summary)
    rows = [
        {"variant": runs[row["method"]][0], "seed": runs[row["method"]][1].seed, **row}
        for row in scored.rows
    ]
    about = (
        f"Each variant of {Path(plan.recipe).stem} has {plan.seeds} run(s). Its figures are means "
        "over those, and SD is the sample standard deviation between them."
    )
    notes = [about, *filter(None, remarks), *scored.notes]
    return Results(rows, summary, _plots(summary, scored.summary), scored.sheets, notes)


def _runs(plan: Ablation, only: tuple[str, ...]) -> dict[str, tuple[str, Recipe]]:
    """Each run's folder name, with its variant and recipe."""
    variants = load_variants(plan.recipe)
    if not variants:
        raise InputError(f"the recipe {plan.recipe} has no [variants] table; add one to a copy")
    runs = {}
    for variant in select(only, variants, "variant"):
        recipe = load_recipe(plan.recipe, [*plan.overrides, *variants[variant]])
        for seed in range(recipe.seed, recipe.seed + plan.seeds):
            runs[f"{variant}-{seed}"] = variant, replace(recipe, seed=seed)
    return runs


def _method(recipe: Recipe) -> str:
    model = recipe.model or recipe.task
    if method := method_of(model, hiding_method_names() + stamp_method_names()):
        return method
    raise InputError(f"{model} is no hiding or stamping model, so an ablation cannot score it")


def _train(plan: Ablation, label: str, recipe: Recipe) -> str | None:
    """Train or resume a run. For a finished one, a note on how it differs from what was asked."""
    folder = plan.runs / label
    if (folder / CARD).is_file():
        was, now = Card.read(folder).recipe, json.loads(json.dumps(asdict(recipe)))
        log.info("%s is already trained", label)
        if changed := [key for key in was if key != "name" and was[key] != now.get(key)]:
            note = (
                f"{label} was trained earlier, with a recipe that differs in {', '.join(changed)}"
            )
            log.warning("%s; remove its folder to train it again", note)
            return f"{note}."
        return None
    if not plan.data:
        raise InputError(f"{label} has yet to be trained; name its pictures with --train-data")
    require("torch", "accelerate", "onnx", "safetensors", "tensorboard")
    from underprint.training.loop import train

    log.info("training %s", label)
    train(recipe, plan.data, folder, plan.start_from, plan.styles)
    return None


def _over_seeds(runs: list[Row]) -> list[Row]:
    groups: dict[tuple[str, str | None], list[Row]] = {}
    for row in runs:
        groups.setdefault((row["variant"], row.get("condition")), []).append(row)
    summary = []
    for (variant, condition), group in groups.items():
        row = {"variant": variant} | ({"condition": condition} if condition else {})
        row["seeds"] = len(group)
        for key in dict.fromkeys(key for one in group for key in one):
            values = [one[key] for one in group if isinstance(one.get(key), int | float)]
            if values and key != "seed":
                row[key] = values[0] if len(set(values)) == 1 else fmean(values)
            if len(values) > 1 and key in _COMPARED:
                row[f"sd_{key}"] = stdev(values)
        summary.append(row)
    return summary


def _plots(summary: list[Row], runs: list[Row]) -> list[Plot]:
    if "condition" in summary[0]:
        return accuracy_bars(summary, "variant")
    points: dict[str, list[tuple[float, float]]] = {row["variant"]: [] for row in runs}
    for row in runs:
        if "cover_psnr" in row:
            points[row["variant"]].append((row["cover_psnr"], row["secret_psnr"]))
    return [Plot("Each run", "Cover PSNR, dB", "Secret PSNR, dB", points, "scatter")]
