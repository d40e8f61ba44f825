"""methods."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from underprint.cli.options import json_option
from underprint.cli.terminal import say, say_json


@click.command(short_help="List the installed methods.")
@json_option
def methods(as_json: bool) -> None:
    """List the installed methods, by the names that --method takes."""
    rows = [*_hiding_methods(), *_stamp_methods()]
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        if as_json:
            say_json(row)
        else:
            default = " (default)" if row["default"] else ""
            say(f"{row['job']:<5}  {row['name']:<{width}}  {row['summary']}{default}")
            if card := row.get("card"):
                say(f"{'':<{width + 9}}{_provenance(card)}")


def _provenance(card: dict[str, Any]) -> str:
    return (
        f"recipe {card['recipe']['name']}, {card['training']['cpu_minutes']:.0f} CPU-minutes, "
        f"{len(card['departures'])} departures from its paper; --json shows its card"
    )


def _card(method: object) -> dict[str, Any] | None:
    """For a method that is one trained model."""
    card = getattr(method, "card", None)
    return asdict(card) if card else None


def _hiding_methods() -> Iterator[dict[str, Any]]:
    from underprint.hiding import DEFAULT_METHOD, hiding_method, hiding_method_names

    for name in hiding_method_names():
        method = hiding_method(name)
        yield {
            "job": "hide",
            "name": name,
            "summary": method.summary,
            "default": name == DEFAULT_METHOD,
            "encrypts": method.encrypts,
            "exact": method.exact,
            "card": _card(method),
        }


def _stamp_methods() -> Iterator[dict[str, Any]]:
    from underprint.stamping import DEFAULT_METHOD, stamp_method, stamp_method_names

    for name in stamp_method_names():
        method = stamp_method(name)
        yield {
            "job": "stamp",
            "name": name,
            "summary": method.summary,
            "default": name == DEFAULT_METHOD,
            "capacity": method.seal.capacity,
            "card": _card(method),
        }
