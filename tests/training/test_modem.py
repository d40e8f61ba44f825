import numpy as np
import pytest
import torch

from underprint.training.recipe import load_recipe
from underprint.training.tasks import build_task


class OnePhoto:
    def __init__(self, pixels):
        self.pixels = pixels

    def draw(self, rng, count, size, span):
        return torch.tensor(self.pixels[None, :size, :size]).permute(0, 3, 1, 2) / 255


@pytest.mark.parametrize("recipe", ["modem-screen", "modem-print"])
def test_each_channel_trains_the_demodulator_and_its_own_modulator(recipe, coffee):
    task = build_task(load_recipe(recipe))
    rng, batches = np.random.default_rng(0), {}
    while len(batches) < len(task.cases):
        batch = task.draw(OnePhoto(coffee), rng, 1)
        batches[task.cases[batch["case"]]] = batch
    for (scale, _), batch in batches.items():
        task.zero_grad()
        task(0.0, **batch)["loss"].backward()
        trained = {
            name for name, net in task.modulators.items() if net.head.weight.grad is not None
        }
        assert trained == {scale}
        assert 0 < task.demodulator.head.weight.grad.abs().sum() < np.inf
