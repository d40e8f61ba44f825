"""A training run's record, and the files in its folder."""

import io
import json
import math
import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from underprint.errors import InputError
from underprint.files import write_whole
from underprint.training.recipe import Recipe
from underprint.training.tasks import Task

CHECKPOINT = "checkpoint.pt"  # all that resuming needs, in one file so that it changes at once
STATE = "task.safetensors"
RECORD = "run.json"


@dataclass
class Run:
    recipe: Recipe
    data: list[dict[str, Any]] = field(default_factory=list)
    hardware: str = "CPU"
    steps: int = 0
    cpu_minutes: float = 0.0
    wall_minutes: float = 0.0
    budget_minutes: float = 0.0
    """The time that counts against the recipe's budget."""
    halvings: int = 0
    """How often the batch was halved for want of memory."""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """The runs that this one was warm-started from, oldest first."""
    reached: dict[str, float] = field(default_factory=dict)
    """Recent means of the figures that the recipe's gates name."""

    def observe(self, figures: dict[str, float]) -> None:
        for name in self.recipe.gates.keys() & figures.keys():
            mean = self.reached.get(name, 0)
            if math.isfinite(figures[name]):
                self.reached[name] = mean + (figures[name] - mean) / min(self.steps + 1, 50)

    def missed_gates(self) -> list[str]:
        return [
            f"{name} is {self.reached[name]:.1f}, not above {wanted}"
            for name, wanted in self.recipe.gates.items()
            if self.reached.get(name, math.inf) <= wanted
        ]

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by time, whichever is further."""
        by_time = self.budget_minutes / self.recipe.minutes if self.recipe.minutes else 0
        return min(1, max(self.steps / self.recipe.steps, by_time))

    def summary(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe.name,
            "steps": self.steps,
            "cpu_minutes": round(self.cpu_minutes, 2),
            "wall_minutes": round(self.wall_minutes, 2),
            "hardware": self.hardware,
            **{name: round(value, 2) for name, value in sorted(self.reached.items())},
        }

    def write(self, folder: Path) -> None:
        write_whole(folder / RECORD, json.dumps(asdict(self), indent=2).encode(), force=True)

    @classmethod
    def read(cls, folder: Path) -> "Run":
        try:
            return cls._from_dict(json.loads((folder / RECORD).read_bytes()))
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(
                f"{folder} has no readable {RECORD}; name a folder that `underprint train` wrote"
            ) from error

    @classmethod
    def _from_dict(cls, fields: dict[str, Any]) -> "Run":
        return cls(**{**fields, "recipe": Recipe(**fields["recipe"])})


def save_checkpoint(folder: Path, run: Run, task: Task, optimiser: Any, scaler: Any) -> None:
    # Copies, because safetensors takes neither shared nor strided tensors.
    state = {name: value.cpu().contiguous().clone() for name, value in task.state_dict().items()}
    contents = {
        "run": asdict(run),
        "task": state,
        "optimiser": optimiser.state_dict(),
        "scaler": scaler.state_dict() if scaler else None,
    }
    torch.save(contents, buffer := io.BytesIO())
    write_whole(folder / CHECKPOINT, buffer.getvalue(), force=True)
    write_whole(folder / STATE, safetensors.torch.save(state), force=True)
    run.write(folder)


def load_checkpoint(folder: Path, recipe: Recipe, task: Task, optimiser: Any, scaler: Any) -> Run:
    """Restore the task and optimiser, provided that the run had this very recipe."""
    try:
        contents = torch.load(folder / CHECKPOINT, "cpu", weights_only=True)
        run = Run._from_dict(contents["run"])
    except (OSError, RuntimeError, pickle.UnpicklingError, EOFError, KeyError, TypeError) as error:
        raise InputError(f"{folder / CHECKPOINT} is damaged; choose another --out") from error
    before, now = asdict(run.recipe), asdict(recipe)
    if changed := [name for name in now if now[name] != before[name]]:
        raise InputError(
            f"{folder} holds a run whose recipe differs in {', '.join(changed)}; "
            "choose another --out, with --start-from to keep these weights"
        )
    task.load_state_dict(contents["task"])
    optimiser.load_state_dict(contents["optimiser"])
    if scaler:
        scaler.load_state_dict(contents["scaler"])
    return run


def read_state(folder: Path) -> dict[str, torch.Tensor]:
    try:
        return safetensors.torch.load_file(folder / STATE)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{folder} has no readable {STATE}; name a folder that `underprint train` wrote"
        ) from error
