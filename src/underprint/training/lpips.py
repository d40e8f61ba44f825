"""LPIPS (Zhang et al., 2018), version 0.1 on VGG-16."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from underprint.training.nets.vgg import Vgg, pretrained

# The authors' channel weights; their licence is in lpips-vgg.LICENSE.
_WEIGHTS = Path(__file__).with_name("lpips-vgg.safetensors")
LEVELS = 5


def lpips(ours: Tensor, target: Tensor, levels: int = LEVELS) -> Tensor:
    """The mean distance between pictures (N, 3, H, W) in [0, 1], over VGG's first `levels`."""
    return feature_distance(lpips_features(ours, levels), lpips_features(target, levels))


def lpips_features(pictures: Tensor, levels: int = LEVELS) -> list[Tensor]:
    network, _ = _load(pictures.device)
    return [F.normalize(level) for level in network(pictures, tap=-1, levels=levels)]


def feature_distance(ours: list[Tensor], target: list[Tensor]) -> Tensor:
    _, weights = _load(ours[0].device)
    levels = zip(ours, target, weights, strict=False)
    return torch.stack([F.conv2d((a - b).square(), w).mean() for a, b, w in levels]).sum()


@cache  # apart from any task, so that checkpoints do not hold VGG
def _load(device: torch.device) -> tuple[Vgg, list[Tensor]]:
    weights = load_file(_WEIGHTS)
    network = pretrained("vgg16", padding="zeros")
    return network.to(device), [weights[name].to(device) for name in sorted(weights)]
