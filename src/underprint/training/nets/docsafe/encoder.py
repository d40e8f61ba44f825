"""DocSafe's encoder: a message embedding network (MEN) and an Attention-VNet."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.docsafe.blocks import GRID, AttentionVNet, Freq, Snake

COVER_BANDS = {"HH": 0.6, "LH": 0.4}
MESSAGE_BANDS = {"G": 0.5, "HL": 0.5}


class LinearMen(nn.Module):
    """MEN-1: a linear layer draws the bits at half of the frame's size."""

    def __init__(self, frame: int, cells: int | None, freq: Freq, width: int) -> None:
        super().__init__()
        half = frame // 2
        self.draw = (
            nn.ConvTranspose2d(3, 3, half // cells, half // cells)
            if cells
            else nn.Sequential(
                nn.Flatten(), nn.Linear(3 * GRID**2, 3 * half**2), nn.Unflatten(1, (3, half, half))
            )
        )
        self.snake, self.freq = Snake(), freq
        self.enlarge = nn.Sequential(
            nn.ConvTranspose2d(freq.width, width, 1, 2, output_padding=1, bias=False),
            Snake(),
            nn.BatchNorm2d(width),
        )

    def forward(self, bits: Tensor, mask: Tensor) -> Tensor:
        drawn = self.snake(self.draw(bits.repeat(1, 3, 1, 1)))
        return self.enlarge(self.freq(drawn * F.avg_pool2d(mask, 2)))


class LookupMen(nn.Module):
    """MEN-2 and MEN-3: each bit looks up one of two vectors, which fills its row or its cell."""

    def __init__(self, frame: int, cells: int | None, freq: Freq, width: int, snake: bool) -> None:
        super().__init__()
        self.frame, self.cells = frame, cells
        self.table = nn.Parameter(torch.randn(2, (frame // (cells or GRID)) ** 2, 1, 1))
        self.activation = Snake() if snake else nn.LeakyReLU()
        self.freq = freq
        self.widen = nn.Sequential(
            nn.Conv2d(freq.width, width, 1), nn.GELU() if snake else nn.LeakyReLU()
        )

    def forward(self, bits: Tensor, mask: Tensor) -> Tensor:
        vectors = self.activation(self.table[0] + bits * (self.table[1] - self.table[0]))
        if self.cells:
            drawn = F.pixel_shuffle(vectors, self.frame // self.cells)
        else:
            drawn = vectors.permute(0, 2, 3, 1).reshape(-1, 1, self.frame, self.frame)
        # Never quite zero, or a mask that blanks a row would erase its bit.
        return self.widen(self.freq((drawn * (1 + mask) / 2).repeat(1, 3, 1, 1)))


class Encoder(nn.Module):
    """(picture, a grid of bits, mask) -> a residual: in colour for M-1, grey for M-2 and M-3.

    With `cells`, the grid has that many along a side, and each is drawn in its own place. Without,
    16×16 bits are spread as in the paper. With `shortcut`, a cell starts as a patch of one colour.
    """

    def __init__(
        self,
        variant: int,
        frame: int = 256,
        cells: int | None = None,
        freq: Mapping[str, Any] | None = None,
        shortcut: bool = False,
        message_width: int | None = None,
        downs: Sequence[int] = (128, 256, 512, 512, 512, 512, 512),
        ups: Sequence[int] = (512, 512, 512, 256, 128, 64),
        gates: Sequence[int] = (32, 32, 32, 32, 64, 128),
        head: tuple[int, int, int] = (64, 64, 32),
        dropouts: int = 2,
    ) -> None:
        super().__init__()
        if variant not in (1, 2, 3):
            raise ValueError("the variant must be 1, 2 or 3")
        self.variant = variant
        self.freq = Freq(COVER_BANDS, **freq or {})
        message_freq = Freq(MESSAGE_BANDS, **freq or {})
        message_width = message_width or (128 if variant == 1 else 256)
        self.men = (
            LinearMen(frame, cells, message_freq, message_width)
            if variant == 1
            else LookupMen(frame, cells, message_freq, message_width, snake=variant == 3)
        )
        inputs = message_width + self.freq.width + 3 * (variant == 3)
        activation = nn.ReLU if variant == 1 else nn.SiLU
        self.body = AttentionVNet(inputs, downs, ups, gates, head[0], dropouts, activation)
        last = nn.Conv2d(head[2], 3 if variant == 1 else 1, 1)
        self.head = nn.Sequential(
            nn.Conv2d(head[0] + inputs, head[1], 3, padding=1),
            nn.Conv2d(head[1], head[2], 3, padding=1),
            last,
            Snake(),
        )
        self.zoom, self.carrier = frame / (cells or GRID), None
        if shortcut:
            colour = torch.tensor([0.6, -0.4, 0.6] if variant == 1 else [0.6])
            self.carrier = nn.Parameter(colour[:, None, None])
            for weight in last.parameters():
                nn.init.zeros_(weight)

    def forward(self, picture: Tensor, bits: Tensor, mask: Tensor) -> Tensor:
        parts = [self.men(bits, mask), self.freq(picture)]
        inputs = torch.cat(parts + [mask] * 3 * (self.variant == 3), 1)
        residual = self.head(torch.cat([self.body(inputs), inputs], 1))
        if self.carrier is None:
            return residual
        patches = F.interpolate(2 * bits - 1, scale_factor=self.zoom, mode="bilinear")
        return residual + self.carrier * patches
