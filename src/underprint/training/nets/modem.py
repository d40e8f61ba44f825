"""The stamp's modem: two small local networks that work on a frame of two pixels a chip.

Both are adaptive filters. A bank of band-pass filters is divided by its local energy, and a
coarse context branch, which sees that energy and the local colour, sets the gain of each filter.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# Rows: grey, red against green, yellow against blue. Each has unit gain on its own axis.
OPPONENT = torch.tensor([[1 / 3, 1 / 3, 1 / 3], [0.41, -0.41, 0.0], [0.24, 0.24, -0.48]])


class FilterBank(nn.Module):
    """Frame (n, 3, 2h, 2w) -> normalised bands (n, width, h, w), context at half of that size."""

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        axis = torch.arange(width) * 4 // width  # half grey, a quarter on each colour axis
        axis = (axis - 1).clamp(min=0)
        taper = torch.tensor([0.15, 0.5, 1, 1, 0.5, 0.15])
        patches = torch.randn(width, 3, 3, 3).repeat_interleave(2, 2).repeat_interleave(2, 3)
        kernels = patches * taper * taper[:, None] * (0.03 + F.one_hot(axis, 3)[..., None, None])
        self.kernels = nn.Parameter(kernels * 0.25)
        self.pooling = nn.Parameter(torch.where(axis[:, None] == axis, 0.0, -4.0))
        self.context = nn.Sequential(
            nn.Conv2d(width + 3, context, 1),
            nn.ReLU(),
            nn.Conv2d(context, context, 3, padding=1),
            nn.ReLU(),
        )
        self.opponent: Tensor
        self.register_buffer("opponent", OPPONENT * 255 / 4, persistent=False)

    def forward(self, frame: Tensor) -> tuple[Tensor, Tensor]:
        kernels = self.kernels - self.kernels.mean((2, 3), keepdim=True)
        # Half precision is too coarse for a mark of under one level on the picture itself.
        with torch.autocast(frame.device.type, enabled=False):
            kernels = torch.einsum("oaij,ac->ocij", kernels, self.opponent)
            bands = F.conv2d(F.pad(frame, (2, 2, 2, 2), mode="replicate"), kernels, stride=2)
        energy = F.avg_pool2d(bands * bands, 4, 2, 1)
        energy = F.conv2d(energy, self.pooling.softmax(1)[..., None, None]) + 0.01
        colour = F.avg_pool2d(frame, 4) * 4 - 2
        context = self.context(torch.cat([energy.log() * 0.5, colour], 1))
        return bands.to(energy.dtype) * enlarge(energy.rsqrt()), context


class GatedLayer(nn.Module):
    """A residual convolution beside a straight path, each under a gain from the context."""

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1)
        self.mix = nn.Conv2d(width, width, 1, bias=False)
        self.gain = nn.Conv2d(context, width, 1)

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        features = features + self.mix(F.relu(self.convolution(features)))
        return features * enlarge(2 * self.gain(context).sigmoid())


class Modulator(nn.Module):
    """(frame, chips, masking) -> a mark with one pixel a chip, in grey or in RGB, of no set scale.

    The residual is the mark times the masking, so an even mark is about evenly visible.
    """

    def __init__(self, width: int, context: int, depth: int, carrier: Sequence[float]) -> None:
        super().__init__()
        self.bank = FilterBank(width, context)
        self.allowance = nn.Conv2d(1, context, 4, 2, 1)
        self.shaping = nn.Conv2d(1, width, 5, padding=2, bias=False)
        self.layers = nn.ModuleList(GatedLayer(width, context) for _ in range(depth))
        self.head = nn.Conv2d(width, len(carrier), 3, padding=1, bias=False)
        self.carrier = nn.Conv2d(context, len(carrier), 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.carrier.weight)
        self.carrier.bias = nn.Parameter(torch.tensor(carrier))

    def forward(self, frame: Tensor, chips: Tensor, masking: Tensor) -> Tensor:
        bands, context = self.bank(frame)
        context = F.relu(context + self.allowance(masking.log() - 0.6))
        features = 0.5 * bands + self.shaping(chips)
        for layer in self.layers:
            features = layer(features, context)
        return self.head(features) + chips * enlarge(self.carrier(context))


class Demodulator(nn.Module):
    """Frame -> the expected value of each chip, near 0 where it cannot tell: (n, 1, h, w)."""

    def __init__(self, width: int, context: int, depth: int) -> None:
        super().__init__()
        self.bank = FilterBank(width, context)
        self.layers = nn.ModuleList(GatedLayer(width, context) for _ in range(depth))
        self.head = nn.Conv2d(width, 1, 3, padding=1, bias=False)

    def forward(self, frame: Tensor) -> Tensor:
        features, context = self.bank(frame)
        for layer in self.layers:
            features = layer(features, context)
        return self.head(features)


def enlarge(coarse: Tensor) -> Tensor:
    return F.interpolate(coarse, scale_factor=2.0)
