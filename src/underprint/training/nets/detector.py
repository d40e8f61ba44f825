"""The shipped detector: small networks on the features of patches, pooled by attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from underprint.detection.features import FEATURES

_HEADS, _VALUES = 3, 24
_CLUSTERS = 128
_ATTENTION = 3.0  # no patch counts for more than e⁶ others
_LIMIT = 6.0  # deviations; beyond them, a feature would only be extrapolated from


class Standard(nn.Module):
    """Gives each feature a mean of 0 and a deviation of 1."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("deviation", torch.ones(FEATURES))

    def fit(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(0))
        self.deviation.copy_(features.std(0) + 0.01)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.deviation


class Evidence(nn.Module):
    """(..., features) of patches -> (..., figures) that can be summed over any region."""

    whitening: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.standard = Standard()
        self.register_buffer("whitening", torch.eye(FEATURES))
        self.first = nn.Linear(FEATURES, width)
        self.layers = nn.Sequential(
            nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, _HEADS * (1 + _VALUES))
        )

    def fit(self, features: Tensor) -> None:
        """Whiten in part, since the evidence lies in small differences between like features."""
        self.standard.fit(features)
        points = self.standard(features).clamp(-_LIMIT, _LIMIT)
        variances, axes = torch.linalg.eigh(points.T @ points / len(points))
        self.whitening.copy_(0.6 * axes * (variances + 0.1).rsqrt() @ axes.T)

    def forward(self, features: Tensor) -> Tensor:
        points = self.standard(features).clamp(-_LIMIT, _LIMIT)
        # Whitening the weights is cheaper than whitening the points.
        weight = self.first.weight @ self.whitening
        if torch.jit.is_tracing():  # so that the export holds only the product
            weight = torch.tensor(weight.tolist())
        output = self.layers(functional.linear(points, weight, self.first.bias))
        weights = (_ATTENTION * output[..., :_HEADS].tanh()).exp()
        values = output[..., _HEADS:] * torch.cat([weights] * _VALUES, -1)
        return torch.cat([weights, values], -1)


class Judge(nn.Module):
    """A region's summed evidence -> the logit of each class. Its size makes no difference."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(_HEADS * _VALUES, 64), nn.SiLU(), nn.Linear(64, classes)
        )

    def forward(self, sums: Tensor) -> Tensor:
        return self.layers(sums[:, _HEADS:] / torch.cat([sums[:, :_HEADS]] * _VALUES, 1))


class Novelty(nn.Module):
    """(n, features) -> each patch's distance from the nearest cluster of patches, in its radii."""

    centres: Tensor
    radii: Tensor

    def __init__(self, standard: Standard) -> None:
        super().__init__()
        self.standard = standard
        self.register_buffer("centres", torch.zeros(_CLUSTERS, FEATURES))
        self.register_buffer("radii", torch.ones(_CLUSTERS))

    def fit(self, features: Tensor) -> None:
        """By k-means."""
        points = self.standard(features)
        self.centres.copy_(points[torch.linspace(0, len(points) - 1, _CLUSTERS).long()])
        for _ in range(8):
            nearest = self._squares(points).argmin(1)
            sums = self.centres.index_add(0, nearest, points)
            self.centres.copy_(sums / (1 + nearest.bincount(minlength=_CLUSTERS))[:, None])
        squares, nearest = self._squares(points).min(1)
        # Each cluster has some typical patches added, so that a tiny one has a radius too.
        totals = torch.zeros_like(self.radii).index_add(0, nearest, squares) + 20 * squares.mean()
        self.radii.copy_((totals / (20 + nearest.bincount(minlength=_CLUSTERS))).sqrt() + 1e-3)

    def _squares(self, points: Tensor) -> Tensor:
        lengths = (points * points).sum(1, keepdim=True) + (self.centres * self.centres).sum(1)
        return (lengths - 2 * points @ self.centres.T).relu()

    def forward(self, features: Tensor) -> Tensor:
        return (self._squares(self.standard(features)).sqrt() / self.radii).amin(1)
