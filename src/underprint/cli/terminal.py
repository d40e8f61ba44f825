"""Everything that is printed. Names and messages come from strangers, so all of it is escaped."""

import contextlib
import json
import logging
import math
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

from underprint.names import CONTROL


def printable(text: str, keep: str = "") -> str:
    """`text` with each control code, except those in `keep`, spelled out as in `\\x1b`."""
    return CONTROL.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def say(line: str) -> None:
    """One line of results, on stdout."""
    print(printable(line), flush=True)


def tell(line: str) -> None:
    """One line of notes or errors, on stderr."""
    try:
        print(f"underprint: {printable(line)}", file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)  # the exit status must still be the job's


def abandon(stream: TextIO) -> None:
    """Python flushes a stream once more as it exits, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_verbatim(message: bytes) -> None:
    """Exactly these bytes to a pipe or file; to a terminal, their text without control codes."""
    if sys.stdout.isatty():
        text = message.decode(errors="backslashreplace").replace("\r\n", "\n")
        print(printable(text.removesuffix("\n"), keep="\n\t"), flush=True)
    else:
        sys.stdout.buffer.write(message)
        sys.stdout.buffer.flush()


def say_json(fields: Mapping[str, Any]) -> None:
    """One object on one line, in ASCII. JSON has no infinity, so an exact PSNR is null."""
    print(json.dumps(_plain(fields), allow_nan=False), flush=True)


@contextlib.contextmanager
def quiet_libraries() -> Iterator[None]:
    """Keep the decoders' own complaints off stderr. libtiff writes straight to descriptor 2."""
    logging.getLogger("PIL").setLevel(logging.CRITICAL)
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        ours = stack.enter_context(
            os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="backslashreplace")
        )
        if sys.stderr is sys.__stderr__:
            stack.enter_context(contextlib.redirect_stderr(ours))
        stack.callback(os.dup2, ours.fileno(), 2)
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 2)
        os.close(nowhere)
        yield


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
