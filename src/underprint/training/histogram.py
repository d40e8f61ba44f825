"""ColorHisto: the distance between log-chroma histograms, after HistoGAN (Afifi et al., 2021)."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

_EPSILON = 1e-6
_RANGE = 3.0  # of the log ratio between two channels
_FALL_OFF = 0.02


def colour_histogram_distance(a: Tensor, b: Tensor, size: int = 128, bins: int = 128) -> Tensor:
    """The mean Hellinger distance, from 0 to 1, between pictures (N, 3, H, W) in [0, 1].

    Each is first resized to `size`×`size`. The cost grows as `size`² × `bins`².
    """
    with torch.autocast(a.device.type, enabled=False):
        first, second = (_histogram(x.float(), size, bins).sqrt() for x in (a, b))
        return torch.linalg.vector_norm(first - second, dim=1).mean() / math.sqrt(2)


def _histogram(pictures: Tensor, size: int, bins: int) -> Tensor:
    """(N, 3·bins²), summing to 1."""
    pixels = F.interpolate(pictures.clamp(0, 1), (size, size), mode="bilinear").flatten(2)
    intensity = (pixels.square().sum(1) + _EPSILON).sqrt()[..., None]
    logs = (pixels + _EPSILON).log() / _FALL_OFF
    centres = torch.linspace(-_RANGE, _RANGE, bins, device=pixels.device) / _FALL_OFF
    # The paper's six ratios are these three and their inverses, which only mirror a plane.
    ratios = (logs - logs.roll(1, 1)).unbind(1)
    votes = [((ratio[..., None] - centres).square() + 1).reciprocal() for ratio in ratios]
    planes = [(votes[index] * intensity).mT @ votes[index - 1] for index in range(3)]
    histogram = torch.cat(planes, 1).flatten(1)
    return histogram / histogram.sum(1, keepdim=True)
