"""Training a steganalyser from nothing on a few pairs, as the few-shot protocol does many times.

A run takes seconds and leaves no model, so it has no folder, recipe or card.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from underprint.arrays import Flags, Pixels
from underprint.training.denormals import flushing_denormals
from underprint.training.nets.steganalysis import SiaStegNet, SRNet, Steganalyser

_CHECKPOINTS = 4
_JUDGED_PIXELS = 1 << 16  # at once


@dataclass(frozen=True)
class Schedule:
    """Adam, with the rate halved at 30%, 60% and 90% of the run."""

    networks: dict[str, Callable[[], Steganalyser]]
    crop: int
    rate: float
    steps: Callable[[int], int]
    """For this many training pairs."""
    batch: int = 4  # pairs


SCHEDULES = {
    "paper": Schedule(
        {"srnet": SRNet, "siastegnet": SiaStegNet}, 256, 2e-4, lambda pairs: 100 * -(-pairs // 4)
    ),
    "compact": Schedule(
        {
            "srnet": partial(SRNet, (16, 8), 1, (8, 16, 32), fixed_filters=True),
            "siastegnet": partial(SiaStegNet, ((12, 1), (24, 1)), fixed_filters=True),
        },
        32,
        5e-3,
        lambda pairs: 60 + pairs,
    ),
}


@flushing_denormals()
def fit(name: str, schedule: Schedule, train: Pixels, check: Pixels, seed: int) -> Steganalyser:
    """The checkpoint that does best on `check`. Pairs are N×2×H×W×3: a cover, then its stego."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    device = torch.accelerator.current_accelerator(check_available=True)
    network = schedule.networks[name]().to(device)
    optimiser = torch.optim.Adam(network.parameters(), schedule.rate, weight_decay=1e-5, fused=True)
    labels = torch.tensor([0, 1] * schedule.batch, device=device)
    steps, best, kept = schedule.steps(len(train)), -1.0, network
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = schedule.rate / 2 ** int(step / steps / 0.3)
        batch = np.rot90(train[rng.choice(len(train), schedule.batch, False)], step, (2, 3))
        batch = batch[:, :, ::-1] if rng.random() < 0.5 else batch
        network.train().loss(_samples(batch, network), labels).backward()
        optimiser.step()
        optimiser.zero_grad()
        is_checkpoint = (steps - 1 - step) % -(-steps // _CHECKPOINTS) == 0
        if is_checkpoint and (accuracy := judged_right(network, check).mean()) >= best:
            best, kept = accuracy, copy.deepcopy(network)
    return kept


@torch.no_grad()
def judged_right(network: Steganalyser, pairs: Pixels) -> Flags:
    """N×2: whether each cover was passed, and each stego caught."""
    network.eval()
    step = max(1, _JUDGED_PIXELS // pairs[0, ..., 0].size)
    parts = (_samples(pairs[start : start + step], network) for start in range(0, len(pairs), step))
    answers = torch.cat([network(part).argmax(1) for part in parts])
    return answers.cpu().numpy().reshape(-1, 2) == [0, 1]


def _samples(pairs: Pixels, network: Steganalyser) -> Tensor:
    pixels = torch.from_numpy(pairs.reshape(-1, *pairs.shape[2:]).astype(np.float32))
    return pixels.permute(0, 3, 1, 2).to(next(network.parameters()).device) - 128
