"""evaluate."""

from pathlib import Path
from typing import Any

import click

from underprint.cli.logs import showing_progress
from underprint.cli.options import FOLDER, force_option, json_option, offering
from underprint.cli.terminal import say, say_json, tell
from underprint.errors import InputError
from underprint.evaluation import PROTOCOLS, Ablation, Study
from underprint.evaluation import evaluate as run_protocol
from underprint.hiding import hiding_method_names
from underprint.stamping import stamp_method_names
from underprint.training.recipe import recipe_names

_FOLDER: dict[str, Any] = {"type": FOLDER, "metavar": "DIR"}
_COUNT: dict[str, Any] = {"type": click.IntRange(1), "metavar": "N"}
_LISTING = "\n".join(f"  {name:<14}{summary}" for name, summary in PROTOCOLS.items())
_TRAINING = (
    "recipe",
    "train_data",
    "train_styles",
    "seeds",
    "minutes",
    "steps",
    "set",
    "start_from",
)


@click.command(short_help="Measure methods on a folder of pictures.", epilog=f"\b\n{_LISTING}")
@click.argument("protocol", shell_complete=offering(PROTOCOLS.keys))
@click.option("--data", required=True, **_FOLDER, help="Pictures to measure on.")
@click.option("--out", required=True, **_FOLDER, help="For the JSON, CSV and HTML report.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    shell_complete=offering(lambda: ("all", *hiding_method_names(), *stamp_method_names())),
    help="A method, all, or NAME=DIR for your own model. May be repeated.",
)
@click.option("--weights", **_FOLDER, help="Your own model, in place of its method's.")
@click.option("--styles", **_FOLDER, help="Paintings, to use in turn.")
@click.option("--backgrounds", **_FOLDER, help="Photos, for simulated desks and rooms.")
@click.option(
    "--only",
    "conditions",
    multiple=True,
    metavar="NAME",
    help="An edit, print or variant; * matches anything. May be repeated.",
)
@click.option(
    "--figures",
    default="",
    metavar="LIST",
    callback=lambda _, __, text: tuple(text.lower().replace(",", " ").split()),
    help="Such as psnr,butteraugli; psnr alone is quickest, and all adds lpips and fidtv.",
)
@click.option("--lpips-limit", **_COUNT, help="Take LPIPS on the first N pictures only.")
@click.option("--size", type=click.IntRange(64, 4096), metavar="PX", help="The pictures' side.")
@click.option(
    "--for", "medium", type=click.Choice(["screen", "print"]), help="Robustness: the stamp's kind."
)
@click.option("--bytes", "message_bytes", **_COUNT, help="Robustness: the message's length.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Chooses the pairs.")
@click.option("--limit", **_COUNT, help="Use at most N pictures.")
@click.option(
    "--recipe",
    metavar="NAME",
    shell_complete=offering(recipe_names),
    help="Ablation: a recipe that has variants.",
)
@click.option("--train-data", multiple=True, **_FOLDER, help="Ablation: pictures to train on.")
@click.option("--train-styles", multiple=True, **_FOLDER, help="Ablation: paintings to train on.")
@click.option("--seeds", **_COUNT, help="Ablation: runs of each variant.")
@click.option("--minutes", type=float, metavar="X", help="Ablation: each run's time budget.")
@click.option("--steps", **_COUNT, help="Ablation: each run's most steps.")
@click.option("--set", multiple=True, metavar="KEY=VALUE", help="Ablation: change every variant.")
@click.option("--start-from", **_FOLDER, help="Ablation: begin with another run's weights.")
@click.option("--svg", is_flag=True, help="Also write each plot as a file of its own.")
@force_option
@json_option
def evaluate(
    protocol: str, out: Path, svg: bool, force: bool, as_json: bool, **options: Any
) -> None:
    """Measure methods under PROTOCOL, one of those listed last."""
    training = {key: value for key in _TRAINING if (value := options.pop(key)) not in (None, ())}
    if training and protocol != "ablation":
        raise InputError(
            f"--{next(iter(training)).replace('_', '-')} is for ablation; leave it out"
        )
    study = Study(**options, ablation=_ablation(training, out))
    with showing_progress():
        results = run_protocol(protocol, study, out, force=force, svg=svg)
    for row in results.summary:
        if as_json:
            say_json(row)
        else:
            say("  ".join(f"{key} {_short(value)}" for key, value in row.items()))
    tell(f"the report is {out / protocol}.html")


def _ablation(given: dict[str, Any], out: Path) -> Ablation | None:
    if "recipe" not in given:
        return None
    budget = [f"{key}={given[key]}" for key in ("minutes", "steps") if key in given]
    return Ablation(
        given["recipe"],
        given.get("train_data", ()),
        given.get("train_styles", ()),
        (*given.get("set", ()), *budget),
        given.get("start_from"),
        given.get("seeds", 1),
        out,
    )


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
