"""A run's batches. Each depends only on the seed and its step, so that resuming is exact."""

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import count as steps_from

import cv2
import numpy as np
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from underprint.training.data import Crops
from underprint.training.tasks import Task

MOST_WORKERS = 6

Batch = tuple[int, dict[str, Tensor]]  # a seed for torch, and the arguments of `Task.forward`


class _Steps(Dataset[Batch]):
    def __init__(self, task: Task, crops: Crops, count: int, seed: Sequence[int]) -> None:
        self.task, self.crops, self.count, self.seed = task, crops, count, seed

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([*self.seed, step])
        return int(rng.integers(1 << 62)), self.task.draw(self.crops, rng, self.count)


def batches(
    task: Task, crops: Crops, count: int, seed: Sequence[int], first: int, ahead: bool
) -> Iterator[Batch]:
    """From step `first` on. With `ahead`, other processes draw them, so a GPU need not wait."""
    steps = _Steps(task, crops, count, seed)
    # Only a fork shares the decoded pictures, and only Linux forks safely.
    if not ahead or sys.platform != "linux":
        return map(steps.__getitem__, steps_from(first))
    cv2.setNumThreads(0)  # its pool of threads does not survive a fork
    loader = DataLoader(
        steps,
        batch_size=None,
        sampler=steps_from(first),
        num_workers=min(MOST_WORKERS, len(os.sched_getaffinity(0))),
        multiprocessing_context="fork",
        pin_memory=True,
    )
    return iter(loader)
