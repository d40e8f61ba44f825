"""stamp, read and proof."""

from __future__ import annotations

from base64 import b64encode
from pathlib import Path

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.credentials import get_key, key_file_option
from underprint.cli.ledger import described
from underprint.cli.options import (
    PATH,
    force_option,
    json_option,
    ledger_option,
    loaded_mask,
    mask_option,
    offering,
    original_option,
    out_option,
    pictures_argument,
    print_size_option,
    weights_option,
)
from underprint.cli.outputs import (
    check_output,
    make_folder,
    spare,
    stamp_summary,
    stamped_format,
    stamped_suffix,
)
from underprint.cli.terminal import say
from underprint.errors import InputError, NothingFound
from underprint.files import check_writable, write_whole
from underprint.stamping import DEFAULT_METHOD, MEDIA, stamp_method_names

_METHODS = offering(stamp_method_names)


@click.command(short_help="Stamp a message that survives edits or printing.")
@pictures_argument
@click.option("--text", help="The message: up to 128 bytes of UTF-8.")
@click.option("--hex", "digits", metavar="HEX", help="The message: up to 256 hexadecimal digits.")
@ledger_option("In place of a message, stamp a random id and record it here. Made if need be.")
@click.option(
    "--to",
    "labels",
    multiple=True,
    metavar="LABEL",
    help="The recipient, for the ledger. Given several times, each gets OUT/LABEL/.",
)
@out_option("A picture file, a PDF for a PDF, or a folder.")
@click.option("--recursive", is_flag=True, help="Take subfolders too, and mirror them in OUT.")
@click.option(
    "--for",
    "medium",
    type=click.Choice(MEDIA),
    help="What it must survive: edits (the default), or printing and a camera.",
)
@print_size_option
@mask_option
@click.option(
    "--strength",
    default=1.0,
    metavar="X",
    help="Below 1 is fainter, and above 1 sturdier, than what suits the picture.",
)
@click.option(
    "--metadata",
    type=click.Choice(["keep", "all", "none"]),
    default="keep",
    help="keep, the default, drops positions, serial numbers and previews; all, only previews.",
)
@click.option(
    "--quality",
    type=click.IntRange(1, 100),
    metavar="N",
    help="Of a JPEG, WebP, AVIF or HEIC file; unless given, what the source and stamp need.",
)
@click.option(
    "--method",
    metavar="NAME",
    shell_complete=_METHODS,
    help=f"One that `underprint methods` lists; {DEFAULT_METHOD} unless named.",
)
@click.option("--destroy-secret", is_flag=True, help="Stamp it even if it holds a hidden secret.")
@click.option(
    "--sign",
    type=PATH,
    metavar="NAME.key",
    help="Sign the picture and a message of up to 16 bytes, for `verify --public-key`. "
    "Implies --for print, unless that is given.",
)
@click.option(
    "--credentials",
    "certificate",
    type=PATH,
    metavar="CERT",
    help="Sign each output with Content Credentials (C2PA), under this PEM certificate chain.",
)
@click.option("--credentials-key", type=PATH, metavar="KEY", help="That certificate's PEM key.")
@weights_option
@key_file_option
@force_option
@json_option
def stamp(
    pictures: tuple[Path, ...],
    text: str | None,
    digits: str | None,
    ledger_file: Path | None,
    labels: tuple[str, ...],
    out: str,
    recursive: bool,
    medium: str | None,
    print_size: float | None,
    mask: str | None,
    strength: float,
    metadata: str,
    quality: int | None,
    method: str | None,
    destroy_secret: bool,
    sign: Path | None,
    certificate: Path | None,
    credentials_key: Path | None,
    weights: Path | None,
    key_file: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Stamp a message on each PICTURE, or on each picture in a folder or a PDF.

    Without a key (UNDERPRINT_KEY or --key-file), anyone can read the stamp, like a QR code.
    """
    message, key = _message(text, digits, ledger_file, labels), get_key(key_file)
    if (certificate is None) != (credentials_key is None):
        raise click.UsageError("give --credentials and --credentials-key together")

    from underprint.api.master import Master, StampOptions
    from underprint.pictures import jpeg, load

    credentials = None
    if certificate and credentials_key:
        credentials = up.Credentials(certificate, credentials_key)
    options = StampOptions(
        medium=medium,
        key=key,
        mask=loaded_mask(mask),
        strength=strength,
        method=method,
        print_size=print_size,
        weights=weights,
        metadata=metadata,
        destroy_secret=destroy_secret,
        sign=sign,
        credentials=credentials,
    )
    batch = Batch.of_trees(pictures, out) if recursive else Batch(pictures)
    spared = mask, key_file, sign, certificate, credentials_key
    if ledger_file is not None:
        from underprint.cli.deliveries import Deliveries

        deliveries = Deliveries(
            up.Ledger(ledger_file), batch, labels, out, options, quality, force, spared
        )
        return batch.run(deliveries.job, as_json=as_json)
    stamped_text, outputs = options.checked_message(message), batch.outputs(out, stamped_suffix)

    def job(path: Path) -> Outcome:
        output = outputs[path]
        spare(output, *spared)
        format = stamped_format(path, output, quality)
        if recursive and batch.is_many:
            make_folder(str(output.parent))
        check_output(output, force=force, original=path)
        if format == "pdf":
            from underprint.api.stamping_pdf import PdfMaster

            pdf = PdfMaster(path, options, quality).stamp(lambda number: stamped_text)
            pdf.save(output, overwrite=force)
            report, notes = pdf.report, pdf.notes
        else:
            picture = load(path)
            options.check_output(picture, format, quality)
            if format == "jpeg" and quality is None:
                jpeg.read_ahead(picture)
            stamped = Master(picture, options).stamp(stamped_text)
            saved = stamped.save(output, overwrite=force, quality=quality)
            report, notes = dict(saved.report), saved.notes
        fields = {"output": output, "medium": options.settled_medium(), **report}
        return Outcome(f"{output}: {stamp_summary(report)}", fields, notes)

    return batch.run(job, as_json=as_json)


@click.command(short_help="Read the stamps in a picture, photo or PDF.")
@pictures_argument
@click.option("--together", is_flag=True, help="The pictures are frames of one print: pool them.")
@click.option("--hex", "as_hex", is_flag=True, help="Print the message in hexadecimal.")
@click.option("--method", metavar="NAME", shell_complete=_METHODS, help="Try only this method.")
@ledger_option("Name each stamp's recipient from this ledger, which is never changed.")
@original_option("The unstamped original, with which a smaller or poorer copy can be read.")
@click.option(
    "--manifest",
    "manifest_file",
    type=PATH,
    metavar="FILE",
    help="Save the Content Credentials that the ledger has for this copy, as a .c2pa file.",
)
@force_option
@weights_option
@key_file_option
@json_option
def read(
    pictures: tuple[Path, ...],
    together: bool,
    as_hex: bool,
    method: str | None,
    ledger_file: Path | None,
    original: Path | None,
    manifest_file: Path | None,
    force: bool,
    weights: Path | None,
    key_file: Path | None,
    as_json: bool,
) -> int:
    """Print every message stamped on each PICTURE or PDF, or on each one in a folder.

    A message that is not UTF-8 text is printed in hexadecimal.
    """
    key, batch = get_key(key_file), Batch(pictures, pdfs=not together)
    frames = batch.pictures
    if together and original is not None:
        raise click.UsageError("give at most one of --together and --original")

    ledger = None if ledger_file is None else up.Ledger(ledger_file)
    if ledger is not None:
        ledger.check()
    if manifest_file is not None:
        if ledger is None or (len(frames) > 1 and not together):
            raise click.UsageError("--manifest needs --ledger, and one picture")
        spare(manifest_file, ledger_file, key_file, original, *frames)
        check_writable(manifest_file, force=force)

    from underprint.api.stamping import read_all_or_raise
    from underprint.pictures import load
    from underprint.verifying.readings import caveats

    master = None if original is None else load(original)

    def line(reading: up.Reading, record: up.Record | None) -> str:
        page = "" if reading.page is None else f"page {reading.page}: "
        if record is not None:
            return page + described(record)
        # Before the message, or a stranger could stamp one that looks like a record.
        page += "" if ledger is None else "not in this ledger: "
        return page + (reading.message.hex() if as_hex or reading.text is None else reading.text)

    def job(path: Path) -> Outcome:
        if together:
            readings = [up.read([*frames], key=key, method=method, weights=weights)]
            path = frames[readings[0].frame]
        else:
            readings = read_all_or_raise(
                path, key=key, method=method, weights=weights, original=master
            )
        records = [None if ledger is None else ledger.find(reading) for reading in readings]
        found = list(zip(readings, records, strict=True))
        stamps = [_fields(reading) for reading in readings]
        is_plain = all(record or reading.text is not None for reading, record in found)
        notes = ["a message is not text, so it is in hexadecimal"]
        notes = [] if is_plain or as_hex or as_json else notes
        notes += dict.fromkeys(note for reading in readings for note in caveats(reading))
        if ledger is not None:
            manifests = [record.manifest() if record else None for record in records]
            for fields, record, manifest in zip(stamps, records, manifests, strict=True):
                fields |= {
                    "label": record and record.label,
                    "record": record and record.report,
                    "manifest": manifest and b64encode(manifest).decode(),
                }
            notes += _save_manifest(set(filter(None, manifests)), manifest_file, force)
        fields = {"input": path, **stamps[0], "stamps": stamps}
        return Outcome([line(*each) for each in found], fields, notes)

    if together:
        batch = Batch(frames[:1])
    return batch.run(job, as_json=as_json)


@click.command(short_help="Make a sheet of stamps to try your printer and phone.")
@click.argument("picture", required=False, type=PATH)
@out_option("A .pdf file.")
@force_option
def proof(picture: Path | None, out: str, force: bool) -> None:
    """Make a page of stamps at true sizes from 1 to 5 cm, from PICTURE or a sample photo.

    Print it at 100%, photograph one stamp at a time, and run `underprint read` on the photos.
    """
    if Path(out).suffix.lower() != ".pdf":
        raise InputError(f"the sheet is a PDF; end the name {out} with .pdf")
    spare(out, picture)
    check_writable(out, force=force)

    from underprint.api.proof import proof_sheet

    write_whole(out, proof_sheet(picture), force=force)
    say(f"{out}: print it at 100%, photograph a stamp, and run `underprint read` on the photo")


def _save_manifest(manifests: set[bytes], file: Path | None, force: bool) -> list[str]:
    """Returns the notes."""
    if file is None:
        return (
            ["the ledger has its Content Credentials; --manifest saves them"] if manifests else []
        )
    if not manifests:
        raise NothingFound("the ledger has no Content Credentials for this copy")
    if len(manifests) > 1:
        raise InputError("this picture shows several signed copies; crop it to one")
    write_whole(file, *manifests, force=force)
    return [f"its Content Credentials are in {file}"]


def _fields(reading: up.Reading) -> dict[str, object]:
    return {
        "text": reading.text,
        "hex": reading.message.hex(),
        "corners": reading.corners,
        "method": reading.method,
        "page": reading.page,
    }


def _message(
    text: str | None, digits: str | None, ledger_file: Path | None, labels: tuple[str, ...]
) -> str | bytes:
    if (ledger_file is None) == bool(labels):
        raise click.UsageError("give --ledger and --to together")
    if [text, digits, ledger_file].count(None) != 2:
        raise click.UsageError("give exactly one of --text, --hex and --ledger")
    try:
        return bytes.fromhex(digits) if digits is not None else text or ""
    except ValueError as error:
        raise InputError("--hex takes pairs of the digits 0-9 and a-f, such as 00ff7a") from error
