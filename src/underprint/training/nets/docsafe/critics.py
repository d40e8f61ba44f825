"""DocSafe's discriminators. Each returns losses that one backward pass can sum."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from underprint.training.nets.docsafe.blocks import GRID

CLIP = 0.25
RINGS = 9
HIGH_RINGS = 5


class ImageCritic(nn.Module):
    """The image discriminator, under two optimisers.

    Its weights are the sum of `network`'s and of `offsets`, and each loss reaches only one of the
    two. They keep separate moments, so this equals two Adams that step the same weights.
    """

    def __init__(self, adversarial: bool = False) -> None:
        super().__init__()
        self.adversarial = adversarial
        self.network = nn.Sequential()
        for a, b in pairwise((3, 8, 16, 32, 64)):
            self.network.extend([nn.Conv2d(a, b, 3, 2), nn.LeakyReLU()])
        self.network.extend([nn.Conv2d(64, 1, 3), nn.Sigmoid()])
        self.offsets = nn.ParameterList(torch.zeros_like(w) for w in self.network.parameters())

    def forward(self, cover: Tensor, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """The encoder's loss and the critic's own.

        The paper's critic learns from covers alone; an `adversarial` one learns as in any GAN.
        """
        pairs = list(zip(self.network.parameters(), self.offsets, strict=True))
        own = [weight.detach() + offset for weight, offset in pairs]
        for weight in own if torch.is_grad_enabled() else ():
            weight.register_hook(lambda gradient: gradient.clamp(-CLIP, CLIP))
        loss = -self._belief(own, cover).log().mean()
        if self.adversarial:
            loss = loss - (1 - self._belief(own, encoded.detach())).log().mean()
            return -self._belief([weight.detach() for weight in own], encoded).log().mean(), loss
        main = [weight + offset.detach() for weight, offset in pairs]
        gap = self._belief(main, cover).log() - self._belief(main, encoded).log()
        return gap.mean().abs(), loss

    def _belief(self, weights: list[Tensor], pictures: Tensor) -> Tensor:
        named = dict(zip(dict(self.network.named_parameters()), weights, strict=True))
        belief = functional_call(self.network, named, (pictures,)).float().mean((1, 2, 3))
        return belief.clamp(1e-6, 1 - 1e-6)


class SpectralCritic(nn.Module):
    """Tells a true message from a recovered one by the high end of its radial spectrum."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(HIGH_RINGS, 1)
        axis = torch.fft.fftfreq(GRID, 1 / GRID)
        radius = torch.hypot(axis, axis[:, None]).long().flatten()
        rings = (radius[:, None] == torch.arange(1, RINGS + 1)).float()
        self.rings: Tensor
        self.register_buffer("rings", rings / rings.sum(0), persistent=False)

    def spectrum(self, grids: Tensor) -> Tensor:
        """(n, 1, 16, 16) -> the outer rings' mean log magnitudes, scaled to [0, 1]: (n, 5)."""
        power = torch.view_as_real(torch.fft.fft2(grids.float())).square().sum(-1)
        profile = (0.5 * (power + 1e-6).log().flatten(1) @ self.rings).float()
        low, high = profile.amin(1, keepdim=True), profile.amax(1, keepdim=True)
        return ((profile - low) / (high - low + 1e-3))[:, -HIGH_RINGS:]

    def forward(self, sent: Tensor, recovered: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's loss and the critic's own."""
        real, fake = self.spectrum(sent), self.spectrum(recovered)
        fooled = F.linear(fake, self.linear.weight.detach(), self.linear.bias.detach())
        own = F.softplus(-self.linear(real)) + F.softplus(self.linear(fake.detach()))
        return F.softplus(-fooled).mean(), own.mean()
