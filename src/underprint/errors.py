"""The exceptions that callers catch."""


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
