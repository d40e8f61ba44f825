"""The exceptions that callers catch."""

import re

OUT_OF_MEMORY = "out of memory; close other programs, or use a smaller picture"
# How OpenCV, ONNX Runtime, libjpeg, the loader and `threading` say so.
_NO_MEMORY = (
    "(insufficient|out of|cannot allocate) memory|bad_alloc|bad allocation|failed to allocate"
    "|memory allocation fail|failed to map segment|can't start new thread|pthread_create"
)


class UnderprintError(Exception):
    """Base of every error that Underprint raises on purpose."""


class InputError(UnderprintError):
    """Bad usage or input. The message is one line: the cause, then the way out.

    `about` names the argument to change, such as "mask" or "password", where that is not the
    picture itself. "secret" stands for `image`, `data` and `name`.
    """

    def __init__(self, message: str, *, about: str | None = None) -> None:
        super().__init__(message)
        self.about = about


class NothingFound(UnderprintError):
    """The picture holds no payload or stamp that this password or key opens."""


def is_out_of_memory(error: Exception) -> bool:
    """Native libraries raise types of their own for it, or wrap the error that says so."""
    if isinstance(error, MemoryError | UnderprintError):
        return isinstance(error, MemoryError)
    return re.search(_NO_MEMORY, f"{error} {error.__context__}", re.IGNORECASE) is not None
