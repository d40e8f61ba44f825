"""Distances between covariance matrices, and the loss that compares two batches' patches by one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

PATCH = 4
RIDGE = 1e-4


def log_euclidean(a: Tensor, b: Tensor) -> Tensor:
    return (_logarithm(a) - _logarithm(b)).square().sum() / (4 * len(a) ** 2)


def airm(a: Tensor, b: Tensor) -> Tensor:
    """The affine-invariant Riemannian metric."""
    return (_ratios(a, b).log().square().sum() + 1e-8).sqrt()


def jeffrey(a: Tensor, b: Tensor) -> Tensor:
    ratios = _ratios(a, b)
    return ((ratios + 1 / ratios) / 2 - 1).sum()


def stein(a: Tensor, b: Tensor) -> Tensor:
    return (((a + b) / 2).logdet() - a.logdet() / 2 - b.logdet() / 2 + 1e-8).sqrt()


METRICS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "log-euclidean": log_euclidean,
    "airm": airm,
    "jeffrey": jeffrey,
    "stein": stein,
}


class PatchCovarianceLoss(nn.Module):
    """Embeds 4×4 patches with position codes, and compares the covariances of a batch's tokens.

    The embedding is frozen: one trained on this loss could zero it without helping.
    """

    def __init__(self, metric: str, channels: int, size: int) -> None:
        super().__init__()
        if metric not in METRICS:
            raise ValueError(f"no metric is called {metric!r}; use {', '.join(METRICS)}")
        self.metric = METRICS[metric]
        depth, seeded = channels * PATCH**2, torch.Generator().manual_seed(0)
        projection = nn.init.orthogonal_(torch.empty(depth, depth), generator=seeded)
        positions = 0.02 * torch.randn(depth, (size // PATCH) ** 2, generator=seeded)
        self.projection: Tensor
        self.positions: Tensor
        self.register_buffer("projection", projection.double(), persistent=False)
        self.register_buffer("positions", positions.double(), persistent=False)

    def forward(self, reference: Tensor, result: Tensor) -> Tensor:
        return self.metric(self._covariance(reference), self._covariance(result)).float()

    def _covariance(self, batch: Tensor) -> Tensor:
        patches = F.pixel_unshuffle(batch, PATCH).flatten(2).double()
        tokens = (self.projection @ patches + self.positions).transpose(0, 1).flatten(1)
        return tokens.cov() + RIDGE * torch.eye(len(tokens), device=tokens.device)


def _ratios(a: Tensor, b: Tensor) -> Tensor:
    """The eigenvalues of a⁻¹b, from a symmetric matrix that has the same."""
    factor = torch.linalg.cholesky(a)
    half = torch.linalg.solve_triangular(factor, b, upper=False)
    return torch.linalg.eigvalsh(torch.linalg.solve_triangular(factor, half.T, upper=False))


def _logarithm(matrix: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(matrix)
    return vectors * values.log() @ vectors.T
