"""detect."""

from pathlib import Path

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.options import (
    TYPED_PATH,
    force_option,
    json_option,
    pictures_argument,
    weights_option,
)
from underprint.cli.outputs import check_picture_output, save_picture, spare

_FIELDS = ("suspicious", "conclusive", "score", "scores", "payload", "summary")


@click.command(short_help="Look for signs of hidden data in pictures.")
@pictures_argument
@click.option(
    "--heatmap",
    type=TYPED_PATH,
    metavar="OUT",
    help="Draw where the evidence lies: a file or a folder.",
)
@weights_option
@force_option
@json_option
def detect(
    pictures: tuple[Path, ...],
    heatmap: str | None,
    weights: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Look for signs of data hidden in the pixels of each PICTURE, or of each in a folder.

    The exit status is 0 whatever the verdict. No verdict proves a picture clean.
    """
    batch = Batch(pictures)
    outputs = {} if heatmap is None else batch.outputs(heatmap, lambda _: "-heatmap.png")

    def job(path: Path) -> Outcome:
        from underprint.pictures import load

        if path in outputs:
            spare(outputs[path], path)
            check_picture_output(outputs[path], force=force)
        picture = load(path)
        verdict = up.detect(picture, heatmap=path in outputs, weights=weights)
        fields = {name: getattr(verdict, name) for name in _FIELDS}
        line = verdict.summary
        if verdict.conclusive:
            scores = (f"{k} {v:.2f}" for k, v in verdict.scores.items())
            line += f" Score {verdict.score:.2f} ({', '.join(scores)})"
        if verdict.heatmap is not None:
            save_picture(verdict.heatmap, outputs[path], force=force)
            fields["heatmap"] = outputs[path]
        return Outcome(line, fields, picture.notes)

    return batch.run(job, as_json=as_json)
