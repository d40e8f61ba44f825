"""Running one job over files and folders: the others still run, and the worst status counts."""

import contextlib
import itertools
import os
import sys
import threading
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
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


Job = Callable[[Path], Outcome]


class Batch:
    """The pictures that the arguments name. A folder stands for the pictures directly in it."""

    def __init__(self, arguments: Sequence[Path], *, pdfs: bool = False) -> None:
        expand = partial(_expand, suffixes=_PICTURE_SUFFIXES | ({".pdf"} if pdfs else set()))
        self.is_many = len(arguments) > 1 or any(map(os.path.isdir, arguments))
        self.pictures = list(dict.fromkeys(itertools.chain.from_iterable(map(expand, arguments))))

    def outputs(self, out: str, suffix: Callable[[Path], str]) -> dict[Path, Path]:
        """Where each picture's output goes. In a folder no two share a name, even in case."""
        if not self.is_many and not means_folder(out):
            return {self.pictures[0]: Path(out)}
        if not means_folder(out) and Path(out).suffix.lower() in {*_PICTURE_SUFFIXES, ".pdf"}:
            raise InputError(f"with several pictures -o is a folder, not {out}; name a folder")
        folder = make_folder(out)
        wanted = {path: path.stem + suffix(path) for path in self.pictures}
        # Inputs that lie in the output folder own their names, so that --force spares them.
        owners = {
            _folded(place.name): path
            for path in self.pictures
            for place in (Path(os.path.realpath(path)), path)
            if is_same_file(place.parent, folder)
        }
        for path, name in wanted.items():
            owners.setdefault(_folded(name), path)
        outputs = {}
        for path, name in wanted.items():
            numbers = itertools.count(2)
            while owners.setdefault(_folded(name), path) != path:
                name = f"{path.stem}-{next(numbers)}{suffix(path)}"
            outputs[path] = folder / name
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
        if outcome.status != DONE:
            tell(label + str(outcome.result).removeprefix(label))
        if as_json:
            common = {"input": path, "status": outcome.status}
            say_json({**common, **outcome.fields, "notes": list(outcome.notes)})
        elif outcome.status == DONE:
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


def _folded(name: str) -> str:
    """As macOS and Windows compare names."""
    return unicodedata.normalize("NFC", name).casefold()
