"""AdaIN style transfer (Huang and Belongie, 2017): the paper's decoder, and a compact one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.shortcut import OPPONENT
from underprint.training.nets.vgg import Vgg, Widths

_CODE_LIMIT = 0.07  # RMS; the codes of real paintings measure 0.02 to 0.06

Moments = tuple[Tensor, Tensor]


def moments(features: Tensor) -> Moments:
    """Mean and deviation of each channel over the whole picture, each (N, C, 1, 1)."""
    mean = features.mean((2, 3), keepdim=True)
    count = features.shape[2] * features.shape[3]
    variance = (features - mean).square().sum((2, 3), keepdim=True) / (count - 1)
    return mean, (variance + 1e-5).sqrt()


def adain(content: Tensor, style: Moments) -> Tensor:
    mean, deviation = moments(content)
    return (content - mean) * (style[1] / deviation) + style[0]


def convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect")


class Stylizer(nn.Module):
    """Content and painting in [0, 1] -> the content repainted. Its sides are multiples of 8."""

    def __init__(self, encoder: Widths) -> None:
        super().__init__()
        self.encoder = Vgg(encoder).requires_grad_(False)

    def forward(self, content: Tensor, painting: Tensor) -> Tensor:
        return self.decode(content, self.encoder(content), painting, self.encoder(painting))

    def decode(
        self, content: Tensor, ours: list[Tensor], painting: Tensor, theirs: list[Tensor]
    ) -> Tensor:
        """Each picture comes with its features, from relu1_1 to relu4_1."""
        raise NotImplementedError


class PlainStylizer(Stylizer):
    """The paper's: AdaIN on the deepest features alone, and a decoder that mirrors the encoder."""

    def __init__(self, encoder: Widths, decoder: Widths) -> None:
        super().__init__(encoder)
        layers: list[nn.Module] = []
        previous = encoder[-1][0]
        for level in decoder:
            layers.append(nn.Upsample(scale_factor=2))
            for width in level:
                layers += [convolution(previous, width), nn.ReLU()]
                previous = width
        self.decoder = nn.Sequential(*layers[1:], convolution(previous, 3))

    def decode(
        self, content: Tensor, ours: list[Tensor], painting: Tensor, theirs: list[Tensor]
    ) -> Tensor:
        return self.decoder(adain(ours[-1], moments(theirs[-1])))


class SteeredStylizer(Stylizer):
    """A decoder that learns in minutes.

    It gets AdaIN features at 1/8 and 1/4 size.
    The painting's moments at every level scale and shift each of its layers. It
    paints in whitened colours, so the painting's palette does not have to be learned.
    """

    def __init__(self, encoder: Widths, decoder: Widths, code: int = 96) -> None:
        super().__init__(encoder)
        taps = [level[0] for level in reversed(encoder)]
        self.describe = nn.Sequential(nn.Linear(2 * sum(taps) + 12, code), nn.SiLU())
        self.levels: Any = nn.ModuleList()
        previous = 0
        for index, widths in enumerate(decoder):
            content = taps[index] + 3 if index < 2 else 0
            self.levels.append(_Level(previous, content, widths, code))
            previous = widths[-1]

    def decode(
        self, content: Tensor, ours: list[Tensor], painting: Tensor, theirs: list[Tensor]
    ) -> Tensor:
        style = [moments(features) for features in theirs]
        _, mean, factor = whiten(painting)
        summary = [(moment + 0.05).log().flatten(1) for pair in style for moment in pair]
        code = self.describe(torch.cat([*summary, 4 * mean - 2, 8 * factor.flatten(1)], 1))
        # A painting far smoother or rougher than any in training would steer the decoder wild.
        code = code / (code.square().mean(1, keepdim=True) / _CODE_LIMIT**2).clamp_min(1).sqrt()
        colours = whiten(content)[0]
        small = F.avg_pool2d(colours, 4)
        contents = [
            torch.cat([adain(ours[3], style[3]), F.avg_pool2d(small, 2)], 1),
            torch.cat([adain(ours[2], style[2]), small], 1),
        ]
        x, picture = self.levels[0](None, contents[0], code)
        x, drawn = self.levels[1](x, contents[1], code)
        picture = _enlarge(picture) + drawn + 0.7 * small
        for level in self.levels[2:]:
            x, drawn = level(x, None, code)
            picture = _enlarge(picture) + drawn
        return torch.einsum("nij,njhw->nihw", factor, picture) + mean[..., None, None]


def whiten(picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Uncorrelated unit colours, with the mean (N, 3) and matrix (N, 3, 3) that restore them.

    This is Gram–Schmidt from lightness on, since ONNX has no Cholesky factorisation.
    """
    mean = picture.mean((2, 3))
    centred = (picture - mean[..., None, None]).flatten(2)
    axes: list[Tensor] = []
    for axis in (OPPONENT.to(picture) @ centred).unbind(1):
        for earlier in axes:
            axis = axis - (axis * earlier).mean(1, keepdim=True) * earlier
        axes.append(axis / (axis.square().mean(1, keepdim=True) + 1e-4).sqrt())
    white = torch.stack(axes, 1)
    return white.reshape(picture.shape), mean, centred @ white.transpose(1, 2) / white.shape[2]


def _enlarge(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


class _Level(nn.Module):
    """One size of the steered decoder: its features, and what it adds to the picture."""

    def __init__(self, coarser: int, inputs: int, widths: Sequence[int], code: int) -> None:
        super().__init__()
        self.lift = nn.Conv2d(coarser, widths[0], 1) if coarser else None
        self.enter = nn.Conv2d(inputs, widths[0], 1) if inputs else None
        self.layers = nn.ModuleList(convolution(a, b) for a, b in pairwise(widths))
        self.steers = nn.ModuleList(nn.Linear(code, 2 * width) for width in widths)
        self.draw = nn.Conv2d(widths[-1], 3, 1)
        with torch.no_grad():
            self.draw.weight.mul_(0.3)
            for parameter in self.steers.parameters():
                parameter.mul_(0.1)

    def forward(
        self, coarser: Tensor | None, inputs: Tensor | None, code: Tensor
    ) -> tuple[Tensor, Tensor]:
        parts = [] if self.lift is None else [_enlarge(self.lift(coarser))]
        parts += [] if self.enter is None else [self.enter(inputs)]
        x = sum(parts[1:], parts[0]).contiguous(memory_format=torch.channels_last)
        x = self._steer(x, 0, code)
        for index, layer in enumerate(self.layers, 1):
            step = self._steer(layer(F.relu(x)), index, code)
            x = x + step if x.shape[1] == step.shape[1] else step
        return x, self.draw(x)

    def _steer(self, x: Tensor, index: int, code: Tensor) -> Tensor:
        scale, shift = self.steers[index](code)[..., None, None].chunk(2, 1)
        return torch.addcmul(shift, x, 1 + scale)
