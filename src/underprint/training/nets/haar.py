"""The orthonormal Haar transform of RGB pictures, and the colour detail bands within it."""

import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.training.nets.shortcut import OPPONENT

_BANDS = torch.tensor([[1.0, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 2
_FILTERS = torch.einsum("bp,cd->bcdp", _BANDS, torch.eye(3)).reshape(12, 12, 1, 1)

# Rows turn the 12 Haar channels into opponent colours: row 3·band + colour.
OPPONENT_BANDS = torch.block_diag(*[OPPONENT] * 4)
COLOUR_DETAIL = OPPONENT_BANDS[[4, 5, 7, 8, 10, 11]]


def haar(picture: Tensor) -> Tensor:
    """(N, 3, H, W) -> (N, 12, H/2, W/2): the low band's RGB, then each detail band's."""
    return F.conv2d(F.pixel_unshuffle(picture, 2), _FILTERS.to(picture))


def unhaar(bands: Tensor) -> Tensor:
    return F.pixel_shuffle(F.conv2d(bands, _FILTERS.to(bands).transpose(0, 1)), 2)


def mix(matrix: Tensor, bands: Tensor) -> Tensor:
    """Multiply the channels of every pixel by `matrix`."""
    return F.conv2d(bands, matrix.to(bands)[..., None, None])


def with_colour_detail(picture: Tensor, source: Tensor) -> Tensor:
    """`picture` with its six finest colour bands replaced by those of `source`."""
    return picture + unhaar(mix(COLOUR_DETAIL.T @ COLOUR_DETAIL, haar(source - picture)))


def fit_blocks(picture: Tensor) -> Tensor:
    """Bring a picture into [0, 1] by shifting whole 2×2 blocks, which keeps every detail band."""
    shift = F.max_pool2d(-picture, 2).relu() - (F.max_pool2d(picture, 2) - 1).relu()
    return (picture + F.interpolate(shift, scale_factor=2)).clamp(0, 1)
