"""The five learned baselines that StyleStegaNet is compared with."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.training.nets.baluja import BalujaHiding
from underprint.training.nets.coupling import Codec
from underprint.training.nets.haar import haar
from underprint.training.nets.hidden import Critic, HiddenEncoder
from underprint.training.nets.hider import Denoiser, Network
from underprint.training.nets.hinet import SpectralCodec, SpectralSender
from underprint.training.nets.layers import PlainNetwork
from underprint.training.nets.pusnet import InRole, Pusnet
from underprint.training.nets.stylestega import Receiver, Sender
from underprint.training.nets.weng import WengHiding
from underprint.training.tasks import Export
from underprint.training.tasks.picture import PairTask, PictureTask, Terms, decibels, errors

LOW_BAND_FROM = 2 / 3  # of HiNet's run
NOISE = 20 / 255  # the deviation that PUSNet learns to remove


class BalujaTask(PictureTask):
    hiding_network = BalujaHiding
    reveal_network = PlainNetwork


class WengTask(PictureTask):
    hiding_network = WengHiding
    reveal_network = PlainNetwork


class HiddenTask(PictureTask):
    """A critic learns to tell stegos from covers; fooling it earns `adversarial_weight`."""

    hiding_network = HiddenEncoder
    reveal_network = PlainNetwork

    def __init__(self, critic: dict[str, Any], adversarial_weight: float, **rest: Any) -> None:
        super().__init__(**rest)
        self.critic, self.adversarial_weight = Critic(3, **critic), adversarial_weight

    def further(self, progress: float, cover: Tensor, stego: Tensor) -> Terms:
        # One backward pass serves both players, so each sees the other as a constant.
        fixed = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        fooled = torch.func.functional_call(self.critic, fixed, torch.cat([cover, stego]))
        on_cover, on_stego = self.critic(torch.cat([cover, stego.detach()])).float().chunk(2)
        return {
            "loss": self.adversarial_weight * F.softplus(fooled[len(cover) :].float()).mean(),
            "apart": (F.softplus(on_cover) + F.softplus(-on_stego)).mean(),
            "critic_accuracy": torch.cat([on_cover < 0, on_stego > 0]).float().mean(),
        }


class PusnetTask(PictureTask):
    """One `network` hides, reveals and denoises. It exports a graph for each."""

    def __init__(
        self, network: dict[str, Any], denoise_weight: float, swap_start: bool = False, **rest: Any
    ) -> None:
        super().__init__(network, network, **rest)
        if swap_start:
            if not (self.wiring.bands and network.get("lanes")):
                raise ValueError("swap_start needs bands and lanes")
            self.hider.network.shared.start_swapping()
        self.denoise_weight = denoise_weight
        self.denoiser = Denoiser(InRole(self.hider.network.shared, "denoise"), self.wiring, NOISE)

    def networks(self, hide: dict[str, Any], reveal: dict[str, Any]) -> tuple[Network, Network]:
        if self.wiring.high_pass:
            raise ValueError("pusnet takes no high_pass")
        shared = Pusnet(self.wiring.inputs, **hide)
        return lambda *_: InRole(shared, "hide"), lambda *_: InRole(shared, "reveal")

    def further(self, progress: float, cover: Tensor, stego: Tensor) -> Terms:
        error = errors(self.denoiser(cover + NOISE * torch.randn_like(cover)), cover)
        return {"loss": self.denoise_weight * self.average(error), "denoised_psnr": decibels(error)}

    def exports(self) -> dict[str, Export]:
        exports = super().exports()
        noisy = exports["reveal"].inputs["stego"]
        return exports | {"denoise": Export(self.denoiser, {"noisy": noisy})}


class HinetTask(PairTask):
    """The invertible codec. `low_weight` is that of the low band's MSE, late in the run."""

    def __init__(
        self, codec: dict[str, Any], low_weight: float, latent: float = 1.0, **loss: Any
    ) -> None:
        super().__init__(**loss)
        self.hider = (
            SpectralSender(SpectralCodec(**codec)) if "block" in codec else Sender(Codec(**codec))
        )
        network = self.hider.codec
        self.revealer, self.low_weight = Receiver(network, latent), low_weight
        self.set_grid(network.multiple, network.reach)

    def further(self, progress: float, cover: Tensor, stego: Tensor) -> Terms:
        if progress < LOW_BAND_FROM:
            return {}
        low = errors(haar(stego)[:, :3], haar(cover)[:, :3])
        return {"loss": self.low_weight * self.average(low)}
