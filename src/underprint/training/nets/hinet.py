"""The compact HiNet's codec: the same coupling blocks, on sharper bands than Haar's."""

import torch
from torch import Tensor, nn

from underprint.training.nets.coupling import Codec
from underprint.training.nets.haar import mix
from underprint.training.nets.shortcut import (
    OPPONENT,
    dct_matrix,
    fit_by_brightness,
    photo_spectrum,
    round_by_brightness,
    with_headroom,
)

# Channels are numbered 4·colour + band. The first six of each stream are swapped.
_COVER_ORDER = [5, 6, 7, 9, 10, 11, 0, 1, 2, 3, 4, 8]
_SECRET_ORDER = [0, 1, 2, 3, 4, 8, 5, 6, 7, 9, 10, 11]
_COVER_UNITS = torch.tensor([4.0] * 6 + [200, 25, 25, 15, 60, 30]) / 255
_SECRET_UNIT = 4 / 255


class SpectralCodec(Codec):
    """Its bands are the four quarters of each `block`'s DCT, taken back to half-size pixels.

    The secret's coefficients also pass through learned gains, which keep its coarse shapes faint
    and lift its detail above the rounding noise. Every step can still be undone.
    """

    whole: Tensor
    halves: Tensor
    exchange: Tensor

    def __init__(self, blocks: int, growth: int, swap: float, block: int) -> None:
        super().__init__(blocks, growth, swap)
        self.multiple, half = block, dct_matrix(block // 2).T
        self.reach += 2 * block
        # Alternate signs bring the upper half down to frequencies that join up between blocks.
        signs = (-1.0) ** torch.arange(block // 2)[:, None]
        self.register_buffer("whole", dct_matrix(block))
        self.register_buffer("halves", torch.block_diag(half, signs * half))
        sizes = photo_spectrum(block)
        strong, exchange = _strong_half(sizes, block)
        self.register_buffer("exchange", exchange)
        gains = swap / (sizes * (sizes * strong).mean()).sqrt()
        self.log_gain = nn.Parameter(gains.log() * strong)

    def _enter(self, picture: Tensor, stream: int) -> Tensor:
        count, _, height, width = picture.shape
        size, rows, columns = self.multiple, height // self.multiple, width // self.multiple
        x = mix(OPPONENT, picture - 0.5).reshape(count, 3, rows, size, columns, size)
        x = (self.whole @ x.permute(0, 2, 4, 1, 3, 5) @ self.whole.T).flatten(3)
        x = (x * self._gain(stream)).index_select(3, self.exchange)
        x = self.halves @ x.reshape(-1, size, size) @ self.halves.T
        x = x.reshape(count, rows, columns, 3, 2, size // 2, 2, size // 2)
        x = x.permute(0, 3, 4, 6, 1, 5, 2, 7).reshape(count, 12, height // 2, width // 2)
        return mix(_ordering(stream, -1), x).contiguous(memory_format=torch.channels_last)

    def _leave(self, bands: Tensor, stream: int) -> Tensor:
        count, _, height, width = bands.shape
        size, half = self.multiple, self.multiple // 2
        rows, columns = height // half, width // half
        x = mix(_ordering(stream, 1).T, bands).reshape(count, 3, 2, 2, rows, half, columns, half)
        x = x.permute(0, 4, 6, 1, 2, 5, 3, 7).reshape(-1, size, size)
        x = (self.halves.T @ x @ self.halves).reshape(-1, 3 * size**2)
        x = x.index_select(1, self.exchange) / self._gain(stream)
        x = self.whole.T @ x.reshape(count, rows, columns, 3, size, size) @ self.whole
        x = x.permute(0, 3, 1, 4, 2, 5).reshape(count, 3, 2 * height, 2 * width)
        return mix(OPPONENT.T, x) + 0.5

    def _gain(self, stream: int) -> Tensor | float:
        assert self.log_gain is not None
        return self.log_gain.exp() if stream else 1.0


class SpectralSender(nn.Module):
    """Cover and secret -> the 8-bit stego, clipped and rounded so as to spare its colour."""

    def __init__(self, codec: SpectralCodec) -> None:
        super().__init__()
        self.codec = codec

    def forward(self, cover: Tensor, secret: Tensor) -> Tensor:
        stego = fit_by_brightness(self.codec(with_headroom(cover), secret)[0])
        return stego + (round_by_brightness(stego.detach()) - stego.detach())


def _strong_half(sizes: Tensor, block: int) -> tuple[Tensor, Tensor]:
    """Which coefficients are strong, and the exchange that brings them into the strong bands.

    Those are all of brightness and a quarter of each colour, but red against blue needs more than
    a quarter and green less. The exchange is its own inverse.
    """
    placed = torch.zeros(3, block, block, dtype=torch.bool)
    placed[0] = placed[:, : block // 2, : block // 2] = True
    placed, index = placed.flatten(), torch.arange(len(sizes))
    order = sizes.masked_fill(index < block**2, torch.inf).argsort(descending=True, stable=True)
    strong = order.argsort() < len(sizes) // 2
    arriving, leaving = index[strong & ~placed], index[placed & ~strong]
    index[arriving], index[leaving] = leaving, arriving
    return strong, index


def _ordering(stream: int, power: int) -> Tensor:
    """A stream's channels in their order, times their units to this `power`."""
    if stream:
        return torch.eye(12)[_SECRET_ORDER] * _SECRET_UNIT**power
    return torch.eye(12)[_COVER_ORDER] * _COVER_UNITS[:, None] ** power
