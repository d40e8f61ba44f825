"""Options that more than one job takes."""

from pathlib import Path

import click

weights_option = click.option(
    "--weights",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Use the model that `underprint train` left in this folder.",
)
