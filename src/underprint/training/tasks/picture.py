"""Hiding one picture in another with a pair of networks."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from underprint.training.data import Crops
from underprint.training.nets.hider import Hider, Revealer
from underprint.training.nets.shortcut import LinearShortcut
from underprint.training.nets.xception import XceptionHiding, XceptionReveal
from underprint.training.tasks import Export, Task


class PictureTask(Task):
    """A subclass names the two networks; `hide` and `reveal` hold their arguments.

    The defaults are the papers' plain set-up. The rest help small models to train quickly:
    `residual` scales a change to the cover in place of drawing the stego; `high_pass` adds
    high-passed inputs; `shortcut` holds the arguments of a `LinearShortcut`; `rounding` shows
    the reveal network the 8-bit stego; `log_loss` averages each picture's log MSE.
    """

    hiding_network: Any
    reveal_network: Any

    def __init__(
        self,
        crop: int,
        hide: dict[str, Any],
        reveal: dict[str, Any],
        secret_weight: float = 0.75,
        span: tuple[float, float] | None = None,
        residual: float = 0.0,
        high_pass: bool = False,
        shortcut: dict[str, Any] | None = None,
        rounding: bool = False,
        log_loss: bool = False,
    ) -> None:
        super().__init__()
        self.crop, self.span, self.secret_weight = crop, span, secret_weight
        self.rounding, self.log_loss = rounding, log_loss
        linear = LinearShortcut(**shortcut) if shortcut else None
        self.hider = Hider(partial(self.hiding_network, **hide), residual, high_pass, linear)
        self.revealer = Revealer(partial(self.reveal_network, **reveal), high_pass, linear)
        networks = self.hider.network, self.revealer.network
        self.multiple = math.lcm(linear.block if linear else 1, *(n.multiple for n in networks))
        self.reach = max(n.reach for n in networks) + high_pass
        if crop % self.multiple:
            raise ValueError(f"crop must be a multiple of {self.multiple}")

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        return {name: crops.draw(rng, count, self.crop, self.span) for name in ("cover", "secret")}

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        stego = self.hider.unrounded(batch["cover"], batch["secret"])
        if self.rounding:
            stego = stego + (self.hider.round(stego.detach()) - stego.detach())
        cover_error, secret_error = (
            (result - batch[name]).square().mean((1, 2, 3))
            for name, result in (("cover", stego), ("secret", self.revealer(stego)))
        )
        loss = self._mean(cover_error) + self.secret_weight * self._mean(secret_error)
        return {
            "loss": loss.log() if self.log_loss else loss,
            "cover_psnr": -10 * cover_error.detach().log10().mean(),
            "secret_psnr": -10 * secret_error.detach().log10().mean(),
        }

    def _mean(self, errors: Tensor) -> Tensor:
        # The floor of one grey level keeps flat crops from ruling the gradient. The logs are
        # undone before the two are added: a decibel of one buys about a decibel of the other,
        # so a sum of logs would settle nowhere.
        return (errors + 255**-2).log().mean().exp() if self.log_loss else errors.mean()

    def exports(self) -> dict[str, Export]:
        cover, secret = torch.rand(2, 1, 3, 2 * self.multiple, 2 * self.multiple)
        return {
            "hide": Export(self.hider, {"cover": cover, "secret": secret}),
            "reveal": Export(self.revealer, {"stego": cover}),
        }

    def traits(self) -> dict[str, Any]:
        return {"multiple": self.multiple, "reach": self.reach}


class XceptionTask(PictureTask):
    hiding_network = XceptionHiding
    reveal_network = XceptionReveal
