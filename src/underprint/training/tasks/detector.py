"""Telling a clean crop from the same crop with ±1 changes, replaced bits or a picture in it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underprint.arrays import Floats
from underprint.detection.features import FEATURES
from underprint.detection.learned import CLASSES
from underprint.training.data import Crops
from underprint.training.detector_examples import CLEAN, examples
from underprint.training.nets.detector import Evidence, Judge, Novelty
from underprint.training.tasks import Export, Task

_SHADES = ("colour", "grey")


class DetectorTask(Task):
    """Learns from a fixed number of `covers`, in colour and in grey, which it makes only once.

    `caution` weighs the square of a clean picture's loss.
    """

    def __init__(self, width: int, covers: tuple[int, int], caution: float) -> None:
        super().__init__()
        self.evidence, self.judge = Evidence(width), Judge(len(CLASSES))
        self.novelty = Novelty(self.evidence.standard)
        self.covers, self.caution = covers, caution
        self.made: dict[tuple[int, int], list[tuple[int, Floats]]] = {}

    def _examples(self, crops: Crops, shade: int, index: int) -> list[tuple[int, Floats]]:
        if (shade, index) not in self.made:
            rng = np.random.default_rng([shade, index])
            self.made[shade, index] = examples(crops, rng, is_grey=bool(shade))
        return self.made[shade, index]

    def prepare(self, crops: Crops) -> None:
        patches = [
            features[0]
            for shade, count in enumerate(self.covers)
            for index in range(count)
            for _, features in self._examples(crops, shade, index)
        ]
        sample = torch.from_numpy(np.stack(patches)).float()
        self.evidence.fit(sample)
        self.novelty.fit(sample)

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        batch = {}
        for shade, name in enumerate(_SHADES):
            chosen = rng.integers(self.covers[shade], size=-(-count // 2)).tolist()
            made = [each for index in chosen for each in self._examples(crops, shade, index)]
            batch[name] = torch.from_numpy(np.stack([features for _, features in made])).float()
            batch[f"{name}_classes"] = torch.tensor([kind for kind, _ in made])
        return batch

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        figures, losses = {}, []
        for name in _SHADES:
            logits, classes = (
                self.judge(self.evidence(batch[name]).sum(1)),
                batch[f"{name}_classes"],
            )
            errors = functional.cross_entropy(logits, classes, reduction="none")
            # Thresholds are set by the few clean pictures that score highest.
            costs = torch.where(classes == CLEAN, errors * (1 + self.caution * errors), errors)
            losses.append(costs.mean())
            figures[name] = (logits.argmax(1) == classes).float().mean()
        return {"loss": torch.stack(losses).mean(), **figures}

    def exports(self) -> dict[str, Export]:
        features = torch.zeros(2, FEATURES)
        return {
            "evidence": Export(self.evidence, {"features": features}),
            "judge": Export(self.judge, {"sums": self.evidence(features).detach()}),
            "novelty": Export(self.novelty, {"features": features}),
        }

    def traits(self) -> dict[str, Any]:
        return {"classes": list(CLASSES)}
