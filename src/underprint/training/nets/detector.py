"""The shipped detector: fixed residual filters under a small network, one cell at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Brightness, then the differences between channels, in which a scene mostly cancels.
_PLANES = torch.tensor([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1], [1, 0, -1]])
_STILL, _WIDE = [0, 0, 1, 0, 0], [-1, 0, 2, 0, -1]
_FIRST, _SECOND, _FOURTH = [0, 0, -1, 1, 0], [0, -1, 2, -1, 0], [1, -4, 6, -4, 1]
_TAPS = (  # down and across; the first three also go to `colour_noise`
    *((_FOURTH, _FOURTH), (_SECOND, _SECOND), (_WIDE, _WIDE), (_FIRST, _FIRST)),
    *((_STILL, _FIRST), (_FIRST, _STILL), (_STILL, _FOURTH), (_FOURTH, _STILL)),
)


def _bank() -> Tensor:
    """(planes × filters, 3, 5, 5), each of unit length."""
    taps = torch.tensor(_TAPS, dtype=torch.float32)
    bank = torch.einsum("pc,fy,fx->pfcyx", _PLANES, taps[:, 0], taps[:, 1]).flatten(0, 1)
    return bank / bank.flatten(1).norm(dim=1)[:, None, None, None]


def colour_noise(first: Tensor, second: Tensor, third: Tensor) -> Tensor:
    """In each 8×8 block, the log variance of each residual that the ones before do not explain.

    A coloured texture moves all three planes together, and an embedding does not.
    """

    def mean(a: Tensor, b: Tensor) -> Tensor:
        return functional.avg_pool2d(a * b, 8)

    floor = 0.02  # a quarter of the variance of rounding
    v1 = mean(first, first) + floor
    c12, c13 = mean(first, second), mean(first, third)
    v2 = (mean(second, second) - c12 * c12 / v1).relu() + floor
    c23 = mean(second, third) - c12 * c13 / v1
    v3 = (mean(third, third) - c13 * c13 / v1 - c23 * c23 / v2).relu() + floor
    return torch.cat([v1, v2, v3], 1).log()


class Detector(nn.Module):
    """Samples from 0 to 255, with a margin, -> each cell's log odds of each kind against clean."""

    bank: Tensor

    def __init__(self, kinds: int, widths: tuple[int, int, int]) -> None:
        super().__init__()
        self.register_buffer("bank", _bank(), persistent=False)
        fine, middle, coarse = widths
        self.sizes = nn.Conv2d(len(self.bank), fine, 2, 2)
        # A grey picture has no colour to cancel its scene, and needs the residuals' signs too.
        self.signs = nn.Sequential(nn.Hardtanh(-2, 2), nn.Conv2d(len(_TAPS), fine, 2, 2))
        self.pixels = nn.Sequential(
            *(nn.ReLU(), nn.Conv2d(fine, middle, 2, 2), nn.ReLU()),
            *(nn.Conv2d(middle, middle, 1), nn.ReLU(), nn.AvgPool2d(2)),
        )
        self.blocks = nn.Sequential(
            *(nn.Conv2d(middle + 9, coarse, 1), nn.ReLU()),
            *(nn.Conv2d(coarse, coarse, 1), nn.ReLU(), nn.AvgPool2d(2)),
        )
        self.cells = nn.Sequential(
            nn.Conv2d(coarse, coarse, 1), nn.ReLU(), nn.Conv2d(coarse, kinds, 1)
        )
        for layer in (self.sizes, *self.pixels, *self.blocks, self.cells[0]):
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, samples: Tensor) -> Tensor:
        residuals = functional.conv2d(samples - 128, self.bank)
        planes = [residuals[:, start : start + 3] for start in range(0, 3 * len(_TAPS), len(_TAPS))]
        noise = colour_noise(*(plane.contiguous() for plane in planes))
        fine = self.sizes(residuals.abs().add_(0.25).log_())
        fine = fine + self.signs(residuals[:, : len(_TAPS)])
        return self.cells(self.blocks(torch.cat([self.pixels(fine), noise], 1)))
