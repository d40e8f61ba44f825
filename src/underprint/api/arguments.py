"""Checks on arguments that more than one job takes."""

from underprint.errors import InputError


def as_bytes(value: object, what: str) -> bytes:
    """Bytes as they are, and text in UTF-8. `what` names the argument in a refusal."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if not isinstance(value, str):
        raise InputError(f"{what} is of type {type(value).__name__}; pass str or bytes")
    try:
        return value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{what} is not valid Unicode; give it in UTF-8") from error


def check_credential(value: str | None, what: str) -> None:
    """Refuse a password or key that is not text, or is most likely not what its owner meant."""
    if value is None:
        return
    if not isinstance(value, str):
        fault = f"is of type {type(value).__name__}; pass str or None"
    elif not as_bytes(value, f"the {what}"):
        fault = "is empty; give one, or None to go without"
    # The command drops these from a file, so with them one text would make two different keys.
    elif value.startswith("\ufeff"):
        fault = "starts with a byte-order mark, as a file from Windows may; remove it"
    elif value.endswith("\n") or "\r" in value:
        fault = "has a line ending left over from a file; remove it"
    else:
        return
    raise InputError(f"the {what} {fault}", about=what)
