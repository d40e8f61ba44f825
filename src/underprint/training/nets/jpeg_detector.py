"""The JPEG detector's network: the same layers for every band of modes, and then their mean."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class JpegDetector(nn.Module):
    """(batch, features, bands) -> (batch, 1 + kinds): logits, the clean picture's first."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, features: int, bands: int, kinds: int, width: int, depth: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("deviation", torch.ones(features))
        self.embed = nn.Linear(features, width)
        self.band = nn.Parameter(0.1 * torch.randn(bands * width))
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(depth)))
        self.shares = nn.Linear(width, 4)
        self.head = nn.Sequential(
            nn.Linear(4 * width, 2 * width), nn.SiLU(), nn.Linear(2 * width, 1 + kinds)
        )

    def forward(self, features: Tensor) -> Tensor:
        bands = self.embed((features.transpose(1, 2) - self.mean) / self.deviation)
        bands = self.blocks(bands + self.band.view(-1, self.embed.out_features))
        return self.head((self.shares(bands).softmax(1).transpose(1, 2) @ bands).flatten(1))


class _Block(nn.Module):
    """Gated, since a ratio of counts means as much as the counts are large."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own, self.others = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, bands: Tensor) -> Tensor:
        value, gate = (self.own(bands) + self.others(bands.mean(1, keepdim=True))).chunk(2, 2)
        return bands + self.out(value * functional.sigmoid(gate) * functional.sigmoid(value))
