"""Running one job over files and folders: the others still run, and the worst status counts."""

import contextlib
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from underprint.cli.failures import DONE, explain
from underprint.cli.outputs import is_same_file, make_folder, means_folder
from underprint.cli.terminal import quiet_libraries, say, say_json, say_verbatim, tell
from underprint.errors import InputError

# Jobs spread their own heavy steps over the cores; a second picture fills the gaps between them.
_THREADS = 2
_PICTURE_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".avif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".gif"),
}


@dataclass(frozen=True)
class Outcome:
    """What a job has to say about one input."""

    result: str | list[str] | bytes
    """A line for people, or several. Bytes are a payload, which reaches a pipe exactly as it is."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The same for --json."""
    notes: Sequence[str] = ()
    status: int = DONE
    errors: Sequence[str] = ()
    """Of a job that failed in part, whose `result` is then what it did do."""
    is_verdict: bool = False
    """Whether `result` is an answer, and no error, whatever the status."""


Job = Callable[[Path], Outcome]


class Batch:
    """The pictures that the arguments name. A folder stands for the pictures directly in it."""

    def __init__(self, arguments: Sequence[Path], *, pdfs: bool = False) -> None:
        expand = partial(_expand, suffixes=_PICTURE_SUFFIXES | ({".pdf"} if pdfs else set()))
        self.is_many = len(arguments) > 1 or any(map(os.path.isdir, arguments))
        self.pictures = list(dict.fromkeys(itertools.chain.from_iterable(map(expand, arguments))))
        self._subfolders: dict[Path, Path] = {}

    @classmethod
    def of_trees(cls, arguments: Sequence[Path], out: str) -> "Batch":
        """A folder stands for its whole tree but `out`, and the outputs will mirror it."""
        batch = cls([])
        batch.is_many = len(arguments) > 1 or any(map(os.path.isdir, arguments))
        for top in arguments:
            if is_same_file(top, out) and top.is_dir():
                if len(arguments) > 1:  # as `*` names it on a rerun
                    tell(f"{top}: note: skipped, since it is the output folder")
                    continue
                raise InputError(
                    f"-o is the folder {top} itself, where a rerun could not tell the outputs "
                    "from the originals; name another"
                )
            name = Path(Path(os.path.abspath(top)).name if len(arguments) > 1 else "")  # noqa: PTH100
            for path in _walk(top, out) if top.is_dir() else [top]:
                below = Path() if path == top else name / path.parent.relative_to(top)
                batch._subfolders.setdefault(path, below)
        batch.pictures = list(batch._subfolders)
        return batch

    def output_folder(self, out: str) -> Path:
        """For several outputs."""
        if not means_folder(out) and Path(out).suffix.lower() in {*_PICTURE_SUFFIXES, ".pdf"}:
            raise InputError(f"with several outputs -o is a folder, not {out}; name a folder")
        return make_folder(out)

    def outputs(self, out: str, suffix: Callable[[Path], str]) -> dict[Path, Path]:
        """Where each picture's output goes. In a folder no two share a name, even in case."""
        if not self.is_many and not means_folder(out):
            return {self.pictures[0]: Path(out)}
        from underprint.ledger.labels import folded

        root, identity = self.output_folder(out), cache(_identity)

        def place(folder: Path, name: str) -> tuple[object, str]:
            return identity(folder) or folded(str(folder)), folded(name)

        # Inputs that lie in the output folder own their names, so that --force spares them.
        owners = {
            place(lying.parent, lying.name): path
            for path in self.pictures
            for lying in (Path(os.path.realpath(path)), path)
        }
        folders = {path: root / self._subfolders.get(path, "") for path in self.pictures}
        wanted = {path: path.stem + suffix(path) for path in self.pictures}
        for path, name in wanted.items():
            owners.setdefault(place(folders[path], name), path)
        outputs = {}
        for path, name in wanted.items():
            numbers = itertools.count(2)
            while owners.setdefault(place(folders[path], name), path) != path:
                name = f"{path.stem}-{next(numbers)}{suffix(path)}"
            outputs[path] = folders[path] / name
        return outputs

    def run(self, job: Job, *, as_json: bool) -> int:
        """Print each outcome, in the order of the inputs, and return the exit status."""
        worst = DONE
        with quiet_libraries(), self._outcomes(job) as outcomes, self._progress() as step:
            for path, outcome in zip(self.pictures, outcomes, strict=True):
                with step():
                    self._print(path, outcome, as_json)
                worst = max(worst, outcome.status)
        return worst

    def _print(self, path: Path, outcome: Outcome, as_json: bool) -> None:
        label = f"{path}: " if self.is_many else ""
        for note in outcome.notes:
            tell(f"{label}note: {note}")
        if outcome.status != DONE and not outcome.is_verdict:
            for error in outcome.errors or [str(outcome.result)]:
                tell(label + error.removeprefix(label))
        if as_json:
            common = {"input": path, "status": outcome.status}
            say_json({**common, **outcome.fields, "notes": list(outcome.notes)})
        elif outcome.status == DONE or outcome.errors or outcome.is_verdict:
            if isinstance(outcome.result, str):
                say(label + outcome.result)
            elif isinstance(outcome.result, list):
                for line in outcome.result:
                    say(label + line)
            elif self.is_many:
                say(label + outcome.result.decode(errors="backslashreplace"))
            else:
                say_verbatim(outcome.result)

    @contextlib.contextmanager
    def _outcomes(self, job: Job) -> Iterator[Iterator[Outcome]]:
        if len(self.pictures) == 1:
            yield map(partial(_attempt, job), self.pictures)
            return
        from underprint.pictures import is_large
        from underprint.threads import Pool

        pool, one_at_a_time = Pool(_THREADS), threading.Lock()

        def in_turn(path: Path) -> Outcome:
            with one_at_a_time if is_large(path) else contextlib.nullcontext():
                return job(path)

        try:
            yield pool.map(partial(_attempt, in_turn), self.pictures)
        finally:
            pool.shutdown(cancel_futures=True)

    @contextlib.contextmanager
    def _progress(self) -> Iterator[Callable[[], contextlib.AbstractContextManager[None]]]:
        """Yields a context that counts one input, and takes the bar off the screen meanwhile."""
        if len(self.pictures) == 1 or not sys.stderr.isatty():
            yield contextlib.nullcontext
            return
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            *(progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()),
            console=Console(file=sys.stderr),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        task = bar.add_task("", total=len(self.pictures))

        @contextlib.contextmanager
        def step() -> Iterator[None]:
            bar.stop()
            yield
            bar.advance(task)
            bar.start()

        with bar:
            yield step


def _attempt(job: Job, path: Path) -> Outcome:
    try:
        if path.is_dir():
            next(path.iterdir(), None)  # raises if the folder is not ours to read
            raise InputError(f"{path}: no pictures lie directly in this folder; name one with some")
        return job(path)
    except Exception as error:
        status, message = explain(error)
        return Outcome(message, {"error": message}, status=status)


def _expand(path: Path, suffixes: set[str]) -> list[Path]:
    try:
        # Dotfiles include the "._photo.jpg" that macOS leaves beside each photo on a memory card.
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError:
        return [path]
    pictures = [e for e in entries if e.suffix.lower() in suffixes and not e.is_dir()]
    if not pictures:
        return [path]  # to be refused in its turn, while the other inputs still run
    if skipped := len(entries) - len(pictures):
        tell(
            f"{path}: note: skipped {skipped} of {len(entries)} entries: subfolders or not pictures"
        )
    return pictures


def _walk(top: Path, out: str) -> list[Path]:
    """The pictures in a tree. Links to folders are not followed, since one may lead back up."""
    pictures: list[Path] = []
    unreadable: list[OSError] = []
    skipped = 0
    for folder, below, names in os.walk(top, onerror=unreadable.append):
        below[:] = sorted(
            name
            for name in below
            if not name.startswith(".") and not is_same_file(Path(folder, name), out)
        )
        files = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        found = [file for file in files if file.suffix.lower() in _PICTURE_SUFFIXES]
        pictures += found
        skipped += len(files) - len(found) + sum(Path(folder, name).is_symlink() for name in below)
    if pictures and skipped:
        total = skipped + len(pictures)
        tell(f"{top}: note: skipped {skipped} of {total} entries: linked folders or not pictures")
    return pictures + [Path(error.filename) for error in unreadable] or [top]  # refused in turn


def _identity(folder: Path) -> tuple[int, int] | None:
    """The same under any name, and through any link."""
    try:
        status = folder.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
