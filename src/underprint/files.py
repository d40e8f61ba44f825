"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from underprint.errors import InputError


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
        raise InputError(f"{path} already exists; choose another name, or replace it with --force")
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
    draft = path.parent / f".underprint-{secrets.token_hex(8)}.part"
    mode = 0o600 if private else 0o666
    try:
        check_writable(path, force=force)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if path.is_file() and not private:
                    shutil.copymode(path, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if force:
                draft.replace(path)
            else:
                _move_unless_taken(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _move_unless_taken(draft: Path, path: Path) -> None:
    try:
        # Unlike a rename, a link fails if the name was taken while the draft was written.
        os.link(draft, path)
    except OSError:
        # Either that happened, or this is a memory card or share without hard links.
        check_writable(path, force=False)
        draft.rename(path)
