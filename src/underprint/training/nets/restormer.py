"""Restormer (Zamir et al., 2022): a U-shaped transformer whose attention runs across channels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.haar import haar, unhaar

_DETAIL_GAIN = torch.tensor([1.0] * 3 + [8.0] * 9)[:, None, None]  # detail is faint beside tone


class Restormer(nn.Module):
    """Pictures (N, 3·pictures, H, W) -> the first of them, corrected. It starts as the identity.

    `on_bands` runs it on Haar bands, at a quarter of the pixels; `step` scales its correction.
    """

    def __init__(
        self,
        width: int,
        blocks: Sequence[int],
        heads: Sequence[int],
        refinement: int,
        expansion: float = 2.66,
        pictures: int = 1,
        on_bands: bool = False,
        step: float = 1.0,
    ) -> None:
        super().__init__()
        self.pictures, self.on_bands, self.step = pictures, on_bands, step
        self.multiple = 2 ** (len(blocks) - 1 + on_bands)
        channels = 12 if on_bands else 3

        def stack(width: int, count: int, heads: int) -> list[nn.Module]:
            return [_Block(width, heads, expansion) for _ in range(count)]

        self.stem = _convolution(channels * pictures, width, 3)
        self.encoders, self.downs, self.ups, self.decoders = (nn.ModuleList() for _ in range(4))
        for level, (count, head) in enumerate(zip(blocks, heads, strict=True)):
            c = width << level
            self.encoders.append(nn.Sequential(*stack(c, count, head)))
            if level == len(blocks) - 1:
                break
            self.downs.append(nn.Sequential(_convolution(c, c // 2, 3), nn.PixelUnshuffle(2)))
            self.ups.append(nn.Sequential(_convolution(2 * c, 4 * c, 3), nn.PixelShuffle(2)))
            if level == 0:
                self.decoders.append(nn.Sequential(*stack(2 * c, count + refinement, head)))
            else:
                self.decoders.append(nn.Sequential(_convolution(2 * c, c), *stack(c, count, head)))
        self.head = _convolution(2 * width, channels, 3)
        nn.init.zeros_(self.head.weight)

    def forward(self, pictures: Tensor) -> Tensor:
        x, gain = pictures, _DETAIL_GAIN.to(pictures)
        if self.on_bands:
            parts = (x[:, 3 * i : 3 * i + 3] for i in range(self.pictures))
            x = torch.cat([haar(part - 0.5) * gain for part in parts], 1)
        x = self.encoders[0](self.stem(x.contiguous(memory_format=torch.channels_last)))
        skips = []
        for down, encoder in zip(self.downs, self.encoders[1:], strict=True):
            skips.append(x)
            x = encoder(down(x))
        for level in reversed(range(len(skips))):
            x = self.decoders[level](torch.cat([self.ups[level](x), skips[level]], 1))
        change = self.step * self.head(x).float()
        return pictures[:, :3] + (unhaar(change / gain) if self.on_bands else change)


class _Block(nn.Module):
    """Multi-head transposed attention (MDTA), then the gated feed-forward network (GDFN)."""

    def __init__(self, width: int, heads: int, expansion: float) -> None:
        super().__init__()
        hidden = int(width * expansion)
        self.heads, self.width = heads, width
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.qkv = _separable(width, 3 * width)
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.attended = _convolution(width, width)
        self.expand = _separable(width, 2 * hidden)
        self.contract = _convolution(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attended(self._attend(self.qkv(self._normed(x, 0))))
        gate, value = self.expand(self._normed(x, 1)).chunk(2, 1)
        return x + self.contract(F.gelu(gate) * value)

    def _normed(self, x: Tensor, index: int) -> Tensor:
        return self.norms[index](x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)

    def _attend(self, qkv: Tensor) -> Tensor:
        count, _, height, width = qkv.shape
        q, k, v = qkv.reshape(count, 3, self.heads, self.width // self.heads, -1).unbind(1)
        # Dividing the small product by the lengths saves normalising the large factors.
        q_length, k_length = ((x.square().sum(3, keepdim=True) + 1e-12).sqrt() for x in (q, k))
        likeness = q @ k.transpose(2, 3) / (q_length * k_length.transpose(2, 3))
        mixed = (self.temperature * likeness).softmax(3) @ v
        mixed = mixed.reshape(count, self.width, height, width)
        return mixed.contiguous(memory_format=torch.channels_last)


def _convolution(inputs: int, outputs: int, size: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False)


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_convolution(inputs, outputs), _convolution(outputs, outputs, 3, outputs))
