"""The U-Net of Weng et al.'s "High-Capacity Convolutional Video Steganography" (2019)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from underprint.training.nets.layers import Conv


class WengHiding(nn.Module):
    """Each level halves the size with a 4×4 convolution; transposed ones mirror them."""

    def __init__(
        self, inputs: int, outputs: int, widths: Sequence[int], batch_norm: bool = True
    ) -> None:
        super().__init__()
        self.multiple = 2 ** len(widths)
        self.reach = 3 * self.multiple
        self.stem = _level(Conv(inputs, widths[0], 4, 2, signed=inputs), False)
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for depth, (outer, inner) in enumerate(pairwise(widths), 2):
            innermost = depth == len(widths)
            self.down.append(_level(Conv(outer, inner, 4, 2), batch_norm and not innermost))
            rise = nn.ConvTranspose2d(inner if innermost else 2 * inner, outer, 4, 2, 1)
            self.up.insert(0, _level(rise, batch_norm))
        self.head = nn.ConvTranspose2d(2 * widths[0], outputs, 4, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        levels = [self.stem(x)]
        for layer in self.down:
            levels.append(layer(nn.functional.leaky_relu(levels[-1], 0.2)))
        x = levels.pop()
        for layer in self.up:
            x = torch.cat([levels.pop(), layer(torch.relu(x))], 1)
        return self.head(torch.relu(x))


def _level(layer: nn.Conv2d | nn.ConvTranspose2d, batch_norm: bool) -> nn.Module:
    layer.bias = None
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels)) if batch_norm else layer
