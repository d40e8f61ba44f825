"""Reading a file within a limit, and writing one whole or not at all."""

import errno
import io
import os
import select
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from underprint.errors import InputError, Remedy

_WRITER_PATIENCE = 1  # seconds for another program to open a named pipe
_drafts: set[Path] = set()
_drafting = threading.RLock()  # a signal handler may interrupt the thread that holds it


def open_input(path: Path) -> BinaryIO:
    """Open a file or a pipe. A named pipe with no writer is an error, not an endless wait."""
    if sys.platform == "win32" or not path.is_fifo():  # Windows has no such wait, nor O_NONBLOCK
        return path.open("rb")
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    ready = select.select([descriptor], [], [], _WRITER_PATIENCE)[0]
    os.set_blocking(descriptor, True)
    file = os.fdopen(descriptor, "rb")
    if not ready and not file.peek(1):  # which waits for a writer that is only slow
        file.close()
        raise OSError(errno.ENXIO, "nothing writes to this pipe", str(path))
    return file


def read_limited(file: BinaryIO, limit: int, head: bytes = b"") -> bytes | None:
    """All of a file whose `head` was already read, or None if that is over `limit` bytes."""
    if size := os.fstat(file.fileno()).st_size if file.seekable() else 0:
        file.seek(0)
        return file.read(size) if size <= limit else None
    data = io.BytesIO()  # a pipe or a device states no size
    data.write(head)
    while data.tell() <= limit and (block := file.read(1 << 20)):
        data.write(block)
    return data.getvalue() if data.tell() <= limit else None


def check_writable(path: str | os.PathLike[str], *, force: bool) -> None:
    """Refuse a path that `write_whole` would refuse, so that no work is wasted on it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe; name a file")
    # Following a link could write anywhere, and replacing it would leave its target stale.
    if path.is_symlink():
        raise InputError(f"{path} is a symbolic link; name the file itself")
    if path.exists() and not force:
        raise InputError(f"{path} already exists", remedy=Remedy.REPLACE_FILE)
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist; create it first")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"the folder {path.parent} is not writable; choose another")


def write_whole(
    path: str | os.PathLike[str], data: bytes, *, force: bool, private: bool = False
) -> None:
    """Write `data` beside `path`, then move it into place.

    Only its owner can read a `private` file. A replaced file otherwise keeps its permissions.
    """
    path = Path(path)
    draft = path.parent / f".underprint-{os.urandom(8).hex()}.part"
    try:
        check_writable(path, force=force)
        try:
            with _begin(draft, 0o600 if private else 0o666) as file:
                if path.is_file() and not private:
                    draft.chmod(path.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            with _drafting:
                if force:
                    draft.replace(path)
                else:
                    _move_unless_taken(draft, path)
        finally:
            draft.unlink(missing_ok=True)
            _drafts.discard(draft)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    except ValueError as error:  # a NUL, or a letter that the locale does not have
        raise InputError(f"{str(path)!a} is not a valid name here; choose another") from error


def abandon_drafts() -> None:
    """For a process that is about to end: remove half-written files, and let no more begin."""
    _drafting.acquire()
    for draft in _drafts.copy():
        with suppress(OSError):
            draft.unlink()


def _begin(draft: Path, mode: int) -> BinaryIO:
    with _drafting:
        _drafts.add(draft)
        return open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def _move_unless_taken(draft: Path, path: Path) -> None:
    try:
        # Unlike a rename, a link fails if the name was taken while the draft was written.
        os.link(draft, path)
    except OSError:
        # Either that happened, or this is a memory card or share without hard links.
        check_writable(path, force=False)
        draft.rename(path)
