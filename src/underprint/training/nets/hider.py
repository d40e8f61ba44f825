"""The inputs and outputs around any pair of picture-hiding networks.

A network takes its numbers of input and output channels first, ends in a linear `head`, and
states the `multiple` that its sides must have and its `reach` in pixels.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from underprint.training.nets.haar import OPPONENT_BANDS, haar, mix, unhaar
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
# The usual size in photos of each opponent colour, in the low band and then the detail bands.
BAND_UNITS = torch.tensor([200.0, 70, 40, *[40, 10, 10] * 3]) / 255
ENDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": torch.sigmoid,
    "tanh": lambda x: (x.tanh() + 1) / 2,
    "linear": lambda x: x + 0.5,
}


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


class Wiring(nn.Module):
    """What both ends share: how pictures enter a network, and how its output leaves it.

    With `bands`, networks run at half size on Haar bands of opponent colours, each in units of
    its usual size. `high_pass` adds high-passed inputs. `ending` is the paper's last activation.
    """

    def __init__(self, bands: bool, high_pass: bool, ending: str) -> None:
        super().__init__()
        if ending not in ENDINGS:
            raise ValueError(f"ending must be one of {', '.join(ENDINGS)}")
        self.bands, self.high_pass, self.ending = bands, high_pass, ending
        self.scale = 2 if bands else 1
        self.inputs = 3 * self.scale**2 * (1 + high_pass)
        self.outputs = 3 * self.scale**2
        if bands and high_pass:
            raise ValueError("bands and high_pass exclude each other")

    def enter(self, *pictures: Tensor) -> Tensor:
        x = torch.cat([self._features(picture) for picture in pictures], 1)
        return x.contiguous(memory_format=torch.channels_last)

    def change(self, output: Tensor) -> Tensor:
        """A network's output as something to add to a picture."""
        output = output.float()
        return unhaar(mix(OPPONENT_BANDS.T, output)) if self.bands else output

    def picture(self, output: Tensor) -> Tensor:
        """A network's output as a picture."""
        output = output.float()
        if self.bands:
            output = unhaar(mix(OPPONENT_BANDS.T * BAND_UNITS, output))
        return ENDINGS[self.ending](output)

    def _features(self, picture: Tensor) -> Tensor:
        if self.bands:
            return mix(OPPONENT_BANDS / BAND_UNITS[:, None], haar(picture - 0.5))
        if self.high_pass:
            return with_detail(picture)
        return 2 * picture - 1 if self.ending == "tanh" else picture


def _start_at_zero(head: nn.Module) -> None:
    for parameter in head.parameters():
        nn.init.zeros_(parameter)


class Hider(nn.Module):
    """Cover and secret -> stego, all (N, 3, H, W) in [0, 1]; rounded to 8 bits in use."""

    def __init__(
        self,
        network: Network,
        wiring: Wiring,
        residual: float,
        spare_colour: bool,
        shortcut: LinearShortcut | None,
    ) -> None:
        super().__init__()
        self.wiring, self.residual, self.shortcut = wiring, residual, shortcut
        self.spare_colour = spare_colour or shortcut is not None
        self.network = network(2 * wiring.inputs, 3 + CORRECTIONS if shortcut else wiring.outputs)
        if shortcut:
            _start_at_zero(self.network.head)

    def forward(self, cover: Tensor, secret: Tensor) -> Tensor:
        stego = self.unrounded(cover, secret)
        return stego if self.training else self.round(stego)

    def unrounded(self, cover: Tensor, secret: Tensor) -> Tensor:
        output = self.network(self.wiring.enter(cover, secret)).float()
        # Half precision is too coarse for a signal of one grey level.
        with torch.autocast(cover.device.type, enabled=False):
            cover = with_headroom(cover) if self.spare_colour else cover
            if self.shortcut:
                cover = cover + self.residual * output[:, :3]
                stego = self.shortcut.embed(cover, corrected(secret, output[:, 3:]))
            elif self.residual:
                stego = cover + self.residual * self.wiring.change(output)
            else:
                stego = self.wiring.picture(output)
            return fit_by_brightness(stego) if self.spare_colour else stego.clamp(0, 1)

    def round(self, stego: Tensor) -> Tensor:
        return round_by_brightness(stego) if self.spare_colour else (255 * stego).round() / 255


class Revealer(nn.Module):
    """Stego -> secret, both (N, 3, H, W); the caller clips the secret to [0, 1]."""

    def __init__(self, network: Network, wiring: Wiring, shortcut: LinearShortcut | None) -> None:
        super().__init__()
        self.wiring, self.shortcut = wiring, shortcut
        self.network = network(wiring.inputs, CORRECTIONS if shortcut else wiring.outputs)
        if shortcut:
            _start_at_zero(self.network.head)

    def forward(self, stego: Tensor) -> Tensor:
        if self.shortcut is None:
            return self.wiring.picture(self.network(self.wiring.enter(stego)))
        with torch.autocast(stego.device.type, enabled=False):
            estimate = self.shortcut.extract(stego)
        return corrected(estimate, self.network(self.wiring.enter(estimate)).float())


class Denoiser(nn.Module):
    """Noisy picture -> picture, less what the network takes for noise of about this deviation."""

    def __init__(self, network: nn.Module, wiring: Wiring, noise: float) -> None:
        super().__init__()
        self.network, self.wiring, self.noise = network, wiring, noise

    def forward(self, noisy: Tensor) -> Tensor:
        return noisy - self.noise * self.wiring.change(self.network(self.wiring.enter(noisy)))
