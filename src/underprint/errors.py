"""The exceptions that callers catch."""


class UnderprintError(Exception):
    """Base of every error that Underprint raises on purpose."""


class InputError(UnderprintError):
    """Bad usage or input. The message is one line: the cause, then the way out."""


class NothingFound(UnderprintError):
    """The picture holds no payload or stamp that this password or key opens."""
