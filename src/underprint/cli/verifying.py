"""verify and keygen."""

from pathlib import Path

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.credentials import get_key, key_file_option
from underprint.cli.ledger import described
from underprint.cli.options import (
    PATH,
    TYPED_PATH,
    force_option,
    json_option,
    ledger_option,
    original_option,
    pictures_argument,
    weights_option,
)
from underprint.cli.outputs import check_picture_output, save_picture, spare
from underprint.cli.terminal import say


@click.command(short_help="Tell whether a stamped picture is the one that was issued.")
@pictures_argument
@ledger_option("Compare it with its record in this ledger.")
@original_option("Compare it with this unstamped original.")
@click.option("--public-key", type=PATH, metavar="NAME.pub", help="Check this issuer's signature.")
@click.option(
    "--map",
    "map_out",
    type=TYPED_PATH,
    metavar="OUT",
    help="Draw where it differs: a file or a folder.",
)
@weights_option
@key_file_option
@force_option
@json_option
def verify(
    pictures: tuple[Path, ...],
    ledger_file: Path | None,
    original: Path | None,
    public_key: Path | None,
    map_out: str | None,
    weights: Path | None,
    key_file: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Check each PICTURE, or each in a folder, against a ledger, an original or a public key.

    Exit status: 0 genuine; 1 no stamp of this issuer; 2 bad usage or input; 3 altered, or another
    picture; 4 too little is seen to tell.
    """
    if [ledger_file, original, public_key].count(None) != 2:
        raise click.UsageError("give exactly one of --ledger, --original and --public-key")
    key, batch = get_key(key_file), Batch(pictures)

    from underprint.api.verifying import Verifier
    from underprint.pictures import load

    verifier = Verifier(key, ledger_file, original, public_key, weights)
    maps = {} if map_out is None else batch.outputs(map_out, lambda _: "-map.png")

    def job(path: Path) -> Outcome:
        if path in maps:
            spare(maps[path], *batch.pictures, ledger_file, original, public_key, key_file)
            check_picture_output(maps[path], force=force)
        picture = load(path)
        found = verifier.verify(picture)
        fields, notes, lines = found.report | {"map": None}, [*picture.notes], [found.summary]
        if found.record:
            lines.append(f"Record {described(found.record)}")
        elif found.reading and found.result != "unknown":
            text = found.reading.text
            lines.append(f"Message: {found.reading.message.hex() if text is None else text}")
        if path in maps and found.map:
            save_picture(found.map, maps[path], force=force)
            fields["map"] = maps[path]
        elif path in maps:
            notes.append("there is nothing to compare, so no map was drawn")
        if not found.genuine:
            fields["error"] = found.summary
        return Outcome(lines, fields, notes, found.status, is_verdict=True)

    return batch.run(job, as_json=as_json)


@click.command(short_help="Make an issuer's keys, to sign portraits and verify them.")
@click.option(
    "-o", "--out", required=True, type=TYPED_PATH, metavar="NAME", help="The files' name."
)
@force_option
def keygen(out: str, force: bool) -> None:
    """Write NAME.key, for `stamp --sign`, and NAME.pub, for `verify --public-key`.

    Whoever has NAME.key can issue pictures in your name. It cannot be made again if it is lost.
    """
    private, public = up.keygen(out, overwrite=force)
    say(f"{private}: signs; keep it secret, and back it up")
    say(f"{public}: verifies; give it to those who check your pictures")
