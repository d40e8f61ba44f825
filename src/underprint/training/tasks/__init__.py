"""Tasks: each is one method's forward pass and loss."""

import hashlib
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from underprint.errors import InputError
from underprint.hiding.picture.header import READER_BYTES
from underprint.training.data import Crops
from underprint.training.recipe import Recipe

TASKS = {
    "docsafe": "docsafe:DocSafeTask",
    "detector": "detector:DetectorTask",
    "baluja": "baselines:BalujaTask",
    "hidden": "baselines:HiddenTask",
    "hinet": "baselines:HinetTask",
    "jpeg-detector": "jpeg_detector:JpegDetectorTask",
    "modem": "modem:ModemTask",
    "pusnet": "baselines:PusnetTask",
    "stegavision": "picture:StegaVisionTask",
    "stylestega": "stylestega:StyleStegaTask",
    "stylestega-codec": "stylestega:CodecTask",
    "stylizer": "stylizer:AdainTask",
    "stylizer-steered": "stylizer:SteeredTask",
    "weng": "baselines:WengTask",
    "xception": "picture:XceptionTask",
}


@dataclass(frozen=True)
class Export:
    """A network to ship, with an example of each named input, in `forward`'s order.

    Every axis but the second (the channels) stays free.
    """

    network: nn.Module
    inputs: dict[str, Tensor]


class Task(nn.Module):
    def prepare(self, crops: Crops) -> None:
        """Fit whatever is not learned by steps. Called once, before a run's first."""

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        """One batch, as the keyword arguments of `forward`.

        Beside a GPU it runs in other processes, so it may not use or change the weights.
        """
        raise NotImplementedError

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        """The "loss" and any figures to log. `progress` runs from 0 to 1."""
        raise NotImplementedError

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The optimiser's groups. One with a "share" learns at that share of the rate."""
        return [{"params": [weight for weight in self.parameters() if weight.requires_grad]}]

    def exports(self) -> dict[str, Export]:
        raise NotImplementedError

    def traits(self) -> dict[str, Any]:
        """What a caller must know to run the exports; it goes on the card."""
        return {}


def picture_traits(revealer: nn.Module, multiple: int, reach: int) -> dict[str, Any]:
    """A picture method's traits. Its `reader` changes with the revealing weights alone."""
    digest = hashlib.sha256()
    for weight in revealer.state_dict().values():
        digest.update(weight.numpy().tobytes())
    return {"multiple": multiple, "reach": reach, "reader": digest.digest()[:READER_BYTES].hex()}


def build_task(recipe: Recipe) -> Task:
    if recipe.task not in TASKS:
        raise InputError(f"no task {recipe.task!r}; choose from {', '.join(TASKS)}")
    module, name = TASKS[recipe.task].split(":")
    torch.manual_seed(recipe.seed)
    task = getattr(import_module(f"{__name__}.{module}"), name)
    try:
        return task(**recipe.settings)
    except (TypeError, ValueError, KeyError, IndexError, RuntimeError) as error:
        raise InputError(f"the settings of {recipe.name} are not valid: {error}") from error
