"""A recipe: the file of settings that describes one training run."""

import json
import math
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from underprint.errors import InputError

RECIPES = Path(__file__).parent / "recipes"
PRECISIONS = ("no", "bf16", "fp16")
OPTIMISERS = ("adamw", "muon")


@dataclass(frozen=True)
class Recipe:
    name: str
    task: str
    steps: int
    batch: int  # over all processes
    rate: float
    minutes: float | None = None  # a time budget; the schedule shortens to fit it
    seed: int = 0
    optimiser: str = "adamw"
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: float = 0.0
    clip: float = 1.0
    mixed_precision: str = "no"
    model: str | None = None  # the name that `load_model` knows it by, if not the task's
    gates: dict[str, float] = field(default_factory=dict)  # figures that a stage should pass
    departures: list[str] = field(default_factory=list)  # from the paper; they go on the card
    settings: dict[str, Any] = field(default_factory=dict)  # the task's own arguments

    def __post_init__(self) -> None:
        # As JSON gives them back, so that a recipe equals its stored copy.
        object.__setattr__(self, "settings", json.loads(json.dumps(self.settings)))
        object.__setattr__(self, "betas", tuple(self.betas))
        for name, least in (("steps", 1), ("batch", 1), ("seed", 0)):
            if type(getattr(self, name)) is not int or getattr(self, name) < least:
                raise ValueError(f"{name} must be a whole number from {least} up")
        for name in ("rate", "clip") if self.minutes is None else ("rate", "clip", "minutes"):
            if not _is_number(getattr(self, name)) or getattr(self, name) == 0:
                raise ValueError(f"{name} must be a number above 0")
        if not _is_number(self.weight_decay):
            raise ValueError("weight_decay must be a number from 0 up")
        if not isinstance(self.gates, dict) or not all(map(_is_number, self.gates.values())):
            raise ValueError("gates must be a table of numbers")
        if len(self.betas) != 2 or not all(_is_number(beta) and beta < 1 for beta in self.betas):
            raise ValueError("betas must be two numbers from 0 to below 1")
        for name, choices in (("optimiser", OPTIMISERS), ("mixed_precision", PRECISIONS)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}")


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name: str, overrides: Iterable[str] = ()) -> Recipe:
    """Read a built-in recipe by name, or a TOML file by path.

    An override is a line of TOML, such as `rate=1e-3` or `settings.hide.skips=false`.
    """
    with _table(name) as table:
        table.pop("variants", None)
        for override in overrides:
            _apply(table, override)
        return Recipe(name=Path(name).name.removesuffix(".toml"), **table)


def load_variants(name: str) -> dict[str, list[str]]:
    """A recipe's `[variants]`: each one's name and overrides."""
    with _table(name) as table:
        variants = table.get("variants", {})
        if not isinstance(variants, dict):
            raise ValueError("variants must be a table")
        for variant, overrides in variants.items():
            if not re.fullmatch(r"\w[\w.+-]*", variant):  # it names a folder
                raise ValueError(f"the variant {variant!r} needs a name of letters, digits and -")
            if not isinstance(overrides, list) or not all(isinstance(o, str) for o in overrides):
                raise ValueError(f'the variant {variant} must be a list, such as ["rate=1e-3"]')
        return variants


@contextmanager
def _table(name: str) -> Iterator[dict[str, Any]]:
    """The recipe's table. Whatever is found wrong with it is told as the recipe's fault."""
    path = Path(name) if name.endswith(".toml") else RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(recipe_names())
        raise InputError(f"no recipe {name!r}; give a .toml file or one of: {known}")
    try:
        yield _read(path)
    except (OSError, ValueError, TypeError) as error:
        cause = str(error).removeprefix("Recipe.__init__() ")
        raise InputError(f"the recipe {path.stem} is not valid: {cause}") from error


def _read(path: Path) -> dict[str, Any]:
    """A recipe's table, over that of the built-in recipe which it `extends`."""
    table = tomllib.loads(path.read_text("utf-8-sig"))
    if "extends" not in table:
        return table
    base = _read(RECIPES / f"{table.pop('extends')}.toml")
    departures = base.get("departures", []) + table.get("departures", [])
    settings = base.get("settings", {}) | table.get("settings", {})
    return base | table | {"departures": departures, "settings": settings}


def _apply(table: dict[str, Any], override: str) -> None:
    path, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"cannot set {override!r}; write KEY=VALUE")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip()  # a shell strips the quotes from a word
    *parents, key = path.strip().split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise InputError(f"cannot set {path!r}, because {parent} is not a table")
    table[key] = value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < math.inf
