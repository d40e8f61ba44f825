"""detect."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import underprint as up
from underprint.cli.batch import Batch, Outcome
from underprint.cli.options import (
    FOLDER,
    TYPED_PATH,
    force_option,
    json_option,
    pictures_argument,
    weights_option,
)
from underprint.cli.outputs import check_picture_output, make_folder, save_picture, spare
from underprint.errors import InputError
from underprint.files import check_writable, write_whole
from underprint.names import safe_name

if TYPE_CHECKING:
    from underprint.detection import Finding, Verdict

_FIELDS = "suspicious", "conclusive", "score", "scores", "payload", "summary"
_FIELDS_OF_SCOPE = "examined", "unexamined"
_FINDING_FIELDS = "kind", "place", "description", "certain", "weak", "size", "name"
_QUOTED, _QUOTED_IN_JSON = 80, 4096  # characters of a text


@click.command(short_help="Look for hidden data in pictures.")
@pictures_argument
@click.option(
    "--extract",
    type=TYPED_PATH,
    shell_complete=FOLDER.shell_complete,
    metavar="DIR",
    help="Write the data that is found to this folder.",
)
@click.option(
    "--heatmap",
    type=TYPED_PATH,
    metavar="OUT",
    help="Draw where the evidence in the pixels lies: a file or a folder.",
)
@click.option(
    "--planes", type=TYPED_PATH, metavar="OUT", help="Draw the bit planes: a file or a folder."
)
@weights_option
@force_option
@json_option
def detect(
    pictures: tuple[Path, ...],
    extract: str | None,
    heatmap: str | None,
    planes: str | None,
    weights: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Look for data hidden in each PICTURE, or in each of a folder.

    The exit status is 0 whatever the verdict. No verdict proves a picture clean.
    """
    batch = Batch(pictures)
    drawings = {
        name: batch.outputs(out, lambda _, name=name: f"-{name}.png")  # type: ignore[misc]
        for name, out in (("heatmap", heatmap), ("planes", planes))
        if out is not None
    }
    if heatmap and planes and drawings["heatmap"] == drawings["planes"]:
        raise click.UsageError("--heatmap and --planes name the same file; choose another name")
    folders = {} if extract is None else _folders(batch, extract)

    def job(path: Path) -> Outcome:
        from underprint.detection import open_suspect

        for outputs in drawings.values():
            spare(outputs[path], *batch.pictures)
            check_picture_output(outputs[path], force=force)
        picture = open_suspect(path)
        verdict = up.detect(picture, **dict.fromkeys(drawings, True), weights=weights)
        fields = {name: getattr(verdict, name) for name in (*_FIELDS, *_FIELDS_OF_SCOPE)}
        files = _extracted(verdict.findings, folders.get(path), batch.pictures, force)
        fields["findings"] = list(map(_as_fields, verdict.findings, files))
        for name, outputs in drawings.items():
            save_picture(getattr(verdict, name), outputs[path], force=force)
            fields[name] = outputs[path]
        lines = list(_lines(verdict, files, in_full=not batch.is_many))
        return Outcome(lines, fields, picture.notes)

    return batch.run(job, as_json=as_json)


def _folders(batch: Batch, out: str) -> dict[Path, Path]:
    """With several pictures, each has a folder of its own, so that no two share a name."""
    if not out:
        raise InputError("--extract is empty; name a folder")
    if Path(out).exists() and not Path(out).is_dir():
        raise InputError(f"{out} is a file, and --extract needs a folder; choose another name")
    if batch.is_many:
        return batch.outputs(f"{out}/", lambda path: f"{path.suffix}-found")
    return {batch.pictures[0]: Path(out)}


def _extracted(
    findings: Sequence[Finding], folder: Path | None, inputs: Sequence[Path], force: bool
) -> list[Path | None]:
    """Where each finding's content was written. Nothing is, unless all of it can be."""
    files: list[Path | None] = []
    taken: set[str] = set()
    for finding in findings:
        if folder is None or finding.content is None:
            files.append(None)
            continue
        if folder.is_symlink() and len(inputs) > 1:
            raise InputError(f"{folder} is a symbolic link; remove it")
        name = Path(safe_name(finding.name, "found.bin"))
        others = (f"{name.stem[:50]}-{number}{name.suffix[:9]}" for number in itertools.count(2))
        free = next(n for n in itertools.chain([name.name], others) if n.casefold() not in taken)
        taken.add(free.casefold())
        files.append(file := make_folder(str(folder)) / free)
        spare(file, *inputs)
        check_writable(file, force=force)
    for finding, output in zip(findings, files, strict=True):
        if output and finding.content is not None:
            write_whole(output, finding.content, force=force, private=True)
    return files


def _as_fields(finding: Finding, file: Path | None) -> dict[str, Any]:
    fields = {name: getattr(finding, name) for name in _FINDING_FIELDS}
    return fields | {"text": finding.text and finding.text[:_QUOTED_IN_JSON], "output": file}


def _lines(verdict: Verdict, files: Sequence[Path | None], *, in_full: bool) -> Iterator[str]:
    line = verdict.summary
    if verdict.conclusive and not any(finding.certain for finding in verdict.findings):
        scores = (f"{name} {score:.2f}" for name, score in verdict.scores.items())
        line += f" Score {verdict.score:.2f} ({', '.join(scores)})"
    yield line
    for finding, file in zip(verdict.findings, files, strict=True):
        if finding.certain or len(files) > 1:
            line = f"  {finding.kind} ({finding.place}): {finding.description}"
            if text := finding.text:
                line += f": “{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}”"
            yield f"{line}; written to {file}" if file else line
    if in_full:
        yield f"  Examined: {'; '.join(verdict.examined)}."
        if verdict.unexamined:
            yield f"  Not judged: {'; '.join(verdict.unexamined)}."
