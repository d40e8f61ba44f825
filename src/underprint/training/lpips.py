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


def lpips(ours: Tensor, target: Tensor) -> Tensor:
    """The mean distance between pictures (N, 3, H, W) in [0, 1]."""
    network, weights = _load(ours.device)
    levels = zip(network(ours, tap=-1), network(target, tap=-1), weights, strict=True)
    gaps = [F.conv2d((F.normalize(a) - F.normalize(b)).square(), w).mean() for a, b, w in levels]
    return torch.stack(gaps).sum()


@cache  # apart from any task, so that checkpoints do not hold VGG
def _load(device: torch.device) -> tuple[Vgg, list[Tensor]]:
    weights = load_file(_WEIGHTS)
    network = pretrained("vgg16", padding="zeros")
    return network.to(device), [weights[name].to(device) for name in sorted(weights)]
