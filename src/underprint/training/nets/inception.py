"""Inception-v3's pooled features (Szegedy et al., 2016), straight from torchvision's weights."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

SIDE = 299


class Inception:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights

    def __call__(self, pictures: Tensor) -> Tensor:
        """(N, 3, H, W) in [0, 1] to (N, 2048)."""
        x = 2 * F.interpolate(pictures, (SIDE, SIDE), mode="bilinear", antialias=True) - 1
        x = self._layer(self._layer(x, "Conv2d_1a_3x3", 2), "Conv2d_2a_3x3", padded=False)
        x = F.max_pool2d(self._layer(x, "Conv2d_2b_3x3"), 3, 2)
        x = self._layer(self._layer(x, "Conv2d_3b_1x1"), "Conv2d_4a_3x3", padded=False)
        x = F.max_pool2d(x, 3, 2)
        for block in ("5b", "5c", "5d"):
            x = self._mixed(x, block, "5x5", "3x3dbl")
        x = self._reduced(x, "6a", "3x3", "3x3dbl")
        for block in ("6b", "6c", "6d", "6e"):
            x = self._mixed(x, block, "7x7", "7x7dbl")
        x = self._reduced(x, "7a", "3x3", "7x7x3")
        for block in ("7b", "7c"):
            x = self._mixed(x, block, "3x3", "3x3dbl")
        return x.mean((2, 3))

    def _mixed(self, x: Tensor, block: str, *branches: str) -> Tensor:
        pooled = self._layer(F.avg_pool2d(x, 3, 1, 1), f"Mixed_{block}.branch_pool")
        return torch.cat([*(self._branch(x, block, b) for b in ("1x1", *branches)), pooled], 1)

    def _reduced(self, x: Tensor, block: str, *branches: str) -> Tensor:
        halved = (self._branch(x, block, branch, last_stride=2) for branch in branches)
        return torch.cat([*halved, F.max_pool2d(x, 3, 2)], 1)

    def _branch(self, x: Tensor, block: str, branch: str, last_stride: int = 1) -> Tensor:
        """Its layers are numbered in order. A last pair, lettered a and b, lies side by side."""
        prefix = f"Mixed_{block}.branch{branch}"
        names = [f"{prefix}{step}" for step in ("", "_1", "_2", "_3", "_4", "_5")]
        chain = [name for name in names if f"{name}.conv.weight" in self._weights]
        for name in chain:
            x = self._layer(x, name, last_stride if name == chain[-1] else 1)
        fork = f"{prefix}_{len(chain) + 1}"
        if f"{fork}a.conv.weight" in self._weights:
            return torch.cat([self._layer(x, fork + side) for side in "ab"], 1)
        return x

    def _layer(self, x: Tensor, name: str, stride: int = 1, padded: bool = True) -> Tensor:
        padding = "same" if padded and stride == 1 else "valid"
        x = F.conv2d(x, self._weights[f"{name}.conv.weight"], None, stride, padding)
        mean, variance, weight, bias = (
            self._weights[f"{name}.bn.{part}"]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        return F.batch_norm(x, mean, variance, weight, bias, eps=1e-3).relu_()
