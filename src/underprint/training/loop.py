"""The one training loop."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file

from underprint.training.data import Crops
from underprint.training.recipe import Recipe
from underprint.training.tasks import Task, build_task

WARM_UP = 0.02


def rate_factor(progress: float) -> float:
    """A short linear warm-up, then a cosine down to 1%."""
    return min(1, 0.05 + progress / WARM_UP) * (0.01 + 0.495 * (1 + math.cos(math.pi * progress)))


def train(recipe: Recipe, data: Sequence[Path], out: Path, start: Path | None = None) -> Task:
    accelerator = Accelerator()
    task = build_task(recipe)
    if start:
        task.load_state_dict(load_file(start / "task.safetensors"))
    crops = Crops(data)
    optimiser = torch.optim.AdamW(
        task.parameters(), recipe.rate, recipe.betas, weight_decay=recipe.weight_decay, fused=True
    )
    model, optimiser = accelerator.prepare(task, optimiser)
    out.mkdir(parents=True, exist_ok=True)
    began, logged, step, progress = time.process_time(), 0.0, 0, 0.0
    figures = defaultdict(list)
    while progress < 1:
        rng = np.random.default_rng([recipe.seed, accelerator.process_index, step])
        batch = {
            k: v.to(accelerator.device) for k, v in task.draw(crops, rng, recipe.batch).items()
        }
        for group in optimiser.param_groups:
            group["lr"] = recipe.rate * rate_factor(progress)
        result = model(progress, **batch)
        accelerator.backward(result["loss"])
        accelerator.clip_grad_norm_(task.parameters(), recipe.clip)
        optimiser.step()
        optimiser.zero_grad()
        step += 1
        seconds = time.process_time() - began
        progress = max(step / recipe.steps, seconds / 60 / (recipe.minutes or math.inf))
        for name, value in result.items():
            figures[name].append(value.item())
        if seconds - logged > 20 or progress >= 1:
            means = " ".join(f"{k} {np.mean(v):.4f}" for k, v in figures.items())
            print(f"step {step} {seconds:.0f}s {means}", flush=True)
            state = {k: v.contiguous() for k, v in task.state_dict().items()}
            save_file(state, out / "task.safetensors")
            logged = seconds
            figures.clear()
    return task
