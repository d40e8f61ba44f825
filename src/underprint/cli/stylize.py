"""stylize."""

from pathlib import Path

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.options import PATH, force_option, json_option, out_option
from underprint.cli.outputs import check_picture_output, save_picture, spare


@click.command(short_help="Repaint a picture in the style of a painting.")
@click.argument("picture", type=PATH)
@click.argument("painting", type=PATH)
@out_option("A picture file, or a folder.")
@click.option(
    "--strength", default=1.0, metavar="X", help="From 0, the picture as it is, to 1, the default."
)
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
        spare(output, painting)
        check_picture_output(output, force=force, original=path)
        painted = up.stylize(path, style.painting, strength=strength)
        return Outcome(str(output), {"output": output}, save_picture(painted, output, force=force))

    return batch.run(job, as_json=as_json)
