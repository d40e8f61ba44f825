"""VGG's convolutions: the pretrained network, and a narrow copy fitted to it in closed form."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.errors import InputError

Widths = Sequence[Sequence[int]]  # for each level, the width of each convolution
Padding = Literal["reflect", "zeros"]

VGG = {
    "vgg16": [[64] * 2, [128] * 2, [256] * 3, [512] * 3, [512] * 3],
    "vgg19": [[64] * 2, [128] * 2, [256] * 4, [512] * 4, [512] * 4],
}
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class Vgg(nn.Module):
    """Levels of 3×3 convolutions with ReLU, and a max-pool between levels. Takes RGB in [0, 1]."""

    def __init__(self, widths: Widths, padding: Padding = "reflect") -> None:
        super().__init__()
        self.scaling = nn.Conv2d(3, 3, 1)
        self.levels: Any = nn.ModuleList()
        previous = 3
        for level in widths:
            self.levels.append(layers := nn.ModuleList())
            for width in level:
                layers.append(nn.Conv2d(previous, width, 3, 1, 1, padding_mode=padding))
                previous = width

    def forward(self, picture: Tensor, tap: int = 0, levels: int | None = None) -> list[Tensor]:
        """One activation a level: relu1_1, relu2_1, ... by default, the last of each for -1."""
        x, taps = self.scaling(picture), []
        for depth, level in enumerate(self.levels[:levels]):
            x = _pool(x) if depth else x
            activations = [x := F.relu(convolution(x), inplace=True) for convolution in level]
            taps.append(activations[tap])
        return taps


def pretrained(name: str, padding: Padding = "reflect") -> Vgg:
    """Torchvision's ImageNet weights for "vgg16" or "vgg19", from the model hub."""
    from huggingface_hub import hf_hub_download

    repository = f"timm/{name}.tv_in1k"
    try:
        weights = load_file(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        raise InputError(
            f"cannot fetch {repository} from the model hub; check the connection, "
            "or name another VGG in the recipe"
        ) from error
    network: Any = Vgg(VGG[name], padding).requires_grad_(False)
    deviation = torch.tensor(IMAGENET_DEVIATION)
    network.scaling.weight.copy_(torch.diag(1 / deviation)[..., None, None])
    network.scaling.bias.copy_(-torch.tensor(IMAGENET_MEAN) / deviation)
    indices = sorted({int(key.split(".")[1]) for key in weights if key.startswith("features.")})
    for index, layer in zip(indices, (c for level in network.levels for c in level), strict=True):
        layer.weight.copy_(weights[f"features.{index}.weight"])
        layer.bias.copy_(weights[f"features.{index}.bias"])
    return network


@torch.no_grad()
def distil(student: Vgg, teacher: Vgg, pictures: Tensor) -> None:
    """Make `student` compute the most telling of `teacher`'s channels, each with mean square 1.

    A narrower layer keeps the channels that best predict the others, and is fitted to them by
    least squares from the student's own previous layer, so that errors do not pile up. At the
    teacher's widths this only rescales, and gives the "normalised" VGG that AdaIN needs.
    """
    student.scaling.load_state_dict(teacher.scaling.state_dict())
    ours = theirs = teacher.scaling(pictures)
    scale: Tensor | None = torch.ones(3)  # theirs / ours, for as long as no channel is dropped
    for depth, (level, model) in enumerate(zip(student.levels, teacher.levels, strict=False)):
        if depth:
            ours, theirs = _pool(ours), _pool(theirs)
        for layer, original in zip(level, model, strict=False):
            target = original(theirs)
            theirs = F.relu(target)
            kept = _telling_channels(theirs, layer.out_channels)
            size = theirs[:, kept].square().mean((0, 2, 3)).sqrt()
            size = size.clamp_min(0.1 * size.mean())  # or a channel silent here would be huge later
            if scale is None:
                weight, bias = _regress(ours, target[:, kept])
            else:
                weight, bias = original.weight[kept] * scale[:, None, None], original.bias[kept]
            layer.weight.copy_(weight / size[:, None, None, None])
            layer.bias.copy_(bias / size)
            whole = scale is not None and layer.out_channels == original.out_channels
            ours, scale = F.relu(layer(ours)), size if whole else None


def _pool(x: Tensor) -> Tensor:
    return F.max_pool2d(x, 2, ceil_mode=True)


def _telling_channels(features: Tensor, count: int) -> list[int]:
    """Greedily, the channels that explain the most variance that is still unexplained."""
    if count == features.shape[1]:
        return list(range(count))
    left = torch.cov(features[..., ::2, ::2].transpose(0, 1).flatten(1)).double()
    kept: list[int] = []
    for _ in range(count):
        gain = left.square().sum(0) / (left.diag() + 1e-9)
        gain[kept] = -1
        kept.append(best := int(gain.argmax()))
        left -= torch.outer(left[best], left[best]) / (left[best, best] + 1e-9)
    return kept


def _regress(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias of the 3×3 convolution that best maps `inputs` to `targets`."""
    stride = 3 if inputs.shape[-1] > 32 else 1
    unknowns = 9 * inputs.shape[1] + 1
    gram = torch.zeros(unknowns, unknowns, dtype=torch.float64)
    cross = torch.zeros(unknowns, targets.shape[1], dtype=torch.float64)
    for x, y in zip(inputs, targets, strict=True):
        patches = F.pad(F.unfold(x, 3, stride=stride), (0, 0, 0, 1), value=1)
        gram += patches @ patches.T
        cross += patches @ y[:, 1:-1:stride, 1:-1:stride].flatten(1).T
    ridge = 1e-3 * gram.diag().mean() * torch.eye(unknowns)
    solution = torch.linalg.solve(gram + ridge, cross).float()
    return solution[:-1].T.unflatten(1, (-1, 3, 3)), solution[-1]
