"""Telling a clean JPEG from the same one with its coefficients changed, and naming the change."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underprint.arrays import Pixels
from underprint.detection.coefficients.examples import KINDS, examples
from underprint.detection.coefficients.features import BANDS, FEATURES, features
from underprint.detection.coefficients.quantised import Quantised
from underprint.training.data import Crops
from underprint.training.nets.jpeg_detector import JpegDetector
from underprint.training.tasks import Export, Task

_SHARD = 500  # covers that are made from one draw of scenes
_WHOLE_SIDE, _SHRUNK_SIDE = 296, 160


class JpegDetectorTask(Task):
    """The features of so many `covers` and their carriers are found once, and then kept.

    A false flag costs `caution` times as much as a miss. `thresholds` are each kind's log odds
    against a clean picture, above which it is flagged.
    """

    def __init__(
        self, covers: int, width: int, depth: int, caution: float, thresholds: dict[str, float]
    ) -> None:
        super().__init__()
        self.network = JpegDetector(FEATURES, BANDS, len(KINDS), width, depth)
        self.covers, self.caution = covers, caution
        self.thresholds = {kind: thresholds[kind] for kind in KINDS}
        self._kept: tuple[Tensor, Tensor] | None = None

    def prepare(self, crops: Crops) -> None:
        some = self._examples(crops)[0][:2000].float()
        self.network.mean.copy_(some.mean((0, 1, 3)))
        self.network.deviation.copy_(some.std((0, 1, 3)) + 0.01)

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        described, kinds = self._examples(crops)
        chosen = rng.integers(len(kinds), size=count)
        return {
            "features": described[chosen].flatten(0, 1).float(),
            "kinds": kinds[chosen].flatten(),
        }

    def _examples(self, crops: Crops) -> tuple[Tensor, Tensor]:
        """(covers, 3, features, bands) and (covers, 3)."""
        if self._kept is None:
            described = np.empty((3 * self.covers, FEATURES, BANDS), np.float16)
            kinds = np.empty(len(described), np.int64)
            for start in range(0, self.covers, _SHARD):
                made = shard(crops, start, min(_SHARD, self.covers - start))
                for at, (jpeg, kind) in enumerate(made, 3 * start):
                    described[at], kinds[at] = features(jpeg), kind
            self._kept = (
                torch.from_numpy(described).unflatten(0, (-1, 3)),
                torch.from_numpy(kinds).view(-1, 3),
            )
        return self._kept

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        logits, kinds = self.network(batch["features"]), batch["kinds"]
        weights = torch.tensor([self.caution, *[1.0] * len(KINDS)], device=logits.device)
        return {
            "loss": functional.cross_entropy(logits, kinds, weights),
            "accuracy": (logits.argmax(1) == kinds).float().mean(),
        }

    def exports(self) -> dict[str, Export]:
        return {"detect": Export(self.network, {"features": torch.rand(1, FEATURES, BANDS)})}

    def traits(self) -> dict[str, Any]:
        return {"thresholds": self.thresholds}


def shard(crops: Crops, seed: int, covers: int) -> Iterator[tuple[Quantised, int]]:
    """Of scenes at their own scale, and of shrunk ones, which keep no trace of their files."""
    rng = np.random.default_rng(seed)

    def scenes(side: int, span: tuple[float, float] | None) -> list[Pixels]:
        drawn = (crops.draw(rng, 1, side, span)[0] for _ in range(1 + covers // 2))
        return [(255 * scene).round().byte().permute(1, 2, 0).numpy() for scene in drawn]

    kinds = scenes(_WHOLE_SIDE, None), scenes(_SHRUNK_SIDE, (0.6, 1))
    for _ in range(covers):
        yield from examples(kinds[rng.integers(2)], rng)
