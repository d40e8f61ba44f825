"""StyleStegaNet's few-shot test: a new detector for each case, network and number of pairs."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest

import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.errors import InputError
from underprint.evaluation.results import Plot, Row
from underprint.training.few_shot import SCHEDULES, fit, judged_right

SIZES = tuple(range(10, 101, 10))
CHECKED, HELD_OUT = 30, 200  # pairs, to choose a checkpoint and to score it
_RESAMPLES = 2000

log = logging.getLogger(__name__)


class FewShot:
    """Collects small crops of each case's pairs, then trains and scores on them."""

    def __init__(self, schedule: str, pictures: int, seed: int) -> None:
        self._schedule, self._seed = SCHEDULES[schedule], seed
        self._wanted = (max(SIZES), CHECKED, HELD_OUT)
        # Twice the share of each picture, as some may be unreadable or refused.
        self._each = math.ceil(2 * sum(self._wanted) / pictures)
        self._crops: dict[str, list[Pixels]] = defaultdict(list)

    def add(self, case: str, pair: Pixels, rng: np.random.Generator) -> None:
        """Keep some crops, none overlapping, of a 2×H×W×3 pair."""
        side = self._schedule.crop
        rows, columns = (extent // side for extent in pair.shape[1:3])
        if rows * columns and len(self._crops[case]) < sum(self._wanted):
            grid = pair[:, : rows * side, : columns * side].reshape(2, rows, side, columns, side, 3)
            down, across = np.divmod(rng.permutation(rows * columns)[: self._each], columns)
            self._crops[case].append(grid[:, down, :, across])

    def run(self, case: str) -> tuple[list[Row], Row]:
        """A row for each network and size, and each network's accuracy pooled over the sizes."""
        (train, _), (check, _), (test, owners) = self._split(case)
        rows: list[Row] = []
        pooled: Row = {}
        for name in self._schedule.networks:
            rights = []
            for size in SIZES:
                network = fit(name, self._schedule, train[:size], check, self._seed + size)
                rights.append(judged_right(network, test).mean(1))
                figures = self._accuracy(rights[-1], owners)
                rows.append({"case": case, "network": name, "training_pairs": size, **figures})
            figures = self._accuracy(np.mean(rights, 0), owners)
            pooled |= {f"{name}_{key}": value for key, value in figures.items()}
            log.info("%s: %s is right on %.1f%%", case, name, 100 * figures["accuracy"])
        return rows, pooled

    def note(self) -> str:
        side, margin = self._schedule.crop, 98 / math.sqrt(2 * HELD_OUT)
        return (
            f"Few-shot: each network is trained from nothing on {SIZES[0]} to {SIZES[-1]} pairs of "
            f"{side}×{side} crops, its checkpoint chosen on {CHECKED} others, and scored on "
            f"{HELD_OUT} more. No picture gives crops to two of these sets. Low and high bound a "
            "95% interval, from resampling the scored pictures. Guessing on as many crops would "
            f"stay within {margin:.1f} points of 50%."
        )

    def _split(self, case: str) -> Iterator[tuple[Pixels, Indices]]:
        """Each set's pairs, taken from its own pictures in turn, and the picture of each."""
        pictures = self._crops[case]
        ends = np.cumsum([0, *self._wanted]) * len(pictures) // sum(self._wanted)
        for start, stop, wanted in zip(ends, ends[1:], self._wanted, strict=False):
            turns = (enumerate(turn) for turn in zip_longest(*pictures[start:stop]))
            crops = list(islice((c for turn in turns for c in turn if c[1] is not None), wanted))
            if len(crops) < wanted:
                side = self._schedule.crop
                raise InputError(
                    f"the few-shot test needs {sum(self._wanted)} crops of {side}×{side} from a "
                    f"dozen pictures or more, and {case} gave too few; use more or larger ones"
                )
            yield np.stack([crop for _, crop in crops]), np.array([owner for owner, _ in crops])

    def _accuracy(self, right: Floats, owners: Indices) -> Row:
        """Crops of one picture fare alike, so it is pictures that are resampled."""
        sums, counts = np.bincount(owners, right), np.bincount(owners)
        drawn = np.random.default_rng(self._seed).integers(len(sums), size=(_RESAMPLES, len(sums)))
        low, high = np.quantile(sums[drawn].sum(1) / counts[drawn].sum(1), [0.025, 0.975]).tolist()
        return {"accuracy": float(right.mean()), "low_accuracy": low, "high_accuracy": high}


def few_shot_plots(rows: list[Row]) -> list[Plot]:
    curves: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        curves[row["network"]][row["case"]].append((row["training_pairs"], 100 * row["accuracy"]))
    return [
        Plot(f"Few-shot {network}", "Training pairs", "Accuracy, %", series, y_range=(40, 100))
        for network, series in curves.items()
    ]
