"""The `robustness` protocol: how well stamps read after each edit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from underprint.arrays import Pixels
from underprint.channels import edits
from underprint.channels.display import SURROUNDS, Surround, photograph_screen
from underprint.channels.halftone import linear_light
from underprint.evaluation.contenders import contenders
from underprint.evaluation.results import Results
from underprint.evaluation.samples import backgrounds
from underprint.evaluation.stamp_plots import Place
from underprint.evaluation.stamps import Condition, Setting, measure
from underprint.evaluation.study import COMPARING, Study, select
from underprint.stamping import DEFAULT_METHOD, stamp_method_names

# `--only docsafe`: the digital tests of the DocSafe paper.
DOCSAFE: tuple[str, ...] = ("jpeg-[567]0", "sigma-0.0[468]", "side-[68]0px", "side-100px")
DOCSAFE += ("contrast-0.05", "contrast-0.1", "contrast-0.15", "stops[+-]1")
# `--only large`: what becomes of a camera's full-size file.
LARGE = ("post-4x5", "area-*", "thumbnail-400px", "web-1600px", "tilted-screen")
GROUPS = {"docsafe": DOCSAFE, "large": LARGE}


def _expose(pixels: Pixels, stops: float) -> Pixels:
    """Multiply the light by 2 to the power of `stops`."""
    light = linear_light(np.linspace(0, 1, 256))
    return np.rint(np.interp(light * 2.0**stops, light, np.arange(256))).astype(np.uint8)[pixels]


# A pattern for the names, a title, an axis, the values on it, and the edit for a value.
_Sweep = tuple[str, str, str, tuple[float, ...], Callable[[Pixels, Any, Generator], Pixels]]
_SWEEPS: tuple[_Sweep, ...] = (
    ("jpeg-{}", "JPEG", "Quality", (10, 20, 30, 40, 50, 60, 70), lambda p, x, _: edits.jpeg(p, x)),
    (
        "crop-{}",
        "crop",
        "Area kept, %",
        (10, 20, 35, 75),
        lambda p, x, r: edits.crop(p, x / 100, r),
    ),
    (
        "area-{}",
        "crop in the picture's shape",
        "Area kept, %",
        (4, 10, 25),
        lambda p, x, rng: edits.zoom_in(p, x / 100, rng),
    ),
    (
        "sigma-{}",
        "noise",
        "σ, as a share of white",
        (0.04, 0.06, 0.08),
        lambda p, x, rng: edits.noise(p, 255 * x, rng),
    ),
    (
        "side-{}px",
        "low resolution",
        "Short side, pixels",
        (60, 80, 100, 150),
        lambda p, x, _: edits.resize(p, x / min(p.shape[:2])),
    ),
    (
        "contrast-{}",
        "contrast",
        "Share of the contrast kept",
        (0.05, 0.1, 0.15, 0.3),
        lambda p, x, _: edits.contrast(p, x),
    ),
    ("stops{:+}", "brightness", "Exposure, stops", (-2, -1, 1, 2), lambda p, x, _: _expose(p, x)),
)


def conditions(setting: Setting, rooms: Sequence[Pixels] = ()) -> dict[str, Condition]:
    table = {"clean": Condition(setting, lambda pixels, _: pixels)}
    table["unstamped"] = replace(table["clean"], setting=replace(setting, message_bytes=0))
    table |= {name: Condition(setting, edit) for name, edit in edits.EDITS.items()}
    table["crop-half"] = replace(table["crop-half"], place=Place("crop", "Area kept, %", 50))
    for pattern, title, axis, values, edit in _SWEEPS:
        for value in values:
            name, place = pattern.format(value), Place(title, axis, value)
            table.pop(name, None)  # so that it takes its turn in the sweep
            table[name] = Condition(setting, _at(edit, value), place)
    shared: dict[str, edits.Edit] = {
        "post-4x5": lambda p, _: edits.portrait_post(p),
        "thumbnail-400px": lambda p, _: edits.jpeg(edits.shrink_to(p, 400), 75),
        "web-1600px": lambda p, _: edits.jpeg(edits.shrink_to(p, 1600), 75),
        "tilted-screen": _on_screen(None, rooms),
        **{f"tilted-screen-{surround}": _on_screen(surround, rooms) for surround in SURROUNDS},
    }
    return table | {name: Condition(setting, edit) for name, edit in shared.items()}


def _on_screen(surround: Surround | None, rooms: Sequence[Pixels]) -> edits.Edit:
    return lambda p, rng: photograph_screen(p, rng, surround=surround, backgrounds=rooms).pixels


def _at(edit: Callable[[Pixels, Any, Generator], Pixels], value: float) -> edits.Edit:
    return lambda pixels, rng: edit(pixels, value, rng)


def run(study: Study) -> Results:
    study.allow(*COMPARING, "conditions", "medium", "message_bytes", "backgrounds")
    setting = Setting(study.medium or "screen", study.message_bytes or 32)
    table = conditions(setting, backgrounds(study))
    patterns = [p for one in study.conditions for p in GROUPS.get(one, [one])]
    chosen = {name: table[name] for name in select(patterns, table, "condition")}
    results = measure(study, contenders(study, stamp_method_names(), [DEFAULT_METHOD]), chosen)
    notes = [f"The stamps were made for {setting.medium}."]
    if any(name.startswith("tilted-screen") for name in chosen):
        notes.append("The screens and their photos are simulated.")
    return replace(results, notes=[*notes, *results.notes])
