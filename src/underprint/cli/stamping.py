"""stamp, read and proof."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.credentials import get_key, key_file_option
from underprint.cli.options import (
    PATH,
    force_option,
    json_option,
    loaded_mask,
    mask_option,
    offering,
    out_option,
    pictures_argument,
    print_size_option,
    weights_option,
)
from underprint.cli.outputs import check_output, check_picture_output, spare
from underprint.cli.terminal import say
from underprint.errors import InputError
from underprint.files import check_writable, write_whole
from underprint.stamping import DEFAULT_METHOD, MEDIA, stamp_method_names

_METHODS = offering(stamp_method_names)


@click.command(short_help="Stamp a message that survives edits or printing.")
@pictures_argument
@click.option("--text", help="The message: up to 128 bytes of UTF-8.")
@click.option("--hex", "digits", metavar="HEX", help="The message: up to 256 hexadecimal digits.")
@out_option("A picture file, a PDF for a PDF, or a folder.")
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
@weights_option
@key_file_option
@force_option
@json_option
def stamp(
    pictures: tuple[Path, ...],
    text: str | None,
    digits: str | None,
    out: str,
    medium: str | None,
    print_size: float | None,
    mask: str | None,
    strength: float,
    metadata: str,
    quality: int | None,
    method: str | None,
    destroy_secret: bool,
    weights: Path | None,
    key_file: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Stamp a message on each PICTURE, or on each picture in a folder or a PDF.

    Without a key (UNDERPRINT_KEY or --key-file), anyone can read the stamp, like a QR code.
    """
    message, key = _message(text, digits), get_key(key_file)
    medium = medium or ("screen" if print_size is None else "print")

    from underprint.pictures import check_format, check_quality, jpeg, load, usual_suffix
    from underprint.stamping.pdf import as_pdf

    area = loaded_mask(mask)
    batch = Batch(pictures)
    outputs = batch.outputs(out, lambda path: ".pdf" if as_pdf(path) else usual_suffix(path))
    options: dict[str, Any] = {
        "medium": medium,
        "key": key,
        "mask": area,
        "strength": strength,
        "method": method,
        "print_size": print_size,
        "weights": weights,
        "metadata": metadata,
        "destroy_secret": destroy_secret,
    }

    def pdf_job(path: Path, output: Path) -> Outcome:
        if output.suffix.lower() != ".pdf":
            raise InputError(f"a stamped PDF is a PDF; end the name {output} with .pdf")
        check_output(output, force=force, original=path)
        pdf = up.stamp_pdf(path, message, quality=quality, **options)
        pdf.save(output, overwrite=force)
        fields = {"output": output, "medium": medium, **pdf.report}
        return Outcome(f"{output}: {pdf.summary} stamped", fields, pdf.notes)

    def job(path: Path) -> Outcome:
        output = outputs[path]
        spare(output, mask, key_file)
        if as_pdf(path):
            return pdf_job(path, output)
        format = check_picture_output(output, force=force, original=path)
        check_quality(format, quality)
        picture = load(path)
        check_format(picture, format, lossless=False)
        if format == "jpeg" and quality is None:
            jpeg.read_ahead(picture)
        stamped = up.stamp(picture, message, **options)
        saved = stamped.save(output, overwrite=force, quality=quality)
        fields = {"output": output, "medium": medium, **saved.report}
        return Outcome(f"{output}: {_summary(saved.report)}", fields, saved.notes)

    return batch.run(job, as_json=as_json)


@click.command(short_help="Read the stamps in a picture, photo or PDF.")
@pictures_argument
@click.option("--together", is_flag=True, help="The pictures are frames of one print: pool them.")
@click.option("--hex", "as_hex", is_flag=True, help="Print the message in hexadecimal.")
@click.option("--method", metavar="NAME", shell_complete=_METHODS, help="Try only this method.")
@weights_option
@key_file_option
@json_option
def read(
    pictures: tuple[Path, ...],
    together: bool,
    as_hex: bool,
    method: str | None,
    weights: Path | None,
    key_file: Path | None,
    as_json: bool,
) -> int:
    """Print every message stamped on each PICTURE or PDF, or on each one in a folder.

    A message that is not UTF-8 text is printed in hexadecimal.
    """
    key, batch = get_key(key_file), Batch(pictures, pdfs=not together)
    frames = batch.pictures

    from underprint.api.stamping import read_all_or_raise

    def line(reading: up.Reading) -> str:
        page = "" if reading.page is None else f"page {reading.page}: "
        return page + (reading.message.hex() if as_hex or reading.text is None else reading.text)

    def job(path: Path) -> Outcome:
        if together:
            readings = [up.read([*frames], key=key, method=method, weights=weights)]
            path = frames[readings[0].frame]
        else:
            readings = read_all_or_raise(path, key=key, method=method, weights=weights)
        stamps = [_fields(reading) for reading in readings]
        is_plain = as_hex or as_json or all(reading.text is not None for reading in readings)
        notes = [] if is_plain else ["a message is not text, so it is in hexadecimal"]
        fields = {"input": path, **stamps[0], "stamps": stamps}
        return Outcome([line(reading) for reading in readings], fields, notes)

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


def _summary(report: Mapping[str, Any]) -> str:
    size = report["print_size"]
    parts = [] if report["method"] == DEFAULT_METHOD else [report["method"]]
    parts.append("for screen" if size is None else f"for print at {size:g} cm or more")
    if report["area"] < 1:
        parts.append(f"on {report['area']:.0%} of the picture")
    look = f"{report['look']} ({report['visibility']:.2f})"
    return ", ".join([*parts, look, f"{report['psnr']:.1f} dB"])


def _fields(reading: up.Reading) -> dict[str, object]:
    return {
        "text": reading.text,
        "hex": reading.message.hex(),
        "corners": reading.corners,
        "method": reading.method,
        "page": reading.page,
    }


def _message(text: str | None, digits: str | None) -> str | bytes:
    if (text is None) == (digits is None):
        raise click.UsageError("give exactly one of --text and --hex")
    try:
        return bytes.fromhex(digits) if digits is not None else text or ""
    except ValueError as error:
        raise InputError("--hex takes pairs of the digits 0-9 and a-f, such as 00ff7a") from error
