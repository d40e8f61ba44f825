"""The inputs and outputs around any pair of picture-hiding networks.

A network takes its numbers of input and output channels first, ends in a linear `head`, and
states the `multiple` that its sides must have and its `reach` in pixels.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from underprint.training.nets.shortcut import (
    LinearShortcut,
    fit_by_brightness,
    round_by_brightness,
    with_headroom,
)

Network = Callable[[int, int], Any]

SECRET_STEP = 0.1  # the scale of a network's correction to a secret that the shortcut carries
BAND_SIZES = (2, 4, 8)  # pixels; each band holds the detail between one size and the last
CORRECTIONS = 3 + len(BAND_SIZES)


def with_detail(x: Tensor) -> Tensor:
    """The centred picture beside its high-pass, compressed so that faint detail counts."""
    blurred = nn.functional.avg_pool2d(nn.functional.pad(x, (1, 1, 1, 1), "replicate"), 3, 1)
    detail = 48 * (x - blurred)
    return torch.cat([x - 0.5, detail * (1 + detail.abs()).rsqrt()], 1)


def corrected(secret: Tensor, output: Tensor) -> Tensor:
    """Add a network's first three channels, and scale each band of detail by one of the rest.

    Raising faint detail above the rounding noise, and lowering it again, is a product that
    small networks are slow to learn as a sum.
    """
    result, finer = secret + SECRET_STEP * output[:, :3], secret
    for channel, size in enumerate(BAND_SIZES, 3):
        pooled = nn.functional.avg_pool2d(secret, size)
        coarser = nn.functional.interpolate(pooled, scale_factor=size, mode="bilinear")
        result = result + output[:, channel : channel + 1] * (finer - coarser)
        finer = coarser
    return result


def _start_at_zero(head: nn.Module) -> None:
    for parameter in head.parameters():
        nn.init.zeros_(parameter)


def _run(network: nn.Module, x: Tensor, high_pass: bool) -> Tensor:
    x = with_detail(x) if high_pass else x
    return network(x.contiguous(memory_format=torch.channels_last)).float()


class Hider(nn.Module):
    """Cover and secret -> stego, all (N, 3, H, W) in [0, 1]; rounded to 8 bits in use."""

    def __init__(
        self, network: Network, residual: float, high_pass: bool, shortcut: LinearShortcut | None
    ) -> None:
        super().__init__()
        self.residual, self.high_pass, self.shortcut = residual, high_pass, shortcut
        self.network = network(12 if high_pass else 6, 3 + CORRECTIONS if shortcut else 3)
        if shortcut:
            _start_at_zero(self.network.head)

    def forward(self, cover: Tensor, secret: Tensor) -> Tensor:
        stego = self.unrounded(cover, secret)
        return stego if self.training else self.round(stego)

    def unrounded(self, cover: Tensor, secret: Tensor) -> Tensor:
        output = _run(self.network, torch.cat([cover, secret], 1), self.high_pass)
        if self.shortcut is None:
            return (
                (cover + self.residual * output).clamp(0, 1) if self.residual else output.sigmoid()
            )
        # Half precision is too coarse for a signal of one grey level.
        with torch.autocast(cover.device.type, enabled=False):
            cover = with_headroom(cover) + self.residual * output[:, :3]
            secret = corrected(secret, output[:, 3:])
            return fit_by_brightness(self.shortcut.embed(cover, secret))

    def round(self, stego: Tensor) -> Tensor:
        return round_by_brightness(stego) if self.shortcut else (255 * stego).round() / 255


class Revealer(nn.Module):
    """Stego -> secret, both (N, 3, H, W); the caller clips the secret to [0, 1]."""

    def __init__(self, network: Network, high_pass: bool, shortcut: LinearShortcut | None) -> None:
        super().__init__()
        self.high_pass, self.shortcut = high_pass, shortcut
        self.network = network(6 if high_pass else 3, CORRECTIONS if shortcut else 3)
        if shortcut:
            _start_at_zero(self.network.head)

    def forward(self, stego: Tensor) -> Tensor:
        if self.shortcut is None:
            return _run(self.network, stego, self.high_pass).sigmoid()
        with torch.autocast(stego.device.type, enabled=False):
            estimate = self.shortcut.extract(stego)
        return corrected(estimate, _run(self.network, estimate, self.high_pass))
