"""The encoder and critic of "HiDDeN: Hiding Data With Deep Networks" (2018), for pictures."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from underprint.training.nets.layers import Conv, reach, stack


class HiddenEncoder(nn.Module):
    """The cover's features are joined by the cover and by `copies` of the secret."""

    multiple = 1

    def __init__(
        self,
        inputs: int,
        outputs: int,
        before: Sequence[int],
        after: Sequence[int],
        copies: int,
        batch_norm: bool = True,
    ) -> None:
        super().__init__()
        self.copies = copies
        pictures = inputs // 2 * (1 + copies)
        self.features = stack(inputs // 2, before, batch_norm=batch_norm)
        self.body = stack(pictures + before[-1], after, batch_norm=batch_norm, signed=pictures)
        self.head = Conv(after[-1], outputs, 1)
        self.reach = reach(self)

    def forward(self, x: Tensor) -> Tensor:
        cover, secret = x.chunk(2, 1)
        joined = torch.cat([cover, *[secret] * self.copies, self.features(cover)], 1)
        return self.head(self.body(joined))


class Critic(nn.Module):
    """(N, channels, H, W) -> (N,): the log-odds that each picture is a stego."""

    def __init__(self, inputs: int, widths: Sequence[int], batch_norm: bool = True) -> None:
        super().__init__()
        self.body = stack(inputs, widths, batch_norm=batch_norm)
        self.head = nn.Linear(widths[-1], 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.body(x).mean((2, 3)))[:, 0]
