"""Telling a crop from the same crop with ±1 changes, and with a picture in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underprint.arrays import Pixels
from underprint.detection import histories, simulations
from underprint.detection.cells import CELL, MARGIN
from underprint.hiding import hiding_method
from underprint.hiding.costs import hill_levels
from underprint.hiding.picture.layout import Layout
from underprint.hiding.picture.method import PictureMethod
from underprint.training.data import Crops
from underprint.training.nets.detector import Detector
from underprint.training.tasks import Export, Task

_SIDE = 64  # of what is embedded in: a multiple of every picture network's block
_SEEN = 3 * CELL + 2 * MARGIN
_KINDS = ("plus_minus_one", "picture_network")


class DetectorTask(Task):
    """Every kind is made from the same cover, so a picture's source says nothing of its label.

    `changes` bounds the share of samples that ±1 embedding moves. Only `laden_share` of the covers
    also get a hidden picture, which is the easier kind. The shipped picture networks in `methods`
    hide `real_share` of those, and random linear codes the rest.
    """

    def __init__(
        self,
        widths: tuple[int, int, int],
        changes: tuple[float, float],
        methods: Sequence[str],
        laden_share: float,
        real_share: float,
    ) -> None:
        super().__init__()
        self.network = Detector(len(_KINDS), widths)
        self.changes, self.laden_share, self.real_share = changes, laden_share, real_share
        self.methods: list[PictureMethod] = []
        for name in methods:
            if not isinstance(method := hiding_method(name), PictureMethod) or name == "stylestega":
                raise ValueError(f"{name} does not hide a picture in a plain cover")
            self.methods.append(method)

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        sets: dict[str, list[Pixels]] = {name: [] for name in ("clean", *_KINDS)}
        for index in range(count):
            cover = _cover(crops, rng)
            rgb = np.ascontiguousarray(np.broadcast_to(cover, (_SIDE, _SIDE, 3)))
            made = [rgb, self._changed(rgb if rng.random() < 0.1 else cover, rng)]
            if index < self.laden_share * count:
                made.append(self._laden(rgb, _scene(crops, rng), rng))
            # Most pictures keep their JPEG or network blocks on the cells' grid.
            top, left = rng.integers(_SIDE - _SEEN, size=2) if rng.random() < 0.3 else (6, 6)
            for kind, crop in zip(sets.values(), np.broadcast_arrays(*made), strict=False):
                kind.append(crop[top : top + _SEEN, left : left + _SEEN])
        return {
            name: torch.from_numpy(np.stack(kind)).permute(0, 3, 1, 2).float()
            for name, kind in sets.items()
        }

    def _changed(self, cover: Pixels, rng: np.random.Generator) -> Pixels:
        share = np.exp(rng.uniform(*np.log(self.changes)))
        way = rng.random()
        if way < 0.15:
            return simulations.lsb_replacement(cover, 2 * share, rng)
        if way < 0.8:
            return simulations.plus_minus_one(cover, share, rng)
        ease = 2 ** (hill_levels(np.ascontiguousarray(cover)) / -4)
        return simulations.plus_minus_one(cover, np.minimum(share * ease / ease.mean(), 2 / 3), rng)

    def _laden(self, cover: Pixels, secret: Pixels, rng: np.random.Generator) -> Pixels:
        if self.methods and rng.random() < self.real_share:
            method = self.methods[rng.integers(len(self.methods))]
            return method.embed(cover, secret, Layout.plan((_SIDE, _SIDE), (_SIDE, _SIDE), _SIDE))
        if rng.random() < 0.2:
            return simulations.low_bits(cover, secret, int(rng.choice([2, 3, 4, 4, 4])))
        return simulations.woven(cover, secret, rng)

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        odds = self.network(torch.cat(list(batch.values()))).mean((2, 3))
        cleans, *stegos = odds.split([len(kind) for kind in batch.values()])
        figures, losses = {}, []
        for kind, name in enumerate(_KINDS):
            clean, stego = cleans[:, kind], stegos[kind][:, kind]
            # A false flag costs double, since few may be raised.
            losses += [2 * functional.softplus(clean).mean(), functional.softplus(-stego).mean()]
            figures[name] = ((clean < 0).float().mean() + (stego > 0).float().mean()) / 2
        return {"loss": torch.stack(losses).mean(), **figures}

    def exports(self) -> dict[str, Export]:
        return {"detect": Export(self.network, {"samples": torch.rand(1, 3, _SEEN, _SEEN)})}

    def traits(self) -> dict[str, Any]:
        return {"kinds": list(_KINDS)}


def _scene(crops: Crops, rng: np.random.Generator, side: int = _SIDE) -> Pixels:
    return histories.rounded(255 * crops.draw(rng, 1, side)[0].permute(1, 2, 0).numpy())


def _cover(crops: Crops, rng: np.random.Generator) -> Pixels:
    """At its own scale or resized, which also makes a lossy picture like a lossless one."""
    scale = rng.choice([1, rng.uniform(0.5, 1.5), rng.uniform(1.5, 3.5)], p=[0.5, 0.1, 0.4])
    scene = _scene(crops, rng, round(scale * _SIDE))
    if rng.random() < 0.5:
        scene = np.ascontiguousarray(scene.swapaxes(0, 1))
    if scale != 1:
        scene = histories.resized(scene, _SIDE, rng)
    return histories.aged(np.ascontiguousarray(scene), rng)
