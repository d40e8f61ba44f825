"""Telling the user, and TensorBoard, how a run is going."""

import logging
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from torch.utils.tensorboard import SummaryWriter

from underprint.training.run import Run

log = logging.getLogger(__name__)


class Progress:
    """Gathers each step's figures, and reports their means."""

    def __init__(self, folder: Path, first_step: int) -> None:
        # Purging hides what a killed run logged after its last checkpoint.
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=first_step + 1)
        self._figures: dict[str, list[float]] = defaultdict(list)

    def add(self, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self._figures[name].append(value)

    def report(self, run: Run) -> None:
        means = {name: fmean(values) for name, values in self._figures.items()}
        self._figures.clear()
        for name, mean in means.items():
            self._board.add_scalar(name, mean, run.steps)
        self._board.flush()
        left = run.wall_minutes * (1 / run.progress - 1)
        figures = "  ".join(f"{name} {mean:.4g}" for name, mean in means.items())
        log.info(
            "%3.0f%%  step %d  %.1f min left  %s", 100 * run.progress, run.steps, left, figures
        )

    def close(self) -> None:
        self._board.close()
