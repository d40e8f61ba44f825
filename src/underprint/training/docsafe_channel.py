"""DocSafe's progressive distortions and its masks, on batches (n, 3, size, size) in [0, 1]."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.training import distortions
from underprint.training.distortions import chance, mix_colours, resample, uniform

CORNERS = torch.tensor([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
LUMA = torch.tensor([[0.3, 0.6, 0.1]])
SMALLEST_MASK = 0.3
CHIPS_PER_CM = 21  # a little under the 25 that the print channel stands for, to leave margin


def subject_masks(like: Tensor, share: float) -> Tensor:
    """(n, 1, size, size). That `share` are blobs like a subject or a depth map; the rest are 1."""
    axis = torch.linspace(-1, 1, like.shape[-1], device=like.device)
    x, y = axis - uniform(like, -0.4, 0.4), axis[:, None] - uniform(like, -0.2, 0.7)
    blob = -(x * uniform(like, 0.8, 1.6)).square() - y.square()
    bumps = torch.randn(len(like), 1, 6, 6, device=like.device)
    blob = blob + F.interpolate(bumps, like.shape[2:], mode="bicubic") * uniform(like, 0, 0.25)
    angle = (uniform(like, 0, 4).floor() + chance(like, 0.3) * uniform(like, 0, 1)) * math.pi / 2
    nearness = torch.lerp(blob, x * angle.cos() + y * angle.sin(), chance(like, 0.35))

    ranked = nearness.flatten(2).sort().values
    closed = uniform(like, 0.3, 1 - SMALLEST_MASK)[..., 0] * ranked.shape[-1]
    above = nearness - ranked.gather(2, closed.long())[..., None]
    soft = (0.4 + above * uniform(like, 0, 4).exp()).clamp(max=1) * (above >= 0)
    return torch.lerp(torch.ones_like(soft), soft, chance(like, share))


def warp(pictures: Tensor, reach: Tensor, crop: Tensor | float = 1) -> Tensor:
    """A perspective view whose corners move by up to `reach` of a side, keeping `crop` of it.

    Gaps show paper or another picture.
    """
    corners = CORNERS.to(pictures.device).expand(len(pictures), 4, 2)
    slack = (1 - crop) * (2 * torch.rand_like(corners[:, None, :1]) - 1)
    moved = corners[:, None] * crop + slack + reach * (4 * torch.rand_like(corners[:, None]) - 2)
    points = F.pad(corners, (0, 1), value=1)
    rows = [
        torch.cat([points * (1 - i), points * i, -moved[:, 0, :, i : i + 1] * corners], 2)
        for i in range(2)
    ]
    solution = torch.linalg.solve_ex(torch.cat(rows, 1), moved[:, 0].mT.flatten(1))[0]
    homography = F.pad(solution, (0, 1), value=1).view(-1, 3, 3)
    plain = F.affine_grid(torch.eye(2, 3).to(pictures)[None], [1, *pictures.shape[1:]], False)
    grid = F.pad(plain, (0, 1), value=1) @ homography.mT[:, None]
    around = torch.lerp(pictures.detach().roll(1, 0), pictures.new_ones(()), chance(pictures, 0.8))
    grid = grid[..., :2] / grid[..., 2:]
    return F.grid_sample(pictures - around, grid, align_corners=False) + around


def paper_channel(pictures: Tensor, ramp: float) -> Tensor:
    """The paper's distortions, at `ramp` from 0 to 1 of their full strength."""
    size = pictures.shape[-1]
    crop = 1 - uniform(pictures, 0, 0.2 * ramp)
    pictures = warp(pictures, uniform(pictures, 0, 0.08 * ramp), crop)
    rounding = (pictures * 127).round().div(127).sub(pictures).detach()
    pictures = _blur(pictures + chance(pictures, 0.5) * rounding)
    shrunk = round(size * (1 - ramp * (1 - 60 / 256) * float(torch.rand(()))))
    pictures = resample(resample(pictures, shrunk), size)
    pictures = pictures + uniform(pictures, 0, 0.08 * ramp) * torch.randn_like(pictures)
    pictures = pictures.clamp(0, 1) * (1 + ramp * uniform(pictures, -0.5, 0.5))
    pictures = pictures + ramp * (uniform(pictures, -0.2, 0.2) + uniform(pictures, -0.1, 0.1, 3))
    pictures = pictures.clamp(0, 1)
    fading = uniform(pictures, 0, 1.1 * ramp)
    pictures = pictures + fading * (mix_colours(pictures, LUMA) - pictures)
    return distortions.jpeg(pictures, 100 - uniform(pictures, 0, 70 * ramp))


def print_and_screen_channel(
    pictures: Tensor, ramp: float, print_size: float, monochrome: float
) -> Tensor:
    """A print or everyday edits, for a reader that has found the picture's edges to about 1%."""
    size, edited = pictures.shape[-1], len(pictures) // 4
    pixels_per_chip = size / (CHIPS_PER_CM * print_size)
    received = distortions.print_channel(pictures[edited:], pixels_per_chip, monochrome)
    if edited:
        side = 16 * round(size * (1.5 + 1.25 * float(torch.rand(()))) / 16)
        saved = _screen_channel(resample(pictures[:edited], side), 2 * side / size)
        received = torch.cat([resample(saved, size), received])
    reach = ramp * (
        uniform(pictures, 0, 0.007) + chance(pictures, 0.2) * uniform(pictures, 0, 0.012)
    )
    return warp(torch.lerp(pictures, received, ramp), reach)


def _screen_channel(pictures: Tensor, pixels_per_chip: float) -> Tensor:
    """Everyday edits and compression."""
    size = pictures.shape[-1]
    blur = chance(pictures, 0.3) * uniform(pictures, 0.1, 0.4) * pixels_per_chip
    pictures = distortions.desaturate(resample(pictures, size, blur), chance(pictures, 0.25))
    gain = 1 + chance(pictures, 0.4) * uniform(pictures, -0.35, 0.35)
    noise = chance(pictures, 0.25) * uniform(pictures, 0, 10 / 255) * torch.randn_like(pictures)
    pictures = ((pictures - 0.5) * gain + 0.5 + noise).clamp(0, 1)
    squeezed = distortions.jpeg(pictures, uniform(pictures, 20 + 75 / pixels_per_chip, 80))
    return torch.lerp(pictures, squeezed, chance(pictures, 0.8))


def _blur(pictures: Tensor) -> Tensor:
    """A quarter get a 7×7 Gaussian, a quarter a line at any angle, and the rest nothing."""
    axis = torch.arange(-3.0, 4, device=pictures.device)
    angle, kind = uniform(pictures, 0, math.pi), uniform(pictures, 0, 1)
    across = (axis * angle.cos() + axis[:, None] * angle.sin()).square()
    radius = axis.square() + axis[:, None].square()
    spread = torch.where(
        kind < 0.25,
        radius / uniform(pictures, 1, 3).square(),
        torch.where(kind < 0.5, across / uniform(pictures, 0.25, 1).square(), 1e3 * radius),
    )
    kernels = (-spread / 2).flatten(1).softmax(1).view(-1, 1, 7, 7)
    padded = F.pad(pictures, (3, 3, 3, 3), mode="replicate").transpose(0, 1)
    return F.conv2d(padded, kernels, groups=len(pictures)).transpose(0, 1)
