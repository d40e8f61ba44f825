"""StyleStegaNet's two ends, from their parts."""

import torch
from torch import Tensor, nn

from underprint.training.nets.coupling import Codec
from underprint.training.nets.haar import fit_blocks, with_colour_detail
from underprint.training.nets.restormer import Restormer
from underprint.training.nets.shortcut import round_by_brightness


def saved(picture: Tensor, keep_detail: bool) -> Tensor:
    """The picture as an 8-bit file holds it; gradients pass straight through the rounding."""
    picture = fit_blocks(picture) if keep_detail else picture.clamp(0, 1)
    exact = picture.detach()
    rounded = round_by_brightness(exact) if keep_detail else (255 * exact).round() / 255
    return picture + (rounded - exact)


class Sender(nn.Module):
    """Cover and secret -> stego; or a painted cover with the stego's finest colour bands."""

    def __init__(self, codec: Codec) -> None:
        super().__init__()
        self.codec = codec

    def forward(self, cover: Tensor, secret: Tensor, painted: Tensor | None = None) -> Tensor:
        stego = self.codec(cover, secret)[0]
        if painted is None:
            return saved(stego, self.codec.swaps)
        return saved(with_colour_detail(painted, stego), keep_detail=True)


class Receiver(nn.Module):
    """The picture that was sent -> the secret. HiNet has neither restorer nor refiner."""

    def __init__(
        self,
        codec: Codec,
        latent: float,
        restorer: Restormer | None = None,
        refiner: Restormer | None = None,
        passes_detail: bool = False,
    ) -> None:
        super().__init__()
        self.codec, self.restorer, self.refiner = codec, restorer, refiner
        self.latent, self.passes_detail = latent, passes_detail

    def forward(self, stego: Tensor) -> Tensor:
        restored = self.restore(stego)
        return self.refine(self.decode(restored), restored)

    def restore(self, sent: Tensor) -> Tensor:
        if self.restorer is None:
            return sent
        restored = self.restorer(sent)
        return with_colour_detail(restored, sent) if self.passes_detail else restored

    def decode(self, restored: Tensor) -> Tensor:
        # In use the latent is its mean, so that one picture always gives one secret.
        return self.codec.inverse(restored, self.latent if self.training else 0.0)[1]

    def refine(self, coarse: Tensor, restored: Tensor) -> Tensor:
        if self.refiner is None:
            return coarse
        return self.refiner(torch.cat([coarse, restored][: self.refiner.pictures], 1))
