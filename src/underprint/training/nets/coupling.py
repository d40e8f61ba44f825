"""The invertible codec of HiNet and StyleStegaNet: affine coupling blocks on Haar bands."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.haar import COLOUR_DETAIL, OPPONENT_BANDS, haar, mix, unhaar

# The secret's six strongest opponent bands come first, then the six that are dropped.
_SECRET_ORDER = [0, 3, 6, 9, 1, 2, 4, 5, 7, 8, 10, 11]
_SECRET_SIZES = torch.tensor([200.0, 17, 17, 8, 50, 20])  # in photos, in grey levels


class Codec(nn.Module):
    """Hides with `forward`, and reveals by running the same weights backwards.

    With `swap`, a signal of that many grey levels RMS, the untrained codec already works: three
    fixed shears put a faint copy of the secret's strongest bands in place of the cover's colour
    detail, and the subnets learn corrections to that.
    """

    multiple = 2

    def __init__(self, blocks: int, growth: int, swap: float | None = None) -> None:
        super().__init__()
        if swap and blocks < 2:
            raise ValueError("the swap takes two blocks")
        self.swaps = bool(swap)
        self.reach = 2 * 10 * blocks  # two five-layer subnets in turn, at half size
        shears = [(1.0, -1.0), (1.0, 0.0)] if swap else []
        shears += [(0.0, 0.0)] * (blocks - len(shears))
        self.blocks: Any = nn.ModuleList(_Block(growth, 0.05 if swap else 1, *s) for s in shears)
        # Under white rounding noise, a gain of 1/√σ gives the least error for its power.
        gains = (swap or 0) * (12 / (_SECRET_SIZES * _SECRET_SIZES.sum())).sqrt()
        self.log_gain = nn.Parameter(gains.log()) if swap else None

    def forward(self, cover: Tensor, secret: Tensor) -> tuple[Tensor, Tensor]:
        """The stego (N, 3, H, W), and the latent (N, 12, H/2, W/2) that is thrown away."""
        # Half precision is too coarse for a signal of three grey levels.
        with torch.autocast(cover.device.type, enabled=False):
            u1, u2 = self._enter(cover, 0), self._enter(secret, 1)
            for block in self.blocks:
                u1, u2 = block(u1, u2)
            return self._leave(u1, 0), u2

    def inverse(self, stego: Tensor, latent: float | Tensor = 0.0) -> tuple[Tensor, Tensor]:
        """The cover and the secret, given the latent or the deviation of noise in its place."""
        with torch.autocast(stego.device.type, enabled=False):
            u1 = self._enter(stego, 0)
            if isinstance(latent, Tensor):
                u2 = latent
            else:
                u2 = latent * torch.randn_like(u1) if latent else torch.zeros_like(u1)
            for block in reversed(self.blocks):
                u1, u2 = block.inverse(u1, u2)
            return self._leave(u1, 0), self._leave(u2, 1)

    def _enter(self, picture: Tensor, stream: int) -> Tensor:
        if self.log_gain is None:
            return haar(picture)
        basis, scale = self._axes(self.log_gain, stream)
        bands = mix(basis / scale, haar(picture - 0.5))
        return bands.contiguous(memory_format=torch.channels_last)

    def _leave(self, bands: Tensor, stream: int) -> Tensor:
        if self.log_gain is None:
            return unhaar(bands)
        basis, scale = self._axes(self.log_gain, stream)
        return unhaar(mix((basis * scale).T, bands)) + 0.5

    @staticmethod
    def _axes(log_gain: Tensor, stream: int) -> tuple[Tensor, Tensor]:
        """Orthonormal rows and their units, in which the swap is of the first six channels."""
        # The units bring every band of the secret, wherever it is, to about the same size.
        units = _SECRET_SIZES.to(log_gain) / 255
        if stream == 0:
            basis = torch.cat([COLOUR_DETAIL, OPPONENT_BANDS[[0, 1, 2, 3, 6, 9]]])
            rest = torch.tensor([1, 0.3, 0.3, 0.1, 0.1, 0.1])
            units = units * log_gain.exp()
        else:
            basis, rest = OPPONENT_BANDS[_SECRET_ORDER], torch.full((6,), 0.03)
        return basis.to(log_gain), torch.cat([units, rest.to(log_gain)])[:, None]


class _Block(nn.Module):
    def __init__(self, growth: int, step: float, push: float, pull: float) -> None:
        super().__init__()
        self.phi, self.eta = _Dense(growth, step, push), _Dense(growth, step, pull)
        self.rho = _Dense(growth, step, 0)

    def forward(self, u1: Tensor, u2: Tensor) -> tuple[Tensor, Tensor]:
        u1 = u1 + self.phi(u2)
        return u1, u2 * self._log_scale(u1).exp() + self.eta(u1)

    def inverse(self, u1: Tensor, u2: Tensor) -> tuple[Tensor, Tensor]:
        u2 = (u2 - self.eta(u1)) * (-self._log_scale(u1)).exp()
        return u1 - self.phi(u2), u2

    def _log_scale(self, u1: Tensor) -> Tensor:
        return 4 * (self.rho(u1).sigmoid() - 0.5)


class _Dense(nn.Module):
    """Five densely connected convolutions, plus `shear` times the first six channels."""

    def __init__(self, growth: int, step: float, shear: float) -> None:
        super().__init__()
        self.step, self.shear = step, shear
        self.layers = nn.ModuleList(
            nn.Conv2d(12 + i * growth, growth, 3, padding=1) for i in range(4)
        )
        self.last = nn.Conv2d(12 + 4 * growth, 12, 3, padding=1)
        for parameter in self.layers.parameters():
            nn.init.normal_(parameter, std=0.01 / step**0.5)
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        features = x
        for layer in self.layers:
            features = torch.cat([features, F.leaky_relu(layer(features), 0.2)], 1)
        result = self.step * self.last(features)
        if not self.shear:
            return result
        return result + x * x.new_tensor([self.shear] * 6 + [0] * 6)[:, None, None]
