"""The parts that DocSafe's encoder and decoders share."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.haar import haar, mix

GRID = 16  # bits along a side of the message
BANDS = ("G", "LL", "HL", "LH", "HH")
SOBEL_SUM = torch.tensor([[-2.0, -2, 0], [-2, 0, 2], [0, 2, 2]])  # along x plus along y
OPPONENT_AXES = torch.tensor([[0.33, 0.33, 0.33], [1.5, -1.5, 0], [0.75, 0.75, -1.5]])

Activation = Callable[[], nn.Module]


class Snake(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frequency = nn.Parameter(torch.tensor(0.5))

    def forward(self, x: Tensor) -> Tensor:
        return x + (self.frequency * x).sin().square() / self.frequency


def frequency_bands(picture: Tensor) -> Tensor:
    """(n, 3, h, w) -> (n, 15, h, w): the gradient, then its four Haar bands, as in `BANDS`."""
    gradient = F.conv2d(picture, SOBEL_SUM.to(picture).expand(3, 1, 3, 3), padding=1, groups=3)
    return torch.cat([gradient, F.interpolate(haar(gradient), scale_factor=2.0)], 1)


class Freq(nn.Module):
    """Weighs each band, and mixes them into `width` features.

    Only the `bands` named are kept. With `even`, they start equal and not as in `start`. With
    `colour`, the picture itself joins them, since a gradient says nothing of clipping or gamut.
    With `opponent`, the bands are of grey and two enlarged colour differences, not of R, G and B.
    """

    def __init__(
        self,
        start: Mapping[str, float],
        width: int = 32,
        bands: Sequence[str] = BANDS,
        even: bool = False,
        colour: bool = False,
        opponent: bool = False,
    ) -> None:
        super().__init__()
        if unknown := set(bands) - set(BANDS):
            raise ValueError(f"no band is called {min(unknown)!r}; use {', '.join(BANDS)}")
        self.width, self.colour = width, colour
        self.axes: Tensor
        self.register_buffer("axes", OPPONENT_AXES if opponent else torch.eye(3), persistent=False)
        weights = torch.tensor([1 / len(bands) if even else start.get(b, 0.0) for b in BANDS])
        kept = torch.tensor([float(band in bands) for band in BANDS])
        self.weights = nn.Parameter(weights.repeat_interleave(3))
        self.kept: Tensor
        self.register_buffer("kept", kept.repeat_interleave(3), persistent=False)
        self.mix = nn.Conv2d(15 + 3 * colour, width, 1, bias=False)

    def forward(self, picture: Tensor) -> Tensor:
        bands = frequency_bands(mix(self.axes, picture)) * (self.weights * self.kept)[:, None, None]
        return self.mix(torch.cat([bands, (picture - 0.5) / 4], 1) if self.colour else bands)

    def shares(self) -> dict[str, float]:
        """Each band's part of the summed size of the learned weights."""
        sizes = (self.weights * self.kept).detach().abs().view(-1, 3).sum(1)
        return dict(zip(BANDS, (sizes / sizes.sum().clamp(min=1e-9)).tolist(), strict=True))


def normed(convolution: nn.Conv2d | nn.ConvTranspose2d, *after: nn.Module) -> nn.Sequential:
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), *after)


def down(inputs: int, outputs: int, halve: bool = True, norm: bool = True) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3 + halve, 1 + halve, 1, bias=False)
    return (normed if norm else nn.Sequential)(convolution, nn.LeakyReLU(0.2))


def up(inputs: int, outputs: int, activation: Activation, dropout: bool = False) -> nn.Sequential:
    convolution = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
    return normed(convolution, nn.Dropout(0.5 * dropout), activation())


class Gate(nn.Module):
    """A skip connection, weighed by attention from the map at half its size."""

    def __init__(self, skip: int, coarse: int, outputs: int, activation: Activation) -> None:
        super().__init__()
        self.signal = normed(
            nn.Conv2d(coarse, skip, 1, bias=False),
            activation(),
            nn.Conv2d(skip, skip, 1),
            nn.Conv2d(skip, skip, 3, padding=1),
        )
        self.theta = nn.Conv2d(skip, skip, 2, 2)
        self.psi = nn.Conv2d(skip, 1, 1)
        self.output = normed(nn.Conv2d(skip, outputs, 1))

    def forward(self, skip: Tensor, coarse: Tensor) -> Tensor:
        attention = self.psi(F.relu(self.theta(skip) + self.signal(coarse))).sigmoid()
        return self.output(skip * F.interpolate(attention, scale_factor=2.0, mode="bilinear"))


class AttentionVNet(nn.Module):
    """A U with gated skips, which ends at its input's size with `last` features.

    `ups` and `gates` are the widths of each step back up, and the first `dropouts` have dropout.
    """

    def __init__(
        self,
        inputs: int,
        downs: Sequence[int],
        ups: Sequence[int],
        gates: Sequence[int],
        last: int,
        dropouts: int,
        activation: Activation,
        norm_first: bool = True,
    ) -> None:
        super().__init__()
        self.downs = nn.ModuleList(
            down(a, b, norm=norm_first or depth > 0)
            for depth, (a, b) in enumerate(pairwise([inputs, *downs]))
        )
        self.ups, self.gates = nn.ModuleList(), nn.ModuleList()
        width = downs[-1]
        for step, (skip, rise, gated) in enumerate(zip(downs[-2::-1], ups, gates, strict=True)):
            self.ups.append(up(width, rise, activation, step < dropouts))
            self.gates.append(Gate(skip, width, gated, activation))
            width = rise + gated
        self.last = up(width, last, activation)

    def forward(self, x: Tensor) -> Tensor:
        skips = [x := layer(x) for layer in self.downs]
        for skip, rise, gate in zip(skips[-2::-1], self.ups, self.gates, strict=True):
            x = torch.cat([rise(x), gate(skip, x)], 1)
        return self.last(x)
