"""hide, reveal and capacity."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.credentials import get_password, no_password_option, password_file_option
from underprint.cli.options import (
    PATH,
    force_option,
    json_option,
    loaded_mask,
    mask_option,
    offering,
    out_option,
    print_size_option,
    weights_option,
)
from underprint.cli.outputs import (
    check_picture_output,
    make_folder,
    means_folder,
    save_picture,
    spare,
)
from underprint.errors import InputError, Remedy
from underprint.files import check_writable, open_input, read_limited, write_whole
from underprint.hiding import DEFAULT_METHOD, Secret, hiding_method, hiding_method_names
from underprint.names import safe_name
from underprint.stamping import MEDIA

_ONE_PICTURE = click.Path(dir_okay=False, readable=False, path_type=Path)
_style_option = click.option(
    "--style", type=PATH, metavar="PAINTING", help="Repaint the cover, as `stylize` does."
)
_survive_option = click.option(
    "--survive-jpeg",
    type=int,
    metavar="QUALITY",
    help="Outlast a JPEG re-save at this quality or above, but not a resize.",
)
_max_size_option = click.option(
    "--max-size",
    type=int,
    metavar="PX",
    help="First shrink the cover to this many pixels on its longer side.",
)


@click.command(short_help="Hide a picture, file or text in a picture.")
@click.argument("cover", type=_ONE_PICTURE)
@click.option("--image", type=PATH, metavar="PICTURE", help="A picture; re-encoded if need be.")
@click.option("--file", type=PATH, help="A file; comes back exact, with its name.")
@click.option("--text", help="A text; comes back exact.")
@out_option("A .png, .jpg, .webp, .tif or .bmp.")
@_survive_option
@_max_size_option
@click.option(
    "--method",
    default=DEFAULT_METHOD,
    metavar="NAME",
    shell_complete=offering(hiding_method_names),
    help="See `underprint methods`.",
)
@_style_option
@click.option("--strength", default=1.0, metavar="X", help="Of the style, from 0 to 1.")
@click.option("--replace", is_flag=True, help="Overwrite a secret that the cover already holds.")
@weights_option
@password_file_option
@no_password_option
@force_option
@json_option
def hide(
    cover: Path,
    image: Path | None,
    file: Path | None,
    text: str | None,
    out: str,
    survive_jpeg: int | None,
    max_size: int | None,
    method: str,
    style: Path | None,
    strength: float,
    replace: bool,
    weights: Path | None,
    password_file: Path | None,
    no_password: bool,
    force: bool,
    as_json: bool,
) -> int:
    """Hide a picture, file or text in COVER.

    Send the result as a file: an app that resizes it destroys the secret, and so does one that
    recompresses it, unless you use --survive-jpeg. With --max-size, a messenger need not resize it.
    """
    if [image, file, text].count(None) != 2:
        raise click.UsageError("give exactly one of --image, --file and --text")
    batch = Batch([cover])

    def job(path: Path) -> Outcome:
        from underprint.api.hiding import hider_for
        from underprint.pictures import load
        from underprint.styling import Style

        # Every quick refusal comes before the prompt for a password.
        output = batch.outputs(out, lambda _: ".png" if survive_jpeg is None else ".jpg")[path]
        spare(output, image, file, style, password_file)
        format = check_picture_output(output, force=force, original=path)
        picture = load(path)
        styled = None if style is None else Style(load(style), strength)
        hider_for(picture, format, survive_jpeg, max_size, method, weights, styled)
        carrier = up.hide(
            picture,
            image=None if image is None else load(image),
            data=text if file is None else _read_file(file),
            name=None if file is None else file.name,
            password=_password(method, weights, password_file, no_password, confirm=True),
            method=method,
            style=None if styled is None else styled.painting,
            strength=strength,
            format=format,
            survive_jpeg=survive_jpeg,
            max_size=max_size,
            replace=replace,
            weights=weights,
        )
        notes = save_picture(carrier, output, force=force)
        fields = {"output": output, "method": method, **carrier.report}
        return Outcome(f"{output}: {_figures(carrier.report)}", fields, notes)

    return batch.run(job, as_json=as_json)


@click.command(short_help="Get back what is hidden in a picture.")
@click.argument("picture", type=_ONE_PICTURE)
@out_option("A file, a folder, or - for stdout.", required=False)
@click.option(
    "--method",
    metavar="NAME",
    shell_complete=offering(hiding_method_names),
    help="Needed only for the learned methods.",
)
@weights_option
@password_file_option
@no_password_option
@force_option
@json_option
def reveal(
    picture: Path,
    out: str | None,
    method: str | None,
    weights: Path | None,
    password_file: Path | None,
    no_password: bool,
    force: bool,
    as_json: bool,
) -> int:
    """Get back what is hidden in PICTURE.

    Without -o, a text is printed, and a file or picture is written to the current folder.
    """
    if out == "-" and as_json:
        raise click.UsageError("-o - and --json both use stdout; drop one")

    def job(path: Path) -> Outcome:
        from underprint.pictures import load

        if out is not None and out != "-" and not means_folder(out):
            spare(out, path, password_file)
            check_writable(out, force=force)
        carrier = load(path)
        name = method or DEFAULT_METHOD
        password = _password(name, weights, password_file, no_password, confirm=False)
        secret = up.reveal(carrier, password=password, method=method, weights=weights)
        return _deliver(secret, out, force, inputs=(path, password_file))

    return Batch([picture]).run(job, as_json=as_json)


@click.command(short_help="Say how many bytes fit in a picture.")
@click.argument("covers", nargs=-1, required=True, type=PATH, metavar="COVER...")
@click.option(
    "--format",
    metavar="FORMAT",
    shell_complete=offering(lambda: ("png", "jpeg")),
    help="Of the carrier: png, the default, or jpeg.",
)
@_survive_option
@_max_size_option
@_style_option
@click.option(
    "--for", "medium", type=click.Choice(MEDIA), help="Count the bytes of a stamp, not of a secret."
)
@print_size_option
@mask_option
@json_option
def capacity(
    covers: tuple[Path, ...],
    format: str | None,
    survive_jpeg: int | None,
    max_size: int | None,
    style: Path | None,
    medium: str | None,
    print_size: float | None,
    mask: str | None,
    as_json: bool,
) -> int:
    """Say how large a file is sure to fit in each COVER, a picture or a folder of them.

    A file that compresses may be larger. With --for or --print-size, say instead how long a
    stamp's message can be.
    """
    is_stamp = medium is not None or print_size is not None
    if is_stamp and any(each is not None for each in (format, survive_jpeg, max_size, style)):
        raise click.UsageError(
            "--format, --survive-jpeg, --max-size and --style are for a secret, not a stamp"
        )
    if mask is not None and not is_stamp:
        raise click.UsageError("--mask is for a stamp; add --for screen or --for print")
    area = loaded_mask(mask)

    def job(path: Path) -> Outcome:
        if is_stamp:
            size = up.stamp_capacity(path, medium=medium, print_size=print_size, mask=area)
        else:
            size = up.capacity(
                path,
                format="png" if format is None else format,
                survive_jpeg=survive_jpeg,
                max_size=max_size,
                style=style,
            )
        return Outcome(f"{size} bytes", {"capacity": size})

    return Batch(covers).run(job, as_json=as_json)


def _password(
    method: str, weights: Path | None, file: Path | None, no_password: bool, *, confirm: bool
) -> str | None:
    if not hiding_method(method, weights).encrypts and not no_password:
        raise InputError(
            f"the {method} method cannot encrypt and takes no password", remedy=Remedy.DROP_PASSWORD
        )
    return get_password(file, no_password, confirm=confirm)


def _read_file(path: Path) -> bytes:
    from underprint.coding.deflate import MAX_INFLATED_BYTES

    with open_input(path) as file:
        data = read_limited(file, MAX_INFLATED_BYTES)
    if data is None:
        raise InputError(
            f"{path} is over the limit of {MAX_INFLATED_BYTES >> 20} MiB; "
            "split it into parts of the size that `underprint capacity` gives"
        )
    return data


def _figures(report: Mapping[str, Any]) -> str:
    figures = [
        f"{label} " + ("exact" if math.isinf(report[key]) else f"{report[key]:.1f} dB")
        for key, label in (("cover_psnr", "cover"), ("secret_psnr", "secret"))
        if report.get(key) is not None
    ]
    if "rate" in report:
        figures.append(f"{report['rate']:.3g} bits per pixel")
    return ", ".join([*figures, report["detectability"]])


def _deliver(
    secret: Secret, out: str | None, force: bool, inputs: Iterable[Path | None]
) -> Outcome:
    """Print or write the secret. Only its owner can read a file written here."""
    fields: dict[str, Any] = {"kind": secret.kind, "name": secret.name}
    if secret.picture is None:
        fields["bytes"] = len(secret.data)
        description = f"{len(secret.data)} bytes"
    else:
        fields["height"], fields["width"] = secret.picture.colour.shape[:2]
        description = f"{fields['width']}×{fields['height']} picture"
    if secret.kind == "text":
        fields["text"] = secret.data.decode(errors="replace")

    if out == "-" or (out is None and secret.kind == "text"):
        if secret.kind != "text" and sys.stdout.isatty():
            raise InputError(f"the secret is a {secret.kind}; redirect stdout, or name a file")
        return Outcome(secret.picture.encode("png") if secret.picture else secret.data, fields)

    notes = []
    if out is None or means_folder(out):
        name = safe_name(secret.name, "revealed.txt" if secret.kind == "text" else "revealed.bin")
        if secret.picture is not None:
            name = safe_name(f"{Path(name).stem}.png", name)
        elif secret.name and name != secret.name:
            notes.append(f"the stored name {secret.name!r} is not safe, so it became {name!r}")
        output = make_folder(out or ".") / name
        spare(output, *inputs)
    else:
        output = Path(out)
    if secret.picture is None:
        write_whole(output, secret.data, force=force, private=True)
    else:
        notes += save_picture(secret.picture, output, force=force, private=True)
    return Outcome(f"{output}: {description}", {**fields, "output": output}, notes)
