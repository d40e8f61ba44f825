"""Train the stamp's modem for one medium: the clearest chips that a visibility budget allows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.stamping import visibility
from underprint.stamping.modem.tile import PILOT_WAVES, TILE
from underprint.training import distortions
from underprint.training.data import Crops
from underprint.training.distortions import chance, gaussian, mix_colours, resample, turned, uniform
from underprint.training.nets.modem import Demodulator, Modulator
from underprint.training.tasks import Export, Task

PILOT_SHARE = 0.15


@dataclass(frozen=True)
class Scale:
    """What one modulator is trained for. All of a model's modulators share its demodulator."""

    crop: int
    """Pixels along a crop, as the eye is shown them."""
    chips: tuple[int, int]
    """The fewest and the most along a crop."""
    span: tuple[float, float]
    budget: float
    channels: Mapping[str, float]
    """Each channel's share of all the batches."""


class ModemTask(Task):
    """Below a `knee` of the chips' variance explained, the loss is linear in it.

    Above, it is a logarithm, so that no place is given up. `pilot` is the share of the loss that
    looks only at the pilot's band.
    """

    def __init__(
        self,
        scales: Mapping[str, Mapping[str, Any]],
        knee: float,
        modulator: Mapping[str, Any],
        demodulator: Mapping[str, int],
        squared_error_cost: float = 0.0,
        pilot: float = 0.0,
    ) -> None:
        super().__init__()
        self.scales = {name: Scale(**scale) for name, scale in scales.items()}
        self.cases = [(name, each) for name in scales for each in self.scales[name].channels]
        self.knee, self.squared_error_cost, self.pilot = knee, squared_error_cost, pilot
        self.modulators = nn.ModuleDict({name: Modulator(**modulator) for name in scales})
        self.demodulator = Demodulator(**demodulator)

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        shares = [self.scales[name].channels[channel] for name, channel in self.cases]
        case = rng.choice(len(shares), p=shares)
        scale = self.scales[self.cases[case][0]]
        pictures = crops.draw(rng, count, scale.crop, scale.span)
        pixels = (255 * pictures).round().byte().permute(0, 2, 3, 1).contiguous().numpy()
        side = 2 * rng.integers(scale.chips[0] // 2, scale.chips[1] // 2 + 1)
        bits, pilot = rng.choice([-1, 1], shape := (count, 1, side, side)), rng.normal(size=shape)
        chips = bits * math.sqrt(1 - PILOT_SHARE) + pilot * math.sqrt(PILOT_SHARE)
        return {
            "pictures": pictures.contiguous(),
            "masking": torch.from_numpy(np.stack([*map(visibility.masking, pixels)]))[:, None],
            "chips": torch.from_numpy(chips).float(),
            "case": torch.tensor(case),
        }

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        pictures, masking, chips = batch["pictures"], batch["masking"], batch["chips"]
        name, channel = self.cases[batch["case"]]
        side, crop = chips.shape[-1], pictures.shape[-1]
        # Each crop is marked with its chips and with their negative, under the same edits. The
        # picture is far louder than the mark, and so its share of the gradient's noise cancels.
        chips, masking = torch.cat([chips, -chips]), _twice(masking)
        with _in_full_precision(pictures):
            frame = _twice(resample(pictures, 2 * side).clamp(0, 1))
        by_chip = F.adaptive_avg_pool2d(masking, side)
        mark = self.modulators[name](_channels_last(frame), chips, by_chip)

        with _in_full_precision(pictures):
            residual = resample(mark.float().contiguous(), crop)
            residual = residual * F.interpolate(masking, crop, mode="bilinear")
            residual = residual * self.scales[name].budget / self._visibility(residual, masking)
            # Some crops are partly unmarked, as under a mask, so that silence reads as no evidence.
            closed = torch.arange(crop, device=pictures.device) < crop // 2
            strength = uniform(pictures, -0.4, 0.4).exp() * (1 - chance(pictures, 0.05) * closed)
            seed, views = int(torch.randint(1 << 62, ())), []
            for half in residual.chunk(2):
                torch.manual_seed(seed)
                stamped = (pictures + half * strength / 255).clamp(0, 1)
                views.append(self._received(stamped, side, channel))
        # The first look at a stamp is at any angle, so the two networks may share no direction.
        view, chips = turned(torch.cat(views), chips)
        estimate = self.demodulator(_channels_last(view)).float()
        # Not cross-entropy on the bits, which would teach the modulator to drop the pilot.
        explained = _explained(estimate, chips)
        # Left alone, the mark moves to the finest detail, where the reader's search is deaf.
        pilot = _explained(_in_pilot_band(estimate), _in_pilot_band(chips))
        merit = torch.lerp((explained / self.knee).asinh(), (pilot / self.knee).asinh(), self.pilot)
        return {
            "loss": -merit.mean(),
            "explained": explained.mean(),
            "pilot": pilot.mean(),
            "worst_quarter": explained.quantile(0.25),
            "psnr": 10 * (255**2 / residual.square().mean()).log10(),
        }

    def _received(self, stamped: Tensor, side: int, channel: str) -> Tensor:
        if channel == "repost":
            seen = distortions.repost_channel(stamped)
        elif channel == "thumbnail":
            seen = distortions.repost_channel(stamped, 3)
        elif channel == "resave":
            seen = distortions.resave_channel(stamped)
        elif channel == "edit":
            seen = distortions.edit_channel(stamped, stamped.shape[-1] / side)
        elif channel == "screen":
            seen = distortions.screen_channel(resample(stamped, 64), 64 / side)
        else:
            monochrome = {"colour-print": False, "mono-print": True}[channel]
            seen = distortions.print_channel(resample(stamped, 2 * side).clamp(0, 1), 2, monochrome)
        # The reader's own resampling is a little soft, and its alignment a little off.
        return resample(seen, 2 * side, uniform(seen, 0.2, 0.48), jitter=0.14)

    def _visibility(self, residual: Tensor, masking: Tensor) -> Tensor:
        """`visibility.pooled` over the whole batch, for a residual in 8-bit levels."""
        plain = residual.square().mean(1, keepdim=True)
        if residual.shape[1] == 3:
            residual = mix_colours(residual, torch.from_numpy(visibility.OPPONENT))
        power = visibility.perceived_power(residual.split(1, 1), gaussian)
        power = F.avg_pool2d(power + self.squared_error_cost * plain, visibility.CELL)
        power = visibility.GAIN**2 * gaussian(power, visibility.SPREAD) / masking.square()
        return (power + 1e-6).pow(visibility.NORM / 2).mean().pow(1 / visibility.NORM)

    def exports(self) -> dict[str, Export]:
        frame, chips = torch.rand(1, 3, 64, 96), torch.randn(1, 1, 32, 48)
        inputs = {"frame": frame, "chips": chips, "masking": 1 + chips.abs()}
        modulators = {name: Export(each, inputs) for name, each in self.modulators.items()}
        return {**modulators, "demodulator": Export(self.demodulator, {"frame": frame})}


def _explained(estimate: Tensor, chips: Tensor) -> Tensor:
    """The share of the chips' variance that an estimate explains, for each pair of crops."""
    gain = (estimate * (2 * chips - estimate)).unflatten(0, (2, -1)).mean((0, 2, 3, 4))
    return gain / chips.square().mean()


def _in_pilot_band(planes: Tensor) -> Tensor:
    side, radii = planes.shape[-1], np.hypot(*PILOT_WAVES.T) / TILE
    radius = torch.hypot(torch.fft.fftfreq(side)[:, None], torch.fft.rfftfreq(side))
    band = (radius > radii.min() - 0.02) & (radius < radii.max() - 0.01)
    return torch.fft.irfft2(torch.fft.rfft2(planes) * band.to(planes.device))


def _twice(batch: Tensor) -> Tensor:
    return torch.cat([batch, batch])


def _in_full_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, enabled=False)


def _channels_last(batch: Tensor) -> Tensor:
    return batch.contiguous(memory_format=torch.channels_last)
