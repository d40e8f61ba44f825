"""The networks of "StegaVision: Enhancing Steganography with Attention Mechanism" (2024)."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.layers import Conv

# What each setting multiplies its input by while its gates are half open.
ATTENTIONS = {
    "none": 1,
    "channel": 1 / 2,
    "spatial": 1 / 2,
    "parallel": 1,
    "channel-spatial": 1 / 4,
    "spatial-channel": 1 / 4,
}
SQUEEZED = 4  # channels inside the channel gate


class ChannelGate(nn.Module):
    """CBAM's weight for each channel, from the whole picture or from each square of `window`."""

    def __init__(self, width: int, window: int | None) -> None:
        super().__init__()
        self.window = window
        self.last = nn.Conv2d(SQUEEZED, width, 1)
        self.first = nn.Conv2d(width, SQUEEZED, 1)

    def forward(self, x: Tensor) -> Tensor:
        if self.window is None:
            return self._gate(x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True))
        pooled = (pool(x, self.window, ceil_mode=True) for pool in (F.avg_pool2d, F.max_pool2d))
        gate = F.interpolate(self._gate(*pooled), scale_factor=self.window)
        return gate[:, :, : x.shape[2], : x.shape[3]]

    def _gate(self, mean: Tensor, peak: Tensor) -> Tensor:
        return (self.last(self.first(mean).relu()) + self.last(self.first(peak).relu())).sigmoid()


class SpatialGate(nn.Module):
    """CBAM's weight for each pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        self.last = nn.BatchNorm2d(1, momentum=0.01)

    def forward(self, x: Tensor) -> Tensor:
        pooled = torch.cat([x.max(1, keepdim=True).values, x.mean(1, keepdim=True)], 1)
        return self.last(self.first(pooled)).sigmoid()


class Attention(nn.Module):
    """One of the six settings. With `neutral_start`, each begins as the identity."""

    def __init__(
        self, width: int, attention: str, window: int | None = None, neutral_start: bool = False
    ) -> None:
        super().__init__()
        if attention not in ATTENTIONS:
            raise ValueError(f"attention must be one of {', '.join(ATTENTIONS)}")
        self.parallel = attention == "parallel"
        self.gain = 1 / ATTENTIONS[attention] if neutral_start else 1
        kinds = {"none": [], "parallel": ["channel", "spatial"]}.get(
            attention, attention.split("-")
        )
        self.gates = nn.ModuleList(
            ChannelGate(width, window) if kind == "channel" else SpatialGate() for kind in kinds
        )
        for name, parameter in self.named_parameters():
            if neutral_start and ".last." in name:
                nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        if self.parallel:
            return x * (self.gates[0](x) + self.gates[1](x))
        for gate in self.gates:
            x = x * gate(x)
        return x if self.gain == 1 else self.gain * x


class Block(nn.Module):
    """3×3, 4×4 and 5×5 convolutions side by side, then attention."""

    reach = 2 + 3

    def __init__(self, inputs: int, signed: int, branches: Sequence[int], **attention: Any) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            Conv(inputs, width, size, signed=signed)
            for width, size in zip(branches, (3, 4, 5), strict=True)
        )
        self.attention = Attention(sum(branches), **attention)

    def forward(self, x: Tensor) -> Tensor:
        return self.attention(torch.cat([branch(x) for branch in self.branches], 1).relu_())


class StegaVisionReveal(nn.Module):
    multiple = 1

    def __init__(
        self, inputs: int, outputs: int, blocks: int, branches: Sequence[int], **attention: Any
    ) -> None:
        super().__init__()
        self.body = _blocks(inputs, inputs, blocks, branches, attention)
        self.head = Conv(sum(branches), outputs)
        self.reach = _reach(blocks, attention.get("window"))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.body(x))


class StegaVisionHiding(nn.Module):
    """`prep` blocks on the secret, then `blocks` on their output and the cover."""

    multiple = 1

    def __init__(
        self,
        inputs: int,
        outputs: int,
        prep: int,
        blocks: int,
        branches: Sequence[int],
        **attention: Any,
    ) -> None:
        super().__init__()
        each = inputs // 2
        self.prep = _blocks(each, each, prep, branches, attention)
        self.body = _blocks(each + sum(branches), each, blocks, branches, attention)
        self.head = Conv(sum(branches), outputs)
        self.reach = _reach(prep + blocks, attention.get("window"))

    def forward(self, x: Tensor) -> Tensor:
        cover, secret = x.chunk(2, 1)
        return self.head(self.body(torch.cat([cover, self.prep(secret)], 1)))


def _blocks(
    inputs: int, signed: int, count: int, branches: Sequence[int], attention: dict[str, Any]
) -> nn.Sequential:
    later = (Block(sum(branches), 0, branches, **attention) for _ in range(count - 1))
    return nn.Sequential(Block(inputs, signed, branches, **attention), *later)


def _reach(blocks: int, window: int | None) -> int:
    """In whole windows, so that a tile's windows are those of the whole picture."""
    step = window or 1
    return step * blocks * math.ceil(Block.reach / step) + step
