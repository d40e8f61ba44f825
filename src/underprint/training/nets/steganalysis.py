"""SRNet (Boroumand, Chen and Fridrich, 2019) and SiaStegNet (You, Zhang and Zhao, 2021).

Both take RGB samples in grey levels. The default sizes are the papers'.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class Steganalyser(nn.Module):
    """`forward` gives two logits for each picture: cover, then stego."""

    def loss(self, samples: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self(samples), labels)


def srm_bank() -> Tensor:
    """The 30 high-pass filters of the spatial rich model: (30, 5, 5), each with a peak of 1."""
    steps = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    filters = []
    for taps, first, ways in (([-1, 1], 0, 8), ([1, -2, 1], -1, 4), ([1, -3, 3, -1], -1, 8)):
        for y, x in steps[:ways]:
            filters.append(line := torch.zeros(5, 5))
            for distance, tap in enumerate(taps, first):
                line[2 + distance * y, 2 + distance * x] = tap
    small = [[0, 0, 0, 0, 0], [0, -1, 2, -1, 0], [0, 2, -4, 2, 0]]
    large = [[-1, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2]]
    for rows in (small, large):
        edge = torch.tensor([*rows, [0] * 5, [0] * 5], dtype=torch.float32)
        square = torch.tensor(rows + rows[1::-1], dtype=torch.float32)
        filters += [square, *(edge.rot90(turn) for turn in range(4))]
    bank = torch.stack(filters)
    return bank / bank.abs().amax((1, 2), keepdim=True)


def _residuals(count: int) -> nn.Sequential:
    """Fixed SRM filters, mostly on differences between colours, and clipped as in the rich model.

    In place of a learned first layer, it lets a small network find ±1 changes in a hundred steps.
    """
    layer = nn.Conv2d(3, count, 5, bias=False).requires_grad_(False)
    mixes = torch.tensor([[1, -1, 0], [0, -1, 1], [1, 0, -1], [0, 1, 0]])[torch.arange(count) % 4]
    filters = srm_bank()[[25, 20, 10, 9, 3, 1]][torch.arange(count) // 4 % 6]
    layer.weight.data = mixes[:, :, None, None] * filters[:, None]
    return nn.Sequential(layer, nn.Hardtanh(-3, 3))


def _normed(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def _double(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        *_normed(inputs, outputs, 3, stride), nn.ReLU(), *_normed(outputs, outputs)
    )


class _Sum(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.branch, self.shortcut = branch, shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x) + self.shortcut(x)


class SRNet(Steganalyser):
    """`unpooled` blocks at full size, then one pooling block for each of `widths` but the last.

    `stem` holds the first two layers' widths. `fixed_filters` makes the first one `_residuals`.
    """

    def __init__(
        self,
        stem: tuple[int, int] = (64, 16),
        unpooled: int = 5,
        widths: Sequence[int] = (16, 64, 128, 256, 512),
        fixed_filters: bool = False,
    ) -> None:
        super().__init__()
        wide, width = stem
        layers = [*_residuals(wide)] if fixed_filters else [*_normed(3, wide), nn.ReLU()]
        layers += [*_normed(wide, width), nn.ReLU()]
        layers += [_Sum(_double(width, width), nn.Identity()) for _ in range(unpooled)]
        for wider in widths[:-1]:
            pooled = _double(width, wider).append(nn.AvgPool2d(3, 2, 1))
            layers.append(_Sum(pooled, _normed(width, wider, 1, 2)))
            width = wider
        self.body = nn.Sequential(*layers, _double(width, widths[-1]))
        self.head = nn.Linear(widths[-1], 2)

    def forward(self, samples: Tensor) -> Tensor:
        return self.head(self.body(samples).mean((2, 3)))


class SiaStegNet(Steganalyser):
    """One branch reads the left and right halves; a payload makes them differ.

    `stages` holds each width and its number of blocks. The first width is that of the SRM filters,
    which are copied to each colour and then learn. `fixed_filters` has `_residuals` instead.
    """

    def __init__(
        self,
        stages: Sequence[tuple[int, int]] = ((30, 3), (64, 2), (128, 2)),
        fixed_filters: bool = False,
    ) -> None:
        super().__init__()
        width = stages[0][0]
        filters: nn.Module = _residuals(width) if fixed_filters else nn.Conv2d(3, width, 5)
        if isinstance(filters, nn.Conv2d):
            filters.weight.data = srm_bank()[:width, None].repeat(1, 3, 1, 1)
        layers: list[nn.Module] = [filters, nn.BatchNorm2d(width), nn.ReLU()]
        for wider, blocks in stages:
            for _ in range(blocks):
                branch = _double(width, wider, 1 if wider == width else 2)
                nn.init.zeros_(branch.get_parameter("4.weight"))
                shortcut = nn.Identity() if wider == width else _normed(width, wider, 1, 2)
                layers += [_Sum(branch, shortcut), nn.ReLU()]
                width = wider
        self.branch = nn.Sequential(*layers)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(4 * width + 1, 2))

    def forward(self, samples: Tensor) -> Tensor:
        return self._judge(samples)[0]

    def loss(self, samples: Tensor, labels: Tensor) -> Tensor:
        logits, distance = self._judge(samples)
        contrast = torch.where(labels == 0, distance, (1 - distance).relu()).square().mean()
        return functional.cross_entropy(logits, labels) + 0.1 * contrast

    def _judge(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        half = samples.shape[3] // 2
        halves = torch.cat([samples[..., :half], samples[..., -half:]])
        both = self.branch(halves).mean((2, 3)).unflatten(0, (2, -1))
        distance = functional.pairwise_distance(both[0], both[1])
        fused = [distance[:, None], both.mean(0), both.var(0), both.amin(0), both.amax(0)]
        return self.head(torch.cat(fused, 1)), distance
