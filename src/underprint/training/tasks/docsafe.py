"""Train a DocSafe encoder and decoder together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.training import docsafe_channel as channels
from underprint.training.covariance import PatchCovarianceLoss
from underprint.training.data import Crops
from underprint.training.distortions import chance, turned, uniform
from underprint.training.histogram import colour_histogram_distance
from underprint.training.lpips import lpips
from underprint.training.nets.docsafe.blocks import GRID
from underprint.training.nets.docsafe.critics import ImageCritic, SpectralCritic
from underprint.training.nets.docsafe.decoders import DECODERS
from underprint.training.nets.docsafe.encoder import Encoder
from underprint.training.tasks import Export, Task

PAPER_WEIGHTS = {
    "lpips": 2, "histogram": 0.8, "mse": 1, "picture_covariance": 0.6, "picture_critic": 1,
    "cross_entropy": 10, "message_covariance": 4, "spectral_critic": 1,
}  # fmt: skip
CRITIC_SHARE = 0.1  # of the rate, for the image discriminator's own optimiser
AFFINE_SHARE = 0.02  # a step of the full rate would shift the frame by whole cells


class DocSafeTask(Task):
    """The settings are described in docs/docsafe.md. Their defaults are the paper's."""

    def __init__(
        self,
        variant: int,
        frame: int = 256,
        copies: int | None = None,
        freq: Mapping[str, Any] | None = None,
        encoder: Mapping[str, Any] | None = None,
        decoder: str = "dual-path",
        decoders: Mapping[str, Mapping[str, Any]] | None = None,
        weights: Mapping[str, float] | None = None,
        picture_metric: str = "stein",
        message_metric: str = "airm",
        adversarial: bool = False,
        warm_up: float = 0.06,
        look_ramp: float = 0.25,
        distortion_ramp: float = 0.015,
        channel: str = "paper",
        print_size: float = 2.0,
        monochrome_share: float = 0.0,
        masked_share: float = 0.7,
        unmarked_share: float = 0.0,
        psnr: tuple[float, float] | None = None,
        any_turn: bool = False,
        tint: float = 0.0,
        span: tuple[float, float] = (0.8, 1.0),
        look_sample: int | None = None,
        lpips_levels: int = 5,
        histogram_size: int = 128,
    ) -> None:
        super().__init__()
        self.weights = PAPER_WEIGHTS | dict(weights or {})
        if self.weights.keys() != PAPER_WEIGHTS.keys() or channel not in ("paper", "print", "none"):
            raise ValueError("a loss or the channel has an unknown name")
        self.frame, self.copies, self.psnr, self.any_turn = frame, copies or 1, psnr, any_turn
        self.warm_up, self.look_ramp, self.distortion_ramp = warm_up, look_ramp, distortion_ramp
        self.channel, self.printing = channel, (print_size, monochrome_share)
        self.masked_share, self.unmarked_share = masked_share, unmarked_share
        self.tint, self.span, self.look_sample = tint, span, look_sample
        self.lpips_levels, self.histogram_size = lpips_levels, histogram_size

        self.encoder = Encoder(variant, frame, copies and GRID * copies, freq, **encoder or {})
        sizes = (decoders or {}).get(decoder, {})
        self.decoder = DECODERS[decoder](variant, frame, GRID * self.copies, freq, **sizes)
        self.picture_covariance = PatchCovarianceLoss(picture_metric, 3, frame)
        self.message_covariance = PatchCovarianceLoss(message_metric, 1, GRID)
        self.picture_critic, self.spectral_critic = ImageCritic(adversarial), SpectralCritic()
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        # Batch normalisation of a pooled map needs two pictures.
        return {"cover": crops.draw(rng, max(count, 2), self.frame, self.span)}

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        cover = batch["cover"]
        cover = cover ** (self.tint * (uniform(cover, -2, 2) + uniform(cover, -1, 1, 3))).exp()
        bits = torch.randint(2, (len(cover), 1, GRID, GRID), device=cover.device).float()
        flips = torch.randint_like(bits.tile(self.copies, self.copies), 2 if self.copies > 1 else 1)
        sent = (bits.tile(self.copies, self.copies) - flips).abs()
        mask = channels.subject_masks(cover, self.masked_share)
        marked = 1 - chance(cover, self.unmarked_share)
        encoded = (cover + marked * self._residual(cover, sent, mask)).clamp(0, 1)

        with torch.autocast(cover.device.type, enabled=False):
            received = self._distort(encoded.contiguous(), min(1, progress / self.distortion_ramp))
        if self.any_turn:
            received, bits, flips = turned(received, bits, flips)
        cells = self.decoder(received.contiguous(memory_format=torch.channels_last)).float()
        cells = cells * (1 - 2 * flips)

        reading, spectral_loss = self._reading_terms(cells, bits, marked)
        look, critic_loss = self._look_terms(cover, encoded)
        ramp = min(max(progress - self.warm_up, 0) / self.look_ramp, 1)
        loss = spectral_loss + critic_loss + self._sum(reading) + ramp * self._sum(look)
        right = ((self._fold(cells) > 0) == bits).float()
        error = (encoded - cover).square().mean((1, 2, 3), keepdim=True) + 1e-9
        count = marked.mean().clamp(min=1e-6)
        return {
            "loss": loss,
            "bit_accuracy": (right * marked).mean() / count,
            "psnr": (-10 * error.log10() * marked).mean() / count,
            **reading,
            **look,
        }

    def _residual(self, cover: Tensor, bits: Tensor, mask: Tensor) -> Tensor:
        residual = self.encoder(cover, bits, mask).float() * mask
        if self.psnr is None:
            return residual
        power = residual.square().mean((1, 2, 3), True) / mask.square().mean((1, 2, 3), True)
        return residual * (power + 1e-9).rsqrt() * 10 ** (-uniform(cover, *self.psnr) / 20)

    def _distort(self, encoded: Tensor, ramp: float) -> Tensor:
        if self.channel == "print":
            return channels.print_and_screen_channel(encoded, ramp, *self.printing)
        return channels.paper_channel(encoded, ramp) if self.channel == "paper" else encoded

    def _fold(self, cells: Tensor) -> Tensor:
        """Sum the logits of each bit's copies."""
        return cells.reshape(-1, 1, self.copies, GRID, self.copies, GRID).sum((2, 4))

    def _reading_terms(
        self, cells: Tensor, bits: Tensor, marked: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The decoder's losses, and the spectral critic's own."""
        logits, wanted = self._fold(cells), 0.5 + marked * (bits - 0.5)
        # The sum is what a reader decodes; each copy alone keeps learning when the sum is sure.
        entropies = [
            F.binary_cross_entropy_with_logits(logits, wanted),
            F.binary_cross_entropy_with_logits(cells, wanted.tile(self.copies, self.copies)),
        ]
        terms, own = {"cross_entropy": torch.stack(entropies).mean()}, cells.new_zeros(())
        if self.weights["message_covariance"]:
            terms["message_covariance"] = self.message_covariance(wanted, logits.sigmoid())
        if self.weights["spectral_critic"]:
            terms["spectral_critic"], own = self.spectral_critic(bits, logits.sigmoid())
        return terms, own

    def _look_terms(self, cover: Tensor, encoded: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """The encoder's losses, and the image critic's own."""
        cover, encoded = cover[: self.look_sample], encoded[: self.look_sample]
        size = self.histogram_size
        measures = {
            "lpips": lambda: lpips(encoded, cover, self.lpips_levels),
            "histogram": lambda: colour_histogram_distance(encoded, cover, size, size),
            "mse": lambda: F.mse_loss(encoded, cover),
            "picture_covariance": lambda: self.picture_covariance(cover, encoded),
        }
        terms = {name: measure() for name, measure in measures.items() if self.weights[name]}
        own = cover.new_zeros(())
        if self.weights["picture_critic"]:
            terms["picture_critic"], own = self.picture_critic(cover, encoded)
        return terms, own

    def _sum(self, terms: Mapping[str, Tensor]) -> Tensor | float:
        return sum(self.weights[name] * term for name, term in terms.items())

    def parameter_groups(self) -> list[dict[str, Any]]:
        slow = {CRITIC_SHARE: self.picture_critic.offsets, AFFINE_SHARE: self.decoder.front.affine}
        groups = [{"params": [*part.parameters()], "share": share} for share, part in slow.items()]
        taken = {weight for part in slow.values() for weight in part.parameters()}
        return [{"params": [w for w in self.parameters() if w not in taken]}, *groups]

    def exports(self) -> dict[str, Export]:
        picture, side = torch.rand(1, 3, self.frame, self.frame), GRID * self.copies
        inputs = {"picture": picture, "bits": torch.ones(1, 1, side, side), "mask": picture[:, :1]}
        return {
            "encoder": Export(self.encoder, inputs),
            "decoder": Export(self.decoder, {"picture": picture}),
        }

    def traits(self) -> dict[str, Any]:
        fronts = {
            "cover": self.encoder.freq,
            "message": self.encoder.men.freq,
            "decoder": self.decoder.front.freq,
        }
        shares = {
            name: {band: round(share, 3) for band, share in front.shares().items()}
            for name, front in fronts.items()
        }
        layout = {"frame": self.frame, "copies": self.copies, "any_turn": self.any_turn}
        return layout | {"band_shares": shares}
