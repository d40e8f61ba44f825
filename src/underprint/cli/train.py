"""train."""

import os
from importlib.util import find_spec
from pathlib import Path

import click

from underprint.cli.logs import showing_progress
from underprint.cli.options import FOLDER, json_option, offering
from underprint.cli.terminal import say, say_json
from underprint.errors import InputError
from underprint.training.recipe import load_recipe, recipe_names

_EXTRA = ("torch", "accelerate", "onnx", "safetensors", "tensorboard")


@click.command(
    short_help="Train a model on a folder of pictures.",
    epilog="\b\nRecipes:\n" + "\n".join(f"  {name}" for name in recipe_names()),
)
@click.argument("recipe", shell_complete=offering(recipe_names))
@click.option(
    "--data", required=True, multiple=True, type=FOLDER, metavar="DIR", help="May be repeated."
)
@click.option("--styles", multiple=True, type=FOLDER, metavar="DIR", help="Paintings, if needed.")
@click.option("--out", required=True, type=FOLDER, metavar="DIR", help="The run's own folder.")
@click.option("--minutes", type=float, metavar="X", help="A time budget.")
@click.option("--steps", type=int, metavar="N", help="The most steps to take.")
@click.option("--seed", type=int, metavar="N", help="For the weights and the crops.")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change the recipe, as in rate=1e-3, mixed_precision=bf16 or settings.crop=128.",
)
@click.option("--start-from", type=FOLDER, metavar="DIR", help="Begin with another run's weights.")
@json_option
def train(
    recipe: str,
    data: tuple[Path, ...],
    styles: tuple[Path, ...],
    out: Path,
    overrides: tuple[str, ...],
    start_from: Path | None,
    as_json: bool,
    **shorthands: float | None,
) -> None:
    """Train RECIPE, a name or a .toml file, and leave a model that --weights can use.

    Run the same command again to resume after an interruption.
    """
    if missing := [package for package in _EXTRA if find_spec(package) is None]:
        raise InputError(f"training needs {missing[0]}; in a clone, run: pip install '.[train]'")
    given = [f"{key}={value}" for key, value in shorthands.items() if value is not None]
    settled = load_recipe(recipe, [*overrides, *given])

    from underprint.models import Card
    from underprint.training import loop

    with showing_progress():
        loop.train(settled, data, out, start_from, styles)
    if os.environ.get("RANK", "0") != "0":
        return
    card = Card.read(out)
    if as_json:
        say_json({"output": out, "name": card.name, **card.training})
    else:
        steps, minutes = card.training["steps"], card.training["wall_minutes"]
        say(f"{out}: {card.name} model, {steps} steps in {minutes:.1f} minutes")
