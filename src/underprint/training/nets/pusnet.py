"""The one network of "Purified and Unified Steganographic Network" (Li et al., 2024).

It is a denoiser with holes in its weights. A key fills them, and it then hides or reveals.
"""

import hashlib
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from underprint.training.nets.layers import Conv, paired, reach

GROUP = 16  # channels in a group of the norm
# With `lanes`, whose each pair of the heads' channels is, in turn.
LANES = ("denoise", "hide", "reveal", "hide", "reveal", "denoise", "hide", "reveal")
# Of the 12 opponent Haar bands: the six that hold most of a photo, and its colour detail.
STRONG, QUIET = [0, 3, 6, 9, 1, 2], [4, 5, 7, 8, 10, 11]
START_GAIN = 0.65  # in the bands' units, a signal of about three grey levels


class KeyedConv(Conv):
    """A 3×3 convolution that learns only the weights under its `mask`."""

    mask: Tensor

    def forward(self, x: Tensor, role: str = "denoise") -> Tensor:
        weight = self.weight * self.mask
        if role != "denoise":
            weight = weight + self.get_buffer(role)
        return F.conv2d(x, weight, self.bias, padding=1)

    def xavier(self, key: str) -> Tensor:
        bound = math.sqrt(6 / (9 * (self.in_channels + self.out_channels)))
        return bound * _uniform(key, self.weight.numel()).reshape(self.weight.shape)


class _Chain(nn.Module):
    """Convolutions through `widths`, each after a norm and LReLU unless its input is a picture."""

    def __init__(self, widths: Sequence[int], norm: bool, picture: bool = False) -> None:
        super().__init__()
        self.gates, self.layers = nn.ModuleList(), nn.ModuleList()
        for inputs, outputs in pairwise(widths):
            self.gates.append(nn.Identity() if picture else _gate(inputs, norm))
            self.layers.append(KeyedConv(inputs, outputs, signed=inputs * picture))
            picture = False

    def forward(self, x: Tensor, role: str) -> Tensor:
        for gate, layer in zip(self.gates, self.layers, strict=True):
            x = layer(gate(x), role)
        return x


class Pusnet(nn.Module):
    """`widths` are the stem's, and the tail's backwards; `blocks` lie on each side of the heads.

    `fill` scales the keys' weights. A small network is slow to tell its role from those alone, so
    `lanes` gives each role its own channels of the heads, with signs that its key draws. It
    also keeps the holes off the kernels' centres, where a linear start lies.
    """

    def __init__(
        self,
        channels: int,
        widths: Sequence[int],
        blocks: int,
        keys: dict[str, str],
        kept: float = 0.9,
        norm: bool = True,
        fill: float = 1.0,
        lanes: bool = False,
    ) -> None:
        super().__init__()
        wide, half = widths[-1], widths[-1] // 2
        self.stem = _Chain([channels, *widths], norm, picture=True)
        self.front: Any
        self.back: Any
        self.front, self.back = (
            nn.ModuleList(_Chain([wide, half, wide], norm) for _ in range(blocks)) for _ in range(2)
        )
        self.gate = _gate(wide, norm)
        self.secret_head, self.cover_head = KeyedConv(wide, half), KeyedConv(wide, half)
        self.tail: Any = _Chain([*widths[::-1], channels], norm)
        self._make_holes(kept, fill, keys, lanes)
        for role in ("denoise", "hide", "reveal"):
            gains = _lane(role, keys.get(role), wide) if lanes else torch.ones(wide)
            self.register_buffer(role, gains[:, None, None], persistent=False)

    @property
    def head(self) -> nn.Module:
        return self.tail.layers[-1]

    def forward(self, x: Tensor, role: str) -> Tensor:
        """`x` is one picture, or to "hide", the cover beside the secret."""
        features = [self._front(part, role) for part in x.chunk(2 if role == "hide" else 1, 1)]
        x = torch.cat([self.secret_head(features[-1], role), self.cover_head(features[0], role)], 1)
        x = x * self.get_buffer(role)
        for index, block in enumerate(self.back):
            x = x + block(x, role) if index else block(x, role)
        return self.tail(x, role)

    @torch.no_grad()
    def start_swapping(self) -> None:
        """Lead the first 12 pairs of channels through a linear start, so that it already works.

        It hides the secret's strong bands in place of the cover's quiet ones, and takes the quiet
        ones for noise. From a random start, the faintest colour axis is never found.
        """
        bands = torch.eye(12)
        strong, quiet = bands[STRONG], bands[QUIET]
        # For each role: what enters its lanes, and what leaves them.
        routes = {
            "hide": (torch.cat([strong, quiet]), torch.cat([START_GAIN * quiet, -quiet])),
            "reveal": (quiet, strong / START_GAIN),
            "denoise": (quiet, quiet / 2),
        }
        entering, leaving = torch.zeros(2, self.secret_head.out_channels, 12)
        for role, (source, target) in routes.items():
            signs = self.get_buffer(role)[::2, 0]
            owned = signs.nonzero()[:, 0]
            # The secret's head has the first half of the lanes, and the cover's the second.
            owned = torch.cat([half[: len(quiet)] for half in owned.chunk(2)])[: len(source)]
            entering[owned], leaving[owned] = source, signs[owned] * target

        merge, *onward = self.back[0].layers
        for layer in (*self.stem.layers, *onward, *self.tail.layers):
            self._route(layer, bands)
        for block in (*self.front, *self.back[1:]):
            self._route(block.layers[-1], 0 * bands)
        for head, rows in zip((self.secret_head, self.cover_head), entering.chunk(2), strict=True):
            head.weight[rows.any(1).repeat_interleave(2)] = 0
            head.weight[:, :24, 1, 1] += paired(paired(rows, 0), 1)
        self._route(merge, leaving.T)

    def _route(self, layer: KeyedConv, core: Tensor) -> None:
        """Make the layer's first outputs `core` times its first inputs, and nothing else."""
        core = core if layer.signed else paired(core, 1)
        core = core if layer is self.head else paired(core, 0)
        layer.weight[: len(core)] = 0
        layer.weight[: len(core), : core.shape[1], 1, 1] = core

    def _front(self, x: Tensor, role: str) -> Tensor:
        x = self.stem(x, role)
        for block in self.front:
            x = x + block(x, role)
        return self.gate(x)

    def _make_holes(self, kept: float, fill: float, keys: dict[str, str], centres: bool) -> None:
        """Keep the weights that are largest in one Xavier draw, over the whole network."""
        layers = {name: m for name, m in self.named_modules() if isinstance(m, KeyedConv)}
        sizes = {name: layer.xavier(f"mask {name}").abs() for name, layer in layers.items()}
        for size in sizes.values() if centres else ():
            size[:, :, 1, 1] = 1
        every = torch.cat([size.flatten() for size in sizes.values()])
        least = every.kthvalue(max(1, round((1 - kept) * len(every)))).values
        for name, layer in layers.items():
            layer.register_buffer("mask", (sizes[name] > least).float(), persistent=False)
            for role in ("hide", "reveal"):
                filling = fill * (1 - layer.mask) * layer.xavier(f"key {name} {keys[role]}")
                layer.register_buffer(role, filling, persistent=False)


class InRole(nn.Module):
    """The shared network under one key, or under none to "denoise"."""

    multiple = 1

    def __init__(self, shared: Pusnet, role: str) -> None:
        super().__init__()
        self.shared, self.role, self.reach = shared, role, reach(shared)

    @property
    def head(self) -> nn.Module:
        return self.shared.head

    def forward(self, x: Tensor) -> Tensor:
        return self.shared(x, self.role)


def _uniform(key: str, count: int) -> Tensor:
    """Numbers within ±1 from a hash, so that a key means the same everywhere."""
    stream = bytearray(hashlib.shake_128(key.encode()).digest(2 * count))
    high, low = torch.frombuffer(stream, dtype=torch.uint8).reshape(-1, 2).T.float()
    return (256 * high + low + 0.5) / 32768 - 1


def _lane(role: str, key: str | None, width: int) -> Tensor:
    """The gain of each of the heads' channels in this role: 0 or ±1."""
    owned = torch.tensor([LANES[pair % len(LANES)] == role for pair in range(width // 2)])
    signs = 1.0 if key is None else _uniform(f"lane {key}", len(owned)).sign()
    return (owned * signs).repeat_interleave(2)


def _gate(width: int, norm: bool) -> nn.Module:
    if not norm:
        return nn.LeakyReLU()
    return nn.Sequential(nn.GroupNorm(width // GROUP, width), nn.LeakyReLU())
