"""The one training loop."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import torch
from accelerate import Accelerator

from underprint.errors import InputError
from underprint.training.batches import Batch, batches
from underprint.training.data import Crops
from underprint.training.denormals import flushing_denormals
from underprint.training.export import export_task
from underprint.training.muon import Muon
from underprint.training.progress import Progress
from underprint.training.recipe import Recipe
from underprint.training.run import CHECKPOINT, Run, load_checkpoint, read_state, save_checkpoint
from underprint.training.tasks import Task, build_task

WARM_UP = 0.02
SAVE_EVERY = 20 / 60  # minutes
MAX_BAD_STEPS = 30

log = logging.getLogger(__name__)


def rate_factor(progress: float) -> float:
    """A short linear warm-up, then a cosine down to 1%."""
    return min(1, 0.05 + progress / WARM_UP) * (0.01 + 0.495 * (1 + math.cos(math.pi * progress)))


@flushing_denormals()
def train(
    recipe: Recipe,
    data: Sequence[Path],
    out: Path,
    start: Path | None = None,
    styles: Sequence[Path] = (),
) -> Task:
    """Train into `out`, or resume the run that is there, then export the model beside it.

    `start` is another run's folder, whose weights a new run begins with.
    """
    resuming = (out / CHECKPOINT).is_file()
    if not resuming and out.exists() and not _is_vacant(out):
        raise InputError(f"{out} already holds other files; choose a new folder for --out")
    trainer = Trainer(recipe, data, styles)
    if resuming:
        trainer.resume(out)
    elif start:
        trainer.warm_start(start)
    if not resuming:
        trainer.task.prepare(trainer.crops)
    run, accelerator = trainer.run, trainer.accelerator
    accelerator.wait_for_everyone()  # all have looked at `out` before one writes to it

    with ExitStack() as stack:
        progress = None
        if accelerator.is_main_process:
            _make_folder(out)
            progress = stack.enter_context(closing(Progress(out, run.steps)))
        saved = run.wall_minutes
        while run.progress < 1:
            figures = trainer.step()
            if progress:
                progress.add(figures)
                if run.wall_minutes - saved > SAVE_EVERY or run.progress == 1:
                    trainer.save(out)
                    progress.report(run)
                    saved = run.wall_minutes
    if accelerator.is_main_process:
        export_task(trainer.task, run, out)
        for gate in run.missed_gates():
            log.warning("the run ended short of its gate: %s", gate)
    accelerator.end_training()
    return trainer.task


class Trainer:
    """One process's share of a run."""

    def __init__(self, recipe: Recipe, data: Sequence[Path], styles: Sequence[Path]) -> None:
        self.accelerator = Accelerator(
            mixed_precision=recipe.mixed_precision, cpu=not torch.accelerator.is_available()
        )
        self.task = build_task(recipe).to(self.accelerator.device)
        self.crops = Crops(data, styles)
        self.run = Run(recipe, self.crops.describe(), _hardware(self.accelerator))
        self.weights = [weight for weight in self.task.parameters() if weight.requires_grad]
        groups = self.task.parameter_groups()
        optimiser = {"adamw": torch.optim.AdamW, "muon": Muon}[recipe.optimiser]
        self.optimiser = self.accelerator.prepare(
            optimiser(groups, recipe.rate, recipe.betas, weight_decay=recipe.weight_decay)
        )
        self._bad_steps = 0
        self._batches: Iterator[Batch] | None = None

    def resume(self, folder: Path) -> None:
        data = self.run.data
        self.run = load_checkpoint(
            folder, self.run.recipe, self.task, self.optimiser, self.accelerator.scaler
        )
        self.run.data += [entry for entry in data if entry not in self.run.data]
        if self.accelerator.is_main_process:
            log.info("resuming from step %d", self.run.steps)

    def warm_start(self, folder: Path) -> None:
        """Take every weight of another run that has the same name and shape here."""
        earlier, ours = Run.read(folder), self.task.state_dict()
        state = {
            name: value
            for name, value in read_state(folder).items()
            if name in ours and value.shape == ours[name].shape
        }
        if not state:
            raise InputError(f"no weight in {folder} fits this recipe; start from another run")
        if len(state) < len(ours):
            log.warning("%d of %d tensors come from %s", len(state), len(ours), folder)
        for gate in earlier.missed_gates():
            log.warning("%s ended short of its gate: %s", folder, gate)
        self.task.load_state_dict(state, strict=False)
        self.run.earlier = [*earlier.earlier, earlier.summary()]
        self.run.data += [entry for entry in earlier.data if entry not in self.run.data]

    def save(self, folder: Path) -> None:
        save_checkpoint(folder, self.run, self.task, self.optimiser, self.accelerator.scaler)

    def step(self) -> dict[str, float]:
        """One update. Returns this process's figures."""
        recipe, cpu, wall = self.run.recipe, time.process_time(), time.perf_counter()
        figures = self._backward()
        self._share_gradients()
        for group in self.optimiser.param_groups:
            group["lr"] = recipe.rate * group.get("share", 1) * rate_factor(self.run.progress)
        finite = math.isfinite(self.accelerator.clip_grad_norm_(self.weights, recipe.clip))
        # Float16's scaler must see an overflow to lower its scale, and skips the step itself.
        if finite or self.accelerator.scaler:
            self.optimiser.step()
        self.optimiser.zero_grad()
        self._bad_steps = 0 if finite else self._bad_steps + 1
        # Float16 begins with a run of overflows, however short the training is.
        patience = (
            MAX_BAD_STEPS if self.accelerator.scaler else min(MAX_BAD_STEPS, recipe.steps / 2)
        )
        if self._bad_steps > patience:
            raise InputError(f"training diverged at step {self.run.steps}; set a lower rate")
        self.run.observe(figures)
        self._count(time.process_time() - cpu, time.perf_counter() - wall)
        return figures

    def _backward(self) -> dict[str, float]:
        """Draw a batch and find its gradients, halving it until it fits in memory."""
        run, accelerator = self.run, self.accelerator
        while True:
            count = max(1, math.ceil(run.recipe.batch / accelerator.num_processes) >> run.halvings)
            if self._batches is None:
                seed = (run.recipe.seed, accelerator.process_index)
                ahead = accelerator.device.type != "cpu"
                self._batches = batches(self.task, self.crops, count, seed, run.steps, ahead)
            try:
                return self._try_batch(*next(self._batches))
            except torch.OutOfMemoryError as error:
                if count == 1:
                    raise InputError("one example overfills the GPU; set a smaller crop") from error
            self.task.zero_grad()
            self._batches = None
            run.halvings += 1
            log.warning("out of GPU memory; the batch is now %d", count // 2)

    def _try_batch(self, seed: int, batch: dict[str, torch.Tensor]) -> dict[str, float]:
        torch.manual_seed(seed)
        batch = {name: value.to(self.accelerator.device) for name, value in batch.items()}
        with self.accelerator.autocast():
            result = self.task(self.run.progress, **batch)
        self.accelerator.backward(result["loss"])
        return {name: value.item() for name, value in result.items()}

    def _share_gradients(self) -> None:
        # Not DistributedDataParallel: it hangs when one process retries a batch.
        if self.accelerator.num_processes == 1:
            return
        own = [torch.zeros_like(w) if w.grad is None else w.grad for w in self.weights]
        mean = self.accelerator.reduce(torch.cat([g.flatten() for g in own]), "mean")
        for weight, part in zip(self.weights, mean.split([g.numel() for g in own]), strict=True):
            weight.grad = torch.empty_like(weight).copy_(part.view(weight.shape))

    def _count(self, cpu: float, wall: float) -> None:
        # Every process must see the same time, or they would stop at different steps.
        seconds = torch.tensor([cpu, wall], device=self.accelerator.device)
        cpu, wall = (self.accelerator.reduce(seconds, "mean") / 60).tolist()
        self.run.steps += 1
        self.run.cpu_minutes += cpu * self.accelerator.num_processes
        self.run.wall_minutes += wall
        # Time spent waiting for a busy core is not charged, but waiting for a GPU is.
        on_cpu = self.accelerator.device.type == "cpu"
        self.run.budget_minutes += min(cpu, wall) if on_cpu else wall


def _is_vacant(folder: Path) -> bool:
    """Whether it holds no more than a run leaves when killed before its first checkpoint."""
    return folder.is_dir() and all(
        path.name == "tensorboard" or path.name.startswith(".") for path in folder.iterdir()
    )


def _make_folder(folder: Path) -> None:
    try:
        (folder / "tensorboard").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another") from error


def _hardware(accelerator: Accelerator) -> str:
    count, device = accelerator.num_processes, accelerator.device
    if device.type == "cpu":
        return f"{count * torch.get_num_threads()} × CPU thread"
    return (
        f"{count} × {torch.cuda.get_device_name(device) if device.type == 'cuda' else device.type}"
    )
