"""Arguments and options that more than one command takes, and what a shell offers for them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from underprint.pictures import PictureLike

# Click only tells the shell to offer names. Whoever opens a file refuses it, in its own turn.
PATH = click.Path(readable=False, path_type=Path)
FOLDER = click.Path(file_okay=False, readable=False, path_type=Path)
TYPED_PATH = click.Path(readable=False)  # as text, which keeps a final slash or a leading ./

pictures_argument = click.argument(
    "pictures", nargs=-1, required=True, type=PATH, metavar="PICTURE..."
)
weights_option = click.option(
    "--weights",
    type=FOLDER,
    metavar="DIR",
    help="Use the model that `underprint train` left in this folder.",
)
print_size_option = click.option(
    "--print-size", type=float, metavar="CM", help="The print's short side. Implies --for print."
)
mask_option = click.option(
    "--mask",
    type=TYPED_PATH,
    metavar="MASK",
    help="A picture that is white where the stamp may go, or the word `subject`.",
)
force_option = click.option("--force", is_flag=True, help="Replace an existing output file.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object a line, one per input."
)


def out_option(help: str, *, required: bool = True) -> Callable[[Any], Any]:
    return click.option("-o", "--out", required=required, type=TYPED_PATH, metavar="OUT", help=help)


def ledger_option(help: str) -> Callable[[Any], Any]:
    return click.option("--ledger", "ledger_file", type=PATH, metavar="FILE", help=help)


def original_option(help: str) -> Callable[[Any], Any]:
    return click.option("--original", type=PATH, metavar="PICTURE", help=help)


def loaded_mask(mask: str | None) -> "PictureLike | None":
    """Once for a whole batch, so that a fault in it is told once."""
    from underprint.pictures import load

    return mask if mask is None or mask == "subject" else load(mask)


def offering(names: Callable[[], Iterable[str]]) -> Callable[[Any, Any, str], list[str]]:
    """For `shell_complete`: those of the names that start with what has been typed."""
    return lambda _context, _parameter, typed: [n for n in names() if n.startswith(typed)]
