"""Hiding one picture in another with a pair of networks."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from underprint.training.data import Crops
from underprint.training.nets.hider import Hider, Network, Revealer, Wiring
from underprint.training.nets.layers import start_linear
from underprint.training.nets.shortcut import LinearShortcut
from underprint.training.nets.stegavision import StegaVisionHiding, StegaVisionReveal
from underprint.training.nets.xception import XceptionHiding, XceptionReveal
from underprint.training.tasks import Export, Task, picture_traits

Terms = dict[str, Tensor]


class PairTask(Task):
    """The loss of any `hider` and `revealer`: the cover's MSE plus a weight times the secret's.

    `log_loss` averages the pictures' errors as logarithms, as PSNR does. `reach` stands in for
    how far the networks could see, since trained ones use less and tiles must overlap by it.
    """

    hider: Any
    revealer: nn.Module

    def __init__(
        self,
        crop: int,
        span: tuple[float, float] | None = None,
        secret_weight: float = 0.75,
        log_loss: bool = False,
        reach: int | None = None,
    ) -> None:
        super().__init__()
        self.crop, self.span, self.reach = crop, span, reach
        self.secret_weight, self.log_loss = secret_weight, log_loss

    def set_grid(self, multiple: int, reach: int) -> None:
        """State what the networks need their sides to be multiples of, and how far they see."""
        if self.crop % multiple:
            raise ValueError(f"crop must be a multiple of {multiple}")
        self.multiple, self.full_reach = multiple, reach

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> Terms:
        return {name: crops.draw(rng, count, self.crop, self.span) for name in ("cover", "secret")}

    def stego(self, cover: Tensor, secret: Tensor) -> Tensor:
        """What the revealer is shown in training."""
        return self.hider(cover, secret)

    def further(self, progress: float, cover: Tensor, stego: Tensor) -> Terms:
        """A method's own figures. A "loss" joins the MSEs; one "apart" trains other weights."""
        return {}

    def forward(self, progress: float, **batch: Tensor) -> Terms:
        cover, secret = batch["cover"], batch["secret"]
        stego = self.stego(cover, secret)
        cover_error, secret_error = errors(stego, cover), errors(self.revealer(stego), secret)
        further = self.further(progress, cover, stego)
        loss = self.average(cover_error) + self.secret_weight * self.average(secret_error)
        loss = loss + further.pop("loss", 0)
        return {
            "loss": (loss.log() if self.log_loss else loss) + further.pop("apart", 0),
            "cover_psnr": decibels(cover_error),
            "secret_psnr": decibels(secret_error),
            **further,
        }

    def average(self, errors: Tensor) -> Tensor:
        # The floor of one grey level keeps flat crops from ruling the gradient. The logs are
        # undone before the two are added: a decibel of one buys about a decibel of the other,
        # so a sum of logs would settle nowhere.
        return (errors + 255**-2).log().mean().exp() if self.log_loss else errors.mean()

    def exports(self) -> dict[str, Export]:
        side = max(32, 2 * self.multiple)
        cover, secret = torch.rand(2, 1, 3, side, side)
        return {
            "hide": Export(self.hider, {"cover": cover, "secret": secret}),
            "reveal": Export(self.revealer, {"stego": cover}),
        }

    def traits(self) -> dict[str, Any]:
        return picture_traits(self.revealer, self.multiple, self.reach or self.full_reach)


class PictureTask(PairTask):
    """A subclass names the two networks; `hide` and `reveal` hold their arguments.

    The defaults are the papers' plain set-up. The rest help small models to train quickly;
    docs/baselines.md explains each.
    """

    hiding_network: Any
    reveal_network: Any

    def __init__(
        self,
        hide: dict[str, Any],
        reveal: dict[str, Any],
        ending: str = "sigmoid",
        residual: float = 0.0,
        bands: bool = False,
        high_pass: bool = False,
        linear_start: bool = False,
        rounding: bool = False,
        spare_colour: bool = False,
        shortcut: dict[str, Any] | None = None,
        **loss: Any,
    ) -> None:
        super().__init__(**loss)
        if shortcut and (bands or linear_start):
            raise ValueError("the shortcut goes with neither bands nor linear_start")
        self.rounding, self.wiring = rounding, Wiring(bands, high_pass, ending)
        linear = LinearShortcut(**shortcut) if shortcut else None
        hiding, revealing = self.networks(hide, reveal)
        self.hider = Hider(hiding, self.wiring, residual, spare_colour, linear)
        self.revealer = Revealer(revealing, self.wiring, linear)
        networks, scale = (self.hider.network, self.revealer.network), self.wiring.scale
        for network in networks if linear_start else ():
            start_linear(network)
        self.set_grid(
            math.lcm(linear.block if linear else 1, *(scale * n.multiple for n in networks)),
            scale * max(n.reach for n in networks) + high_pass,
        )

    def networks(self, hide: dict[str, Any], reveal: dict[str, Any]) -> tuple[Network, Network]:
        return partial(self.hiding_network, **hide), partial(self.reveal_network, **reveal)

    def stego(self, cover: Tensor, secret: Tensor) -> Tensor:
        stego = self.hider.unrounded(cover, secret)
        if not self.rounding:
            return stego
        return stego + (self.hider.round(stego.detach()) - stego.detach())


class XceptionTask(PictureTask):
    hiding_network = XceptionHiding
    reveal_network = XceptionReveal


class StegaVisionTask(PictureTask):
    """`block` holds the arguments that all blocks share, among them the `attention`."""

    hiding_network = StegaVisionHiding
    reveal_network = StegaVisionReveal

    def __init__(
        self, hide: dict[str, Any], reveal: dict[str, Any], block: dict[str, Any], **rest: Any
    ) -> None:
        super().__init__(hide | block, reveal | block, **rest)


def errors(pictures: Tensor, targets: Tensor) -> Tensor:
    """Each picture's MSE: (N,)."""
    return (pictures - targets).square().mean((1, 2, 3))


def decibels(errors: Tensor) -> Tensor:
    return -10 * errors.detach().clamp_min(1e-8).log10().mean()
