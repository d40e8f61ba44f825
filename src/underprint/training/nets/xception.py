"""The networks of "High-Capacity Image Steganography Based on Improved Xception" (2020)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def normalised(layer: nn.Conv2d | nn.ConvTranspose2d, batch_norm: bool) -> nn.Sequential:
    """The layer with the paper's batch norm and initial weights, or bare with He's."""
    if not batch_norm:
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        return nn.Sequential(layer)
    layer.bias = None
    norm = nn.BatchNorm2d(layer.out_channels)
    nn.init.normal_(layer.weight, 0, 0.02)
    nn.init.normal_(norm.weight, 1, 0.02)
    return nn.Sequential(layer, norm)


def separable(inputs: int, outputs: int, batch_norm: bool) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        normalised(nn.Conv2d(inputs, outputs, 1), batch_norm),
    )


class XceptionBlock(nn.Module):
    """Two separable convolutions and a pool, beside a strided 1×1 skip. Halves the size."""

    def __init__(self, inputs: int, outputs: int, batch_norm: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(
            separable(inputs, outputs, batch_norm),
            nn.ReLU(inplace=True),
            separable(outputs, outputs, batch_norm),
            nn.MaxPool2d(3, 2, 1),
        )
        self.skip = normalised(nn.Conv2d(inputs, outputs, 1, 2), batch_norm)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.body(x) + self.skip(x))


class XceptionHiding(nn.Module):
    """A U: Xception blocks down, transposed convolutions up, joined by skips."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        widths: Sequence[int],
        batch_norm: bool = True,
        skips: bool = True,
    ) -> None:
        super().__init__()
        self.skips = skips
        self.multiple = 2 ** len(widths)
        self.reach = 5 * self.multiple
        self.stem = normalised(nn.Conv2d(inputs, widths[0], 4, 2, 1), batch_norm)
        self.down = nn.ModuleList(XceptionBlock(a, b, batch_norm) for a, b in pairwise(widths))
        rising = widths[::-1]
        joined = [rising[0], *(a + b * skips for a, b in pairwise(rising))]
        self.up = nn.ModuleList(
            normalised(nn.ConvTranspose2d(a, b, 4, 2, 1), batch_norm)
            for a, b in zip(joined, rising, strict=True)
        )
        self.head = nn.Conv2d(widths[0], outputs, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        levels = [torch.relu(self.stem(x))]
        for block in self.down:
            levels.append(block(levels[-1]))
        x = levels.pop()
        for layer in self.up:
            x = torch.relu(layer(x))
            if levels and self.skips:
                x = torch.cat([x, levels.pop()], 1)
        return self.head(x)


class XceptionReveal(nn.Module):
    """Plain 3×3 convolutions. With `fold` 2 they run on 2×2 pixels stacked as channels."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        widths: Sequence[int],
        batch_norm: bool = True,
        fold: int = 1,
    ) -> None:
        super().__init__()
        self.multiple = fold
        self.reach = fold * (len(widths) + 2)
        # A stride of `fold` over three times as many pixels is a 3×3 over the stacked ones.
        layers = [nn.Conv2d(inputs, widths[0], 3 * fold, fold, fold)]
        layers += [nn.Conv2d(a, b, 3, padding=1) for a, b in pairwise(widths)]
        self.body = nn.Sequential(
            *(normalised(layer, batch_norm).append(nn.ReLU(inplace=True)) for layer in layers)
        )
        self.head = nn.Conv2d(widths[-1], outputs * fold**2, 3, padding=1)
        self.unfold = nn.PixelShuffle(fold)

    def forward(self, x: Tensor) -> Tensor:
        return self.unfold(self.head(self.body(x)))
