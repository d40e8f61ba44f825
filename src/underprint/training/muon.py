"""Muon (Jordan et al., 2024), which trains small convolutional networks in far fewer steps."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the weight matrices, and AdamW for everything else.

    Steps are scaled to AdamW's size, so one rate serves both. Torch's own Muon takes no
    convolutions and works in bfloat16, which most CPUs lack.
    """

    MOMENTUM = 0.9

    def __setstate__(self, state: dict[str, Any]) -> None:
        # AdamW's own looks for a step count beside every weight, and the matrices have none.
        torch.optim.Optimizer.__setstate__(self, state)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in _matrices(group["params"]):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - self.MOMENTUM)
                update = _orthogonalise(weight.grad.lerp(momentum, self.MOMENTUM).flatten(1))
                size = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * size)
                weight.grad = None
        return super().step(closure)


def _matrices(parameters: Iterable[nn.Parameter]) -> list[Any]:
    return [p for p in parameters if p.grad is not None and p.ndim > 1 and min(p.shape[:2]) >= 8]


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1 with a quintic Newton–Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
