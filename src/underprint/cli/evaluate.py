"""evaluate."""

from pathlib import Path

import click

from underprint.cli.logs import showing_progress
from underprint.cli.outputs import force_option
from underprint.cli.terminal import json_option, say, say_json
from underprint.evaluation import PROTOCOLS, Study
from underprint.evaluation import evaluate as run_protocol

_FOLDER = click.Path(path_type=Path)
_LISTING = "\n".join(f"  {name:<12}{summary}" for name, summary in PROTOCOLS.items())


@click.command(short_help="Measure methods on a folder of pictures.", epilog=f"\b\n{_LISTING}")
@click.argument("protocol")
@click.option("--data", required=True, type=_FOLDER, metavar="DIR", help="Pictures to measure on.")
@click.option("--out", required=True, type=_FOLDER, metavar="DIR", help="For the JSON and CSV.")
@click.option("--method", "methods", multiple=True, metavar="NAME", help="May be repeated.")
@click.option("--weights", type=_FOLDER, metavar="DIR", help="Your own model for that method.")
@click.option("--styles", type=_FOLDER, metavar="DIR", help="Paintings, to hide under in turn.")
@click.option("--only", "conditions", multiple=True, metavar="CONDITION", help="An edit or print.")
@click.option("--seed", default=0, metavar="N", help="Chooses the order and the pairs.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Use at most N pictures.")
@force_option
@json_option
def evaluate(
    protocol: str,
    data: Path,
    out: Path,
    methods: tuple[str, ...],
    weights: Path | None,
    styles: Path | None,
    conditions: tuple[str, ...],
    seed: int,
    limit: int | None,
    force: bool,
    as_json: bool,
) -> None:
    """Measure methods under PROTOCOL, one of those listed last."""
    with showing_progress():
        study = Study(data, methods, weights, seed, limit, conditions, styles)
        results = run_protocol(protocol, study, out, force=force)
    for row in results.summary:
        if as_json:
            say_json(row)
        else:
            say("  ".join(f"{key} {_short(value)}" for key, value in row.items()))


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
