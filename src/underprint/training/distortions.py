"""Differentiable edits for training, on batches (n, 3, size, size) in [0, 1].

They are cheap statistical stand-ins, and share nothing with the real edits and the print
simulator in `underprint.channels`, which measure the result.
"""

import io
import math
from functools import cache

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

YCBCR = torch.tensor([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
# The density that cyan, magenta and yellow (columns) add to R, G and B outside their own band.
INK_IMPURITY = torch.tensor([[0, 0.1, 0.02], [0.3, 0, 0.07], [0.1, 0.45, 0]])
CHROMA_SAMPLES = (2.25, 2.75, 3.75)  # to a chip, in a 4:2:0 photo: a third of a batch each


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One draw for each picture of a batch: (n, channels, 1, 1)."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).uniform_(low, high)


def chance(like: Tensor, probability: float) -> Tensor:
    return (uniform(like, 0, 1) < probability).float()


def mix_colours(pictures: Tensor, matrix: Tensor) -> Tensor:
    """Apply a 3×3 matrix, or one for each picture, to every pixel."""
    return (matrix.to(pictures.device) @ pictures.flatten(2)).unflatten(2, pictures.shape[2:])


def resample(pictures: Tensor, size: int, blur: Tensor | None = None, jitter: float = 0) -> Tensor:
    """Lanczos-resize squares, with a Gaussian `blur` and a random shift, both in output pixels."""
    source = pictures.shape[-1]
    ratio = source / size
    grid = torch.arange(max(source, size), device=pictures.device) + 0.5

    def weights() -> Tensor:
        centres = grid[:size, None]
        if jitter:
            centres = centres + jitter * torch.randn_like(uniform(pictures, 0, 1))
        distance = (centres * ratio - grid[:source]) / max(ratio, 1)
        kernel = distance.sinc() * (distance / 3).sinc() * (distance.abs() < 3)
        kernel = kernel / kernel.sum(-1, keepdim=True)
        if blur is None:
            return kernel
        spread = (grid[:size, None] - grid[:size]) / blur.clamp(min=0.1)
        return (-0.5 * spread.square()).clamp(min=-30).softmax(-1) @ kernel

    return weights() @ pictures @ weights().mT


def gaussian(pictures: Tensor, deviation: float) -> Tensor:
    """Blur squares, by a deviation in pixels."""
    grid = torch.arange(pictures.shape[-1], device=pictures.device)
    weights = (-0.5 * ((grid[:, None] - grid) / deviation).square()).clamp(min=-30).softmax(-1)
    return weights @ pictures @ weights.T


def turned(*batches: Tensor) -> list[Tensor]:
    """All under one random quarter turn or mirror image."""
    turns, mirrored = int(torch.randint(4, ())), bool(torch.randint(2, ()))
    return [(batch.mT if mirrored else batch).rot90(turns, (2, 3)) for batch in batches]


def desaturate(pictures: Tensor, amount: Tensor) -> Tensor:
    return pictures + amount * (mix_colours(pictures, YCBCR[:1]) - pictures)


def jpeg(pictures: Tensor, quality: Tensor) -> Tensor:
    """JPEG with 4:2:0 chroma and true rounding; the size must be a multiple of 16."""
    steps, planes = _quantisation_steps(quality), mix_colours(pictures, YCBCR)
    luma = _quantise_blocks(planes[:, :1], steps[:, :1])
    chroma = _quantise_blocks(F.avg_pool2d(planes[:, 1:], 2), steps[:, 1:])
    chroma = F.interpolate(chroma, scale_factor=2.0, mode="bilinear")
    return mix_colours(torch.cat([luma, chroma], 1), YCBCR.inverse())


def repost_channel(pictures: Tensor, shrink: int = 2) -> Tensor:
    """Shrinking and JPEG, the hardest of the everyday edits. It must leave a multiple of 16."""
    return jpeg(resample(pictures, pictures.shape[-1] // shrink), uniform(pictures, 62, 88))


def resave_channel(pictures: Tensor) -> Tensor:
    """JPEG at the size at which the picture is shown, or only the rounding to 8 bits."""
    rounded = pictures + (torch.rand_like(pictures) - 0.5) * (0.7 / 255)
    return torch.lerp(rounded, jpeg(pictures, uniform(pictures, 70, 95)), chance(pictures, 0.7))


def screen_channel(pictures: Tensor, pixels_per_chip: float) -> Tensor:
    """A photo of a screen: moiré, another tone curve, a soft lens, noise and the phone's JPEG."""
    pictures = pictures.clamp(min=0.02) ** uniform(pictures, -0.3, 0.3).exp()
    pictures = pictures * (1 + 0.5 * _halftone_ripple(pictures, 2 * pixels_per_chip))
    pictures = (pictures.square() + uniform(pictures, 0.001, 0.03)).sqrt()
    blur = uniform(pictures, 0.05, 0.3) * pixels_per_chip
    pictures = resample(pictures * uniform(pictures, 0.7, 1.05), pictures.shape[-1], blur)
    pictures = pictures + torch.randn_like(pictures) * uniform(pictures, 0.5, 3) / 255
    return jpeg(pictures.clamp(0, 1), uniform(pictures, 85, 97))


def edit_channel(pictures: Tensor, pixels_per_chip: float) -> Tensor:
    """The other everyday edits, and compression."""
    size = pictures.shape[-1]
    blur = chance(pictures, 0.3) * uniform(pictures, 0.1, 0.36) * pixels_per_chip
    pictures = desaturate(resample(pictures, size, blur), chance(pictures, 0.25))
    gain = 1 + chance(pictures, 0.4) * uniform(pictures, -0.35, 0.35)
    noise = chance(pictures, 0.3) * uniform(pictures, 0, 10 / 255) * torch.randn_like(pictures)
    rounding = (torch.rand_like(pictures) - 0.5) * (1.4 / 255)  # to 8 bits, twice
    pictures = ((pictures - 0.5) * gain + 0.5 + noise + rounding).clamp(0, 1)
    return torch.lerp(pictures, jpeg(pictures, uniform(pictures, 40, 92)), chance(pictures, 0.5))


def print_channel(pictures: Tensor, pixels_per_chip: float, monochrome: float) -> Tensor:
    """What a print and a camera do to a picture, in black and white with odds `monochrome`."""
    size = pictures.shape[-1]
    colour = 1 - chance(pictures, monochrome)
    pictures = desaturate(pictures, 1 - colour)
    pictures = torch.lerp(pictures, _clip_to_inks(pictures), chance(pictures, 0.65))
    pictures = pictures.clamp(min=0.02) ** uniform(pictures, -0.2, 0.5).exp()

    # Each plate lands a little off, and leaves its own grain: most of it in the mid-tones.
    plates = resample(pictures.reshape(-1, 1, size, size), size, jitter=0.12 * pixels_per_chip)
    pictures = torch.lerp(pictures, plates.view_as(pictures), colour * uniform(pictures, 0, 1))
    grain = torch.lerp(torch.randn_like(pictures[:, :1]), torch.randn_like(pictures), 0.5 * colour)
    grain = grain - uniform(pictures, -0.3, 0.7) * F.avg_pool2d(grain, 3, 1, 1)  # white to blue
    coverage = (4 * pictures.detach() * (1 - pictures.detach())).clamp(min=0.05).sqrt()
    # Black-and-white prints are meant to be larger, which thins out their grain.
    grain = grain * uniform(pictures, math.log(0.03), math.log(0.19)).exp() * (0.4 + 0.6 * colour)
    detail = pixels_per_chip / 2  # a larger pixel averages more dots
    ripple = _halftone_ripple(pictures, pixels_per_chip)
    pictures = pictures + coverage * detail * (grain + detail * ripple)

    leak = torch.randn(len(pictures), 3, 3, device=pictures.device) * 0.08
    leak = leak - leak.mean(2, keepdim=True) + torch.eye(3, device=pictures.device)
    pictures = desaturate(mix_colours(pictures, leak), uniform(pictures, -0.1, 0.45))
    # Sheen and flare add light, not levels, so they flatten the shadows most.
    pictures = (pictures.square() + uniform(pictures, 0.005, 0.07)).sqrt()
    pictures = pictures * uniform(pictures, 0.6, 1.02) * uniform(pictures, 0.9, 1.1, 3)

    pictures = resample(pictures, size, uniform(pictures, 0.05, 0.48) * pixels_per_chip)
    smeared = resample(pictures, size, uniform(pictures, 0, 0.55) * pixels_per_chip)
    pictures = smeared + mix_colours(pictures - smeared, YCBCR[:1])  # a phone smooths chroma
    noise = torch.randn_like(pictures[:, :1]) + 0.7 * torch.randn_like(pictures)
    pictures = pictures + noise * uniform(pictures, 0.003, 0.016)
    return _compress_chroma(pictures, pixels_per_chip).clamp(0, 1)


def _compress_chroma(pictures: Tensor, pixels_per_chip: float) -> Tensor:
    """The phone's JPEG, which from afar drops faint colour detail and spares the brightness."""
    size = pictures.shape[-1]
    planes = mix_colours(pictures, YCBCR)
    seen = []
    for chroma, samples in zip(planes[:, 1:].tensor_split(3), CHROMA_SAMPLES, strict=True):
        side = 8 * round(size / pixels_per_chip * samples / 8)
        steps = _quantisation_steps(uniform(chroma, 72, 96))[:, 1:]
        seen.append(resample(_quantise_blocks(resample(chroma, side), steps), size))
    return mix_colours(torch.cat([planes[:, :1], torch.cat(seen)], 1), YCBCR.inverse())


def _clip_to_inks(pictures: Tensor) -> Tensor:
    """The gamut: a colour that would take less than none of an ink, or more than all, does not."""
    impurity = INK_IMPURITY.to(pictures.device) * uniform(pictures, 0.6, 1.3)[:, 0]
    absorption = torch.eye(3, device=pictures.device) + impurity
    inks = mix_colours(-(0.12 + 0.88 * pictures).log(), absorption.inverse()).clamp(0, 1.7)
    return ((-mix_colours(inks, absorption)).exp() - 0.12) / 0.88


def _halftone_ripple(like: Tensor, pixels_per_chip: float) -> Tensor:
    """What is left of each ink's screen: a wave of random direction, finer than the chips."""
    grid = torch.arange(like.shape[-1], device=like.device) * 2 * math.pi / pixels_per_chip
    angle, frequency = uniform(like, 0, math.pi, 3), uniform(like, 0.6, 1.1)
    wave = (frequency * (grid * angle.cos() + grid[:, None] * angle.sin())).sin()
    return wave * chance(like, 0.4) * uniform(like, 0, 0.06)


def _quantisation_steps(quality: Tensor) -> Tensor:
    scale = torch.where(quality < 50, 50 / quality, 2 - quality / 50)
    return (_quantisation_tables().to(quality.device) * scale).round().clamp(min=1) / 255


@cache
def _quantisation_tables() -> Tensor:
    """The standard luma and chroma tables, which are libjpeg's at quality 50: (2, 8, 8)."""
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG", quality=50)
    tables = Image.open(file).quantization  # type: ignore[attr-defined]
    return torch.tensor([tables[0], tables[1]]).view(2, 8, 8).float()


def _quantise_blocks(planes: Tensor, steps: Tensor) -> Tensor:
    blocks = planes.shape[-1] // 8
    k = torch.arange(8, device=planes.device)
    basis = F.normalize((math.pi / 8 * k[:, None] * (k + 0.5)).cos(), dim=1)
    dct = torch.block_diag(*[basis] * blocks)
    steps = steps.repeat(1, 1, blocks, blocks)
    levels = dct @ planes @ dct.T / steps
    with torch.no_grad():
        # The gradient fades near zero, which tells the encoder that faint detail is dropped.
        slope = torch.where(levels.abs() < 0.5, 0.25 + 3 * levels.abs(), 1)
    levels = levels.detach().round() + slope * (levels - levels.detach())
    return dct.T @ (levels * steps) @ dct
