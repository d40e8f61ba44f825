"""Muon (Jordan et al., 2024), which trains small convolutional networks in far fewer steps."""

from collections import defaultdict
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
            for weights in _matrices(group["params"]):
                self._update(weights, group["lr"], group["weight_decay"])
        return super().step(closure)

    def _update(self, weights: list[Any], rate: float, decay: float) -> None:
        """Step weights of one shape together, since a GPU's time goes on launching kernels."""
        for weight in weights:
            if "momentum" not in self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        momenta = [self.state[weight]["momentum"] for weight in weights]
        gradients = [weight.grad for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - self.MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, self.MOMENTUM)
        updates = _orthogonalise(torch.stack(gradients).flatten(2))
        size = 0.2 * max(updates.shape[1:]) ** 0.5
        for weight, update in zip(weights, updates, strict=True):
            weight.mul_(1 - rate * decay).sub_(update.reshape(weight.shape), alpha=rate * size)
            weight.grad = None


def _matrices(parameters: Iterable[nn.Parameter]) -> Iterable[list[nn.Parameter]]:
    """Those that are wide enough to orthogonalise, grouped by shape."""
    shapes = defaultdict(list)
    for weight in parameters:
        if weight.grad is not None and weight.ndim > 1 and min(weight.shape[:2]) >= 8:
            shapes[weight.shape].append(weight)
    return shapes.values()


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value towards 1 with a quintic Newton–Schulz iteration: (n, a, b)."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x
