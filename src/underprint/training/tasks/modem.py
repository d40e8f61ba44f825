"""Train the stamp's modem for one medium: the clearest chips that a visibility budget allows."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.training import distortions
from underprint.training.data import Crops
from underprint.training.distortions import chance, mix_colours, resample, turned, uniform
from underprint.training.nets.modem import Demodulator, Modulator
from underprint.training.tasks import Export, Task

CHIPS = 32  # along a training crop
PILOT_SHARE = 0.15
SCREEN_SIZES = (48, 64, 64, 96, 128)  # pixels along a crop, as the screen's edits see it
# CIELAB's change for one 8-bit level of R, G and B, near middle grey.
LAB_SLOPES = torch.tensor([[0.083, 0.279, 0.028], [0.376, -0.576, 0.2], [0.133, 0.412, -0.545]])


class ModemTask(Task):
    def __init__(
        self,
        printed_share: float,
        monochrome_share: float,
        psnr: float,
        colour_error: float,
        flat_cost: float,
        colour_cost: float,
        knee: float,
        span: tuple[float, float],
        modulator: Mapping[str, int],
        demodulator: Mapping[str, int],
    ) -> None:
        super().__init__()
        self.printed_share, self.monochrome_share = printed_share, monochrome_share
        self.rms = 255 * 10 ** (-psnr / 20)
        self.colour_error, self.flat_cost, self.colour_cost = colour_error, flat_cost, colour_cost
        self.knee, self.span = knee, span
        self.modulator = Modulator(**modulator)
        self.demodulator = Demodulator(**demodulator)

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        printed = rng.random() < self.printed_share
        size = 2 * CHIPS if printed else int(rng.choice(SCREEN_SIZES))
        return {
            "pictures": crops.draw(rng, count, size, self.span),
            "printed": torch.tensor(printed),
        }

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        pictures = batch["pictures"].contiguous()
        size = pictures.shape[-1]
        frame = resample(pictures, 2 * CHIPS).clamp(0, 1)
        bits = torch.randint_like(frame[:, :1, :CHIPS, :CHIPS], 2)
        pilot = torch.randn_like(bits) * math.sqrt(PILOT_SHARE)
        chips = (2 * bits - 1) * math.sqrt(1 - PILOT_SHARE) + pilot

        residual = self.modulator(_channels_last(frame), chips).float().contiguous()
        residual = resample(residual, 2 * CHIPS)
        residual = residual / self._visibility(residual, frame)
        # Some crops are partly unmarked, as under a mask, so that silence reads as no evidence.
        marked = 1 - chance(bits, 0.08) * (torch.arange(CHIPS, device=bits.device) < CHIPS // 2)
        strength = uniform(bits, -0.3, 0.25).exp() * marked.repeat_interleave(2, -1) / 255
        stamped = (pictures + resample(residual * strength, size)).clamp(0, 1)

        if batch["printed"]:
            received = distortions.print_channel(stamped, size / CHIPS, self.monochrome_share)
        else:
            received = distortions.screen_channel(stamped, size / CHIPS)
        # The reader's own resampling is a little soft, and its alignment a little off.
        received = resample(received, 2 * CHIPS, uniform(bits, 0.2, 0.48), jitter=0.14)
        # The first look at a stamp is at any angle, so the two networks may share no direction.
        received, chips = turned(received, chips)
        estimate = self.demodulator(_channels_last(received)).float()
        # Not cross-entropy on the bits, which would teach the modulator to drop the pilot.
        explained = (chips.square() - (estimate - chips).square()).mean((1, 2, 3))
        return {
            # Nearly a logarithm, because the worst picture decides.
            "loss": -(explained / self.knee).asinh().mean(),
            "explained": explained.mean(),
            "worst_quarter": explained.quantile(0.25),
            "psnr": 10 * (255**2 / residual.square().mean()).log10(),
        }

    def _visibility(self, residual: Tensor, frame: Tensor) -> Tensor:
        """How far a batch's residual (8-bit levels) is over budget: 1 is on it."""
        luma = frame.mean(1, keepdim=True) * 255
        detail = (luma - F.avg_pool2d(luma, 3, 1, 1, count_include_pad=False)).square()
        flatness = 1 / (1 + F.avg_pool2d(detail, 5, 1, 2) / 4)
        grey = residual.mean(1, keepdim=True)
        power = grey.square() + self.colour_cost * (residual - grey).square().mean(1, keepdim=True)
        energy = (power * (1 + self.flat_cost * flatness)).mean() / (1 + self.flat_cost * 0.4)

        # FLIP's colour term: HyAB distance, with chroma fading in the dark, to the power 0.7.
        lab = mix_colours(residual, LAB_SLOPES)
        chroma = (lab[:, 1:2].square() + 0.6 * lab[:, 2:].square() + 1e-3).sqrt() * luma / 255
        distance = ((lab[:, :1].abs() + chroma + 0.02) ** 0.7).mean() ** (1 / 0.7)
        shares = torch.stack([energy.sqrt() / self.rms, distance / self.colour_error])
        return shares.pow(4).mean().pow(1 / 4)

    def exports(self) -> dict[str, Export]:
        frame, chips = torch.rand(1, 3, 64, 96), torch.randn(1, 1, 32, 48)
        return {
            "modulator": Export(self.modulator, {"frame": frame, "chips": chips}),
            "demodulator": Export(self.demodulator, {"frame": frame}),
        }


def _channels_last(batch: Tensor) -> Tensor:
    return batch.contiguous(memory_format=torch.channels_last)
