"""The `finding` protocol: where `find_quads` ranks a picture in a scene, and how well it fits."""

import time
from collections.abc import Callable
from statistics import fmean, median

import numpy as np
from numpy.random import Generator

from underprint.arrays import Pixels
from underprint.channels.camera import photograph_print
from underprint.channels.layout import Photo
from underprint.channels.screenshot import screenshot
from underprint.evaluation.print import PRINTERS
from underprint.evaluation.results import Panel, Results, Row, Sheet
from underprint.evaluation.samples import backgrounds, generator, samples
from underprint.evaluation.study import Study, select
from underprint.stamping.quads import find_quads
from underprint.stamping.quads.geometry import overlap, side_lengths

MOST_SHOWN = 4
NOTES = (
    "The scenes are simulated. A print is 2 cm on its short side, from each printer in turn.",
    "Found means an intersection over union above 0.6. A scene holds other pictures, which may "
    "rightly come first.",
    "The error is the worst corner's, in percent of the short side. Close means under 1.",
)


def run(study: Study) -> Results:
    study.allow("conditions", "backgrounds")
    desks = backgrounds(study)

    def printed(frame: tuple[int, int] | None) -> Callable[[Pixels, int, Generator], Photo]:
        return lambda pixels, turn, rng: photograph_print(
            pixels, 2, PRINTERS[turn % len(PRINTERS)], rng, frame=frame, backgrounds=desks
        )

    scenes = {
        "print": printed(None),
        "print-12MP": printed((4000, 3000)),
        "screenshot": lambda pixels, _, rng: screenshot(pixels, rng, others=desks),
    }
    shown: dict[str, list[Panel]] = {name: [] for name in select(study.conditions, scenes, "scene")}
    rows = []
    for turn, (name, pixels) in enumerate(samples(study)):
        for scene, panels in shown.items():
            photo = scenes[scene](pixels, turn, generator(study, name, scene))
            rows.append({"scene": scene, "picture": name, **_trial(photo)})
            if len(panels) < MOST_SHOWN:
                panels.append((name, photo.pixels))
    summary = [_summary(scene, [row for row in rows if row["scene"] == scene]) for scene in shown]
    return Results(rows, summary, sheets=[Sheet("The first scenes", shown)], notes=NOTES)


def _trial(photo: Photo) -> Row:
    start = time.process_time()
    quads = find_quads(photo.pixels)
    row = {"rank": np.inf, "error": np.inf, "cpu_seconds": time.process_time() - start}
    for rank, quad in enumerate(quads, 1):
        if overlap(quad, photo.corners) > 0.6:
            error = min(np.hypot(*(np.roll(quad, i, 0) - photo.corners).T).max() for i in range(4))
            return row | {
                "rank": rank,
                "error": float(100 * error / side_lengths(photo.corners).min()),
            }
    return row


def _summary(scene: str, rows: list[Row]) -> Row:
    return {
        "scene": scene,
        "pictures": len(rows),
        "first_share": fmean(row["rank"] == 1 for row in rows),
        "top_five_share": fmean(row["rank"] <= 5 for row in rows),
        "close_share": fmean(row["error"] < 1 for row in rows),
        **{f"median_{key}": median(row[key] for row in rows) for key in ("error", "cpu_seconds")},
    }
