"""methods."""

from collections.abc import Iterator
from typing import Any

import click

from underprint.cli.terminal import json_option, say, say_json


@click.command(short_help="List the installed methods.")
@json_option
def methods(as_json: bool) -> None:
    """List the installed methods, by the names that --method takes."""
    rows = [*_hiding_methods()]
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        if as_json:
            say_json(row)
        else:
            default = " (default)" if row["default"] else ""
            say(f"{row['job']:<5}  {row['name']:<{width}}  {row['summary']}{default}")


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
        }
