"""A recipe: the file of settings that describes one training run."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from underprint.errors import InputError

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Recipe:
    name: str
    task: str
    steps: int
    batch: int
    rate: float
    minutes: float | None = None  # a time budget; the schedule shortens to fit it
    seed: int = 0
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: float = 0.0
    clip: float = 1.0
    departures: list[str] = field(default_factory=list)  # from the paper; they go on the card
    settings: dict[str, Any] = field(default_factory=dict)  # the task's own arguments


def load_recipe(name: str) -> Recipe:
    """Read a built-in recipe by name, or a TOML file by path."""
    path = Path(name) if name.endswith(".toml") else RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(p.stem for p in RECIPES.glob("*.toml")))
        raise InputError(f"no recipe {name!r}; give a .toml file or one of: {known}")
    try:
        return Recipe(name=path.stem, **tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise InputError(f"{path.name} is not a valid recipe: {error}") from error
