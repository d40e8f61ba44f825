"""The exceptions that callers catch."""

import re
from collections.abc import Mapping
from enum import Enum

OUT_OF_MEMORY = "out of memory; close other programs, or use a smaller picture"
# How OpenCV, ONNX Runtime, libjpeg, the loader and `threading` say so.
_NO_MEMORY = (
    "(insufficient|out of|cannot allocate) memory|bad_alloc|bad allocation|failed to allocate"
    "|memory allocation fail|failed to map segment|can't start new thread|pthread_create"
)


class Remedy(Enum):
    """A way out that differs between Python, the command and the page. These are Python's words.

    Any other advice is worded once, in terms that are true of all three.
    """

    REPLACE_FILE = "write elsewhere, or replace it with overwrite=True"
    REPLACE_SECRET = "or overwrite the secret with replace=True"
    DESTROY_SECRET = "or give the secret up with destroy_secret=True"
    DROP_PASSWORD = "pass password=None to go without"
    DROP_KEY = "to read that one, pass key=None"
    NAME_METHOD = "if another method hid it, name that with method="
    NAME_STYLE = "give one with style="
    NAME_WEIGHTS = "or name the model's folder with weights="
    OPEN_MASK = "make a third or more of the mask white"
    USE_PDF_JOB = "give the file to stamp_pdf or read, or export the page as a picture"


class UnderprintError(Exception):
    """Base of every error that Underprint raises on purpose.

    Its message is one line: the `cause`, which names no interface, and then any `remedy`.
    """

    def __init__(self, message: str = "", *, remedy: Remedy | None = None) -> None:
        self.cause, self.remedy = message, remedy
        super().__init__(self.worded({each: each.value for each in Remedy}))

    def worded(self, remedies: Mapping[Remedy, str]) -> str:
        """The message in an interface's words. A remedy that it does not offer is left out."""
        if self.remedy is None or self.remedy not in remedies:
            return self.cause
        advice = remedies[self.remedy]
        return f"{self.cause}{',' if advice.startswith('or ') else ';'} {advice}"


class InputError(UnderprintError):
    """Bad usage or input. The message says what is wrong, then the way out.

    `about` names the argument to change, such as "mask" or "password", where that is not the
    picture itself. "secret" stands for `image`, `data` and `name`.
    """

    def __init__(
        self, message: str, *, about: str | None = None, remedy: Remedy | None = None
    ) -> None:
        super().__init__(message, remedy=remedy)
        self.about = about

    def within(self, place: object) -> "InputError":
        """The same refusal, which starts by naming the file or the page."""
        return InputError(f"{place}: {self.cause}", about=self.about, remedy=self.remedy)


class NothingFound(UnderprintError):
    """The picture holds no payload or stamp that this password or key opens."""


def is_out_of_memory(error: Exception) -> bool:
    """Native libraries raise types of their own for it, or wrap the error that says so."""
    if isinstance(error, MemoryError | UnderprintError):
        return isinstance(error, MemoryError)
    return re.search(_NO_MEMORY, f"{error} {error.__context__}", re.IGNORECASE) is not None
