"""Plain convolutions for the picture-hiding networks, and a start that makes them linear."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Conv(nn.Conv2d):
    """Keeps the size, or divides it by `stride`. Its first `signed` inputs come from no ReLU."""

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, signed: int = 0
    ) -> None:
        super().__init__(inputs, outputs, size, stride, (size - 1) // 2)
        self.signed, self.uneven = signed, (size - stride) % 2

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(nn.functional.pad(x, (0, 1, 0, 1)) if self.uneven else x)


def stack(
    inputs: int,
    widths: Sequence[int],
    sizes: Sequence[int] | None = None,
    batch_norm: bool = False,
    signed: int | None = None,
) -> nn.Sequential:
    """Convolutions, 3×3 unless `sizes` says otherwise, each with its ReLU."""
    layers, signed = nn.Sequential(), inputs if signed is None else signed
    for width, size in zip(widths, sizes or [3] * len(widths), strict=True):
        layers.append(Conv(inputs, width, size, signed=signed))
        if batch_norm:
            layers.append(nn.BatchNorm2d(width))
        layers.append(nn.ReLU(inplace=True))
        inputs, signed = width, 0
    return layers


class PlainNetwork(nn.Module):
    """A stack and a linear head: the reveal network of Baluja, HiDDeN and WengNet."""

    multiple = 1

    def __init__(
        self,
        inputs: int,
        outputs: int,
        widths: Sequence[int],
        size: int = 3,
        head_size: int = 3,
        batch_norm: bool = True,
    ) -> None:
        super().__init__()
        self.body = stack(inputs, widths, [size] * len(widths), batch_norm)
        self.head = Conv(widths[-1], outputs, head_size)
        self.reach = reach(self)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.body(x))


def reach(network: nn.Module) -> int:
    """How far, in pixels, a network sees if all its convolutions are in one line."""
    return sum(m.kernel_size[0] // 2 for m in network.modules() if isinstance(m, nn.Conv2d))


@torch.no_grad()
def start_linear(network: nn.Module) -> None:
    """Draw weights under which the network is a random linear map of each pixel.

    Channels come in pairs of opposite sign, and relu(x) − relu(−x) = x: the "looks linear" start
    of Balduzzi et al. (2017). Hiding is nearly linear, and ReLUs are slow to find that out.
    """
    for layer in network.modules():
        if not isinstance(layer, Conv | nn.ConvTranspose2d):
            continue
        transposed = isinstance(layer, nn.ConvTranspose2d)
        weight = layer.weight.transpose(0, 1) if transposed else layer.weight
        signed, stride = getattr(layer, "signed", 0), layer.stride[0]
        outputs = len(weight) if layer is network.head else len(weight) // 2
        inputs = signed + (weight.shape[1] - signed) // 2
        if transposed:
            core = nn.init.orthogonal_(torch.empty(inputs, outputs, stride, stride)).transpose(0, 1)
        else:
            core = nn.init.orthogonal_(torch.empty(outputs, inputs, stride, stride))
        core = torch.cat([core[:, :signed], paired(core[:, signed:], 1)], 1)
        core = 0.1 * core if layer is network.head else paired(core, 0)
        centre = slice(first := (weight.shape[2] - 1) // 2, first + stride)
        weight.mul_(0.1)
        weight[: len(core), : core.shape[1], centre, centre] += core
        if layer.bias is not None:
            layer.bias.zero_()


def paired(x: Tensor, axis: int) -> Tensor:
    """Each channel along `axis`, followed by its negative."""
    return torch.stack([x, -x], axis + 1).flatten(axis, axis + 1)
