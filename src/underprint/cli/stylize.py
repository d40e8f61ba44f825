"""stylize."""

from pathlib import Path

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.outputs import check_picture_output, force_option, save_picture
from underprint.cli.terminal import json_option


@click.command(short_help="Repaint a picture in the style of a painting.")
@click.argument("picture", type=click.Path(readable=False, path_type=Path))
@click.argument("painting", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@click.option("-o", "--out", required=True, metavar="OUT", help="A picture file, or a folder.")
@click.option("--strength", default=1.0, metavar="X", help="From 0, the picture as it is, to 1.")
@force_option
@json_option
def stylize(
    picture: Path, painting: Path, out: str, strength: float, force: bool, as_json: bool
) -> int:
    """Repaint PICTURE, or each picture in a folder, in the palette and strokes of PAINTING.

    The result has a faint random grain, in which `hide --style` can put a secret.
    """
    from underprint.pictures import load
    from underprint.styling import Style

    style = Style(load(painting), strength)  # a fault here is told once, not for each picture
    batch = Batch([picture])
    outputs = batch.outputs(out, lambda _: ".png")

    def job(path: Path) -> Outcome:
        output = outputs[path]
        check_picture_output(output, force=force)
        painted = up.stylize(path, style.painting, strength=strength)
        return Outcome(str(output), {"output": output}, save_picture(painted, output, force=force))

    return batch.run(job, as_json=as_json)
