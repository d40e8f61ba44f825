"""DocSafe's two decoders. Each maps a frame to a logit for every cell, positive for a 1."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.docsafe.blocks import GRID, AttentionVNet, Freq, Gate, down, normed

DECODER_BANDS = {"G": 0.6, "HH": 0.4}
RESNET_BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3)}


class Front(nn.Module):
    """The bands' features, resampled by a spatial transformer that looks at the picture.

    With `levelled`, half of them are divided by their local size, so that edges drown no cell.
    """

    def __init__(self, frame: int, freq: Mapping[str, Any] | None, levelled: bool) -> None:
        super().__init__()
        self.levelled = levelled
        self.freq = Freq(DECODER_BANDS, **freq or {})
        layers: list[nn.Module] = []
        for a, b in pairwise((3, 8, 17, 35)):
            layers += [nn.Conv2d(a, b, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
        self.locate = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.locate.extend([nn.Linear(35, 35), nn.ReLU(), nn.Linear(35, 17), nn.ReLU()])
        self.affine = nn.Linear(17, 6)
        nn.init.zeros_(self.affine.weight)
        self.affine.bias = nn.Parameter(torch.eye(2, 3).flatten())
        axis = (2 * torch.arange(frame) + 1) / frame - 1
        self.axis: Tensor
        self.register_buffer("axis", axis, persistent=False)

    def forward(self, picture: Tensor) -> Tensor:
        # `affine_grid` by hand, which ONNX lacks at our opset.
        affine = self.affine(self.locate(picture)).float().view(-1, 1, 1, 2, 3)
        x, y = self.axis[:, None], self.axis[:, None, None]
        grid = affine[..., 0] * x + affine[..., 2] + affine[..., 1] * y
        features = F.grid_sample(self.freq(picture).float(), grid, align_corners=False)
        if not self.levelled:
            return features
        plain, level = features.split(self.freq.width // 2, 1)
        power = F.avg_pool2d(F.avg_pool2d(level.square(), 2), 3, 1, 1)
        gain = F.interpolate((power + 1e-4).rsqrt(), scale_factor=2.0)
        return torch.cat([plain, 0.3 * gain * level], 1)


class Expand(nn.Module):
    """`copies` scaled and shifted copies of every channel, each through an activation."""

    def __init__(self, copies: int, variant: int) -> None:
        super().__init__()
        self.scales = nn.Parameter(torch.empty(copies).uniform_(-1, 1))
        self.shifts = nn.Parameter(torch.empty(copies).uniform_(-1, 1))
        self.activation = nn.GELU() if variant == 1 else nn.SiLU()

    def forward(self, x: Tensor) -> Tensor:
        copies = [x * self.scales[i] + self.shifts[i] for i in range(len(self.scales))]
        return self.activation(torch.cat(copies, 1))


class Head(nn.Sequential):
    """Downs, of which the first few halve the map from `size` to `cells`; then the logits."""

    def __init__(
        self, widths: Sequence[int], size: int, cells: int, expand: Expand | None = None
    ) -> None:
        super().__init__(
            *(down(a, b, size >> step > cells) for step, (a, b) in enumerate(pairwise(widths)))
        )
        if expand:
            self.append(expand)
        self.append(nn.Conv2d(widths[-1] * (len(expand.scales) if expand else 1), 3, 1))

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).mean(1, keepdim=True)


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            normed(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.ReLU()),
            normed(nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)),
        )
        self.skip = (
            normed(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            if stride > 1
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.body(x) + self.skip(x))


class Refinement(nn.Module):
    """BiSeNet's attention refinement, then a narrowing."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.attention = normed(nn.Conv2d(inputs, inputs, 1, bias=False), nn.Sigmoid())
        self.narrow = normed(nn.Conv2d(inputs, outputs, 1, bias=False), nn.SiLU())

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(x * self.attention(x.mean((2, 3), keepdim=True)))


class ContextPath(nn.Module):
    """A ResNet's last two stages, refined and joined at the frame's size over `stride`."""

    def __init__(
        self, inputs: int, depth: int, widths: Sequence[int], refined: int, stride: int
    ) -> None:
        super().__init__()
        self.zooms = (16 / stride, 32 / stride)
        stem = nn.Conv2d(inputs, widths[0], 7, 2, 3, bias=False)
        self.stem = normed(stem, nn.ReLU(), nn.MaxPool2d(3, 2, 1))
        self.stages = nn.ModuleList(
            nn.Sequential(
                ResidualBlock(widths[max(stage - 1, 0)], width, 2 if stage else 1),
                *(ResidualBlock(width, width, 1) for _ in range(blocks - 1)),
            )
            for stage, (width, blocks) in enumerate(zip(widths, RESNET_BLOCKS[depth], strict=True))
        )
        self.refinements = nn.ModuleList(Refinement(width, refined) for width in widths[2:])

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        stages = [x := stage(x) for stage in self.stages]
        joined = [
            F.interpolate(refine(stage), scale_factor=zoom, mode="bilinear")
            for refine, stage, zoom in zip(self.refinements, stages[2:], self.zooms, strict=True)
        ]
        return torch.cat(joined, 1)


class DualPathDecoder(nn.Module):
    def __init__(
        self,
        variant: int,
        frame: int = 256,
        cells: int = GRID,
        freq: Mapping[str, Any] | None = None,
        levelled: bool = False,
        resnet: int = 18,
        spatial: tuple[int, int, int] = (64, 128, 128),
        context: Sequence[int] = (64, 128, 256, 512),
        refined: int = 128,
        head: Sequence[int] = (64, 64),
    ) -> None:
        super().__init__()
        self.front = Front(frame, freq, levelled)
        width, fine = self.front.freq.width, spatial[-1]
        strides = (2, min(2, frame // cells // 2), 1)  # never coarser than the cells
        self.spatial = nn.Sequential(
            *(
                normed(nn.Conv2d(a, b, 3, stride, 1, bias=False), nn.SiLU())
                for (a, b), stride in zip(pairwise((width, *spatial)), strides, strict=True)
            )
        )
        stride = math.prod(strides)
        self.context = ContextPath(width, resnet, context, refined, 2 * stride)
        self.fusion = Gate(fine, 2 * refined, fine, nn.SiLU)
        self.head = Head((fine + 2 * refined, *head), frame // stride, cells, Expand(4, variant))

    def forward(self, picture: Tensor) -> Tensor:
        features = self.front(picture)
        context = self.context(features)
        fused = self.fusion(self.spatial(features), context)
        return self.head(torch.cat([fused, F.interpolate(context, scale_factor=2.0)], 1))


class UShapedDecoder(nn.Module):
    def __init__(
        self,
        variant: int,
        frame: int = 256,
        cells: int = GRID,
        freq: Mapping[str, Any] | None = None,
        levelled: bool = False,
        downs: Sequence[int] = (64, 128, 256, 512, 512, 512, 512, 512),
        ups: Sequence[int] = (512, 512, 512, 512, 256, 128, 64),
        gates: Sequence[int] = (32, 32, 32, 32, 32, 64, 128),
        last: int = 192,
        head: Sequence[int] = (96, 64, 64, 64),
        dropouts: int = 3,
    ) -> None:
        super().__init__()
        self.front = Front(frame, freq, levelled)
        width, activation = self.front.freq.width, nn.ReLU if variant == 1 else nn.SiLU
        self.body = nn.Sequential(
            Expand(2, variant),
            AttentionVNet(2 * width, downs, ups, gates, last, dropouts, activation, False),
        )
        expand = None if variant == 1 else Expand(2, variant)
        self.head = Head((last + width, *head), frame, cells, expand)

    def forward(self, picture: Tensor) -> Tensor:
        features = self.front(picture)
        return self.head(torch.cat([self.body(features), features], 1))


DECODERS = {"dual-path": DualPathDecoder, "u-shaped": UShapedDecoder}
