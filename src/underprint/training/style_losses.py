"""Distances between a painted picture and its painting or its content. Each returns a scalar."""

import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.training.nets.adain import moments
from underprint.training.nets.haar import OPPONENT_BANDS, haar, mix


def moment_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """AdaIN's style loss at one level: the squared gaps in each channel's mean and deviation."""
    (mean, deviation), (target_mean, target_deviation) = moments(ours), moments(theirs)
    return F.mse_loss(mean, target_mean) + F.mse_loss(deviation, target_deviation)


def gram_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """The gap in mean and covariance, relative to the painting's, so that faint styles count."""
    (mean, covariance), (target_mean, target) = _gaussian(ours), _gaussian(theirs)
    floor = 0.01 * target.shape[1]
    first = (mean - target_mean).square().sum(1) / (target.diagonal(0, 1, 2).sum(1) + floor)
    second = (covariance - target).square().sum((1, 2)) / (target.square().sum((1, 2)) + floor)
    return (first + second + 1e-6).sqrt().mean()


def stroke_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """How far each channel's mean, in each quarter of the picture, is from the painting's.

    Over the whole picture, bold edges could make up for a bare sky; here every part needs strokes.
    """
    target = theirs.mean((2, 3), keepdim=True) + 0.02
    gap = (F.adaptive_avg_pool2d(ours, 2) + 0.02).sqrt() - target.sqrt()
    return (gap.square().mean((1, 2, 3)) / target.mean((1, 2, 3)) + 1e-6).sqrt().mean()


def palette_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """The sliced Wasserstein distance between two pictures' colours."""
    directions = F.normalize(torch.randn(12, 3), dim=1).to(ours)
    a, b = (directions @ F.interpolate(x, (23, 23)).flatten(2) for x in (ours, theirs))
    return (a.sort().values - b.sort().values).abs().mean()


def fineness_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """The log ratio of the finest bands' sizes: noise grows where a narrow encoder is blind."""
    a, b = (mix(OPPONENT_BANDS[3:], haar(x)).square().mean((2, 3)) + 1e-4 for x in (ours, theirs))
    return (a / b).log().abs().mean() / 2


def pattern_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """One minus the correlation over space, which leaves means and contrast to the style."""
    a, b = ((x - x.mean((2, 3), keepdim=True)).flatten(1) for x in (ours, theirs))
    return 1 - F.cosine_similarity(a, b, eps=1e-2).mean()


def _gaussian(features: Tensor) -> tuple[Tensor, Tensor]:
    rows = features.permute(0, 2, 3, 1).flatten(1, 2)
    mean = rows.mean(1)
    return mean, rows.mT @ rows / rows.shape[1] - mean[:, :, None] * mean[:, None]
