"""The hiding network of Baluja's "Hiding Images within Images" (2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from underprint.training.nets.layers import Conv, reach, stack


class BalujaHiding(nn.Module):
    """A prep network turns the secret into `features` channels, which then join the cover."""

    multiple = 1

    def __init__(
        self, inputs: int, outputs: int, prep: Sequence[int], features: int, widths: Sequence[int]
    ) -> None:
        super().__init__()
        self.prep = _narrowing(inputs // 2, prep).extend([Conv(prep[-1], features, 2), nn.Tanh()])
        self.body = _narrowing(inputs // 2 + features, widths)
        self.head = Conv(widths[-1], outputs, 2)
        self.reach = reach(self)

    def forward(self, x: Tensor) -> Tensor:
        cover, secret = x.chunk(2, 1)
        return self.head(self.body(torch.cat([cover, self.prep(secret)], 1)))


def _narrowing(inputs: int, widths: Sequence[int]) -> nn.Sequential:
    """4×4 convolutions, and a 2×2 last."""
    return stack(inputs, widths, [4] * (len(widths) - 1) + [2])
