"""The linear shortcut of compact picture-hiding models, and the rounding that suits it."""

import math

import torch
from torch import Tensor, nn

# Orthonormal rows: brightness, red against blue, green against both.
OPPONENT = nn.functional.normalize(torch.tensor([[1.0, 1, 1], [1, 0, -1], [1, -2, 1]]))
HEADROOM = 6 / 255


def dct_matrix(size: int) -> Tensor:
    index = torch.arange(size)
    return nn.functional.normalize(torch.cos(math.pi * index[:, None] * (index + 0.5) / size))


def photo_spectrum(block: int) -> Tensor:
    """The typical size, in grey levels, of a photo's block DCT coefficients: (3·block²,)."""
    index = torch.arange(block) / block
    frequency = torch.hypot(index[:, None], index).clamp(min=0.16 / block)
    luma = 17 / frequency * torch.exp(-0.6 * frequency**3)
    return (torch.tensor([1, 0.23, 0.1])[:, None, None] * luma).flatten()


class LinearShortcut(nn.Module):
    """Swaps the cover's finest colour detail for a faint copy of the secret's spectrum.

    The secret's strongest coefficient goes to the cover's quietest, and so on for `share` of
    them. Each pair learns its gain, how much of the cover to erase and how far to trust it.
    """

    basis: Tensor
    opponent: Tensor
    source: Tensor
    slot: Tensor
    used: Tensor

    def __init__(self, block: int, share: float, level: float) -> None:
        super().__init__()
        self.block = block
        spectrum = photo_spectrum(block)
        is_luma = torch.arange(len(spectrum)) < block**2
        quietest = spectrum.masked_fill(is_luma, math.inf).argsort(stable=True)
        strongest = spectrum.argsort(descending=True, stable=True)
        rank = quietest.argsort()
        source, used = strongest[rank], rank < share * len(spectrum)
        self.register_buffer("basis", dct_matrix(block))
        self.register_buffer("opponent", OPPONENT[:, :, None, None].clone())
        self.register_buffer("source", source)
        self.register_buffer("slot", source.argsort())
        self.register_buffer("used", used.float())
        # Under white rounding noise, a gain of 1/√σ gives the least error for its power.
        # `level` is the RMS of the whole added signal, in grey levels.
        sizes = spectrum[source]
        self.log_gain = nn.Parameter((level / (sizes * (sizes * used).mean()).sqrt()).log())
        self.erase = nn.Parameter(torch.ones_like(sizes))
        self.trust = nn.Parameter(torch.ones_like(sizes))

    def embed(self, cover: Tensor, secret: Tensor) -> Tensor:
        signal = self._analyse(secret - 0.5).index_select(3, self.source) * self.log_gain.exp()
        return cover + self._synthesise(self.used * (signal - self.erase * self._analyse(cover)))

    def extract(self, stego: Tensor) -> Tensor:
        signal = self._analyse(stego) * (self.used * self.trust / self.log_gain.exp())
        return 0.5 + self._synthesise(signal.index_select(3, self.slot))

    def _analyse(self, x: Tensor) -> Tensor:
        """(N, 3, H, W) -> (N, H/block, W/block, 3·block²)."""
        count, _, height, width = x.shape
        x = nn.functional.conv2d(x, self.opponent)
        x = x.reshape(count, 3, height // self.block, self.block, width // self.block, self.block)
        x = x.permute(0, 2, 4, 1, 3, 5).contiguous()
        return (self.basis @ x @ self.basis.T).flatten(3)

    def _synthesise(self, x: Tensor) -> Tensor:
        count, rows, columns, _ = x.shape
        x = self.basis.T @ x.reshape(count, rows, columns, 3, self.block, self.block) @ self.basis
        x = x.permute(0, 3, 1, 4, 2, 5).reshape(count, 3, rows * self.block, columns * self.block)
        return nn.functional.conv2d(x, self.opponent.transpose(0, 1))


def with_headroom(cover: Tensor) -> Tensor:
    """Soften pure colours such as (255, 0, 0), in which no brightness leaves room for a signal."""
    high, low = cover.amax(1, keepdim=True), cover.amin(1, keepdim=True)
    middle, widest = (high + low) / 2, 1 - HEADROOM
    return middle + (cover - middle) * widest / (high - low).clamp(min=widest)


def fit_by_brightness(x: Tensor) -> Tensor:
    """Bring pixels into [0, 1] by changing brightness, which the shortcut does not read."""
    over, under = torch.relu(x.amax(1, keepdim=True) - 1), torch.relu(-x.amin(1, keepdim=True))
    return (x - over + under).clamp(0, 1)


def round_by_brightness(x: Tensor) -> Tensor:
    """Round to 8 bits with the least colour error, which nearly halves the shortcut's noise."""
    levels = 255 * x
    # Of three roundings a third of a level apart, one is always the nearest in colour.
    options = [(levels + shift).round().clamp(0, 255) for shift in (0, -1 / 3, 1 / 3)]

    def colour_error(option: Tensor) -> Tensor:
        error = option - levels
        return (error - error.mean(1, keepdim=True)).square().sum(1, keepdim=True)

    best = options[0]
    for option in options[1:]:
        best = torch.where(colour_error(option) < colour_error(best) - 1e-4, option, best)
    return best / 255
