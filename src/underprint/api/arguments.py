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
    """Refuse a password or key that is not text, or is empty and so most likely a mistake."""
    if value is None:
        return
    if not isinstance(value, str):
        raise InputError(f"the {what} is of type {type(value).__name__}; pass str or None")
    if not as_bytes(value, f"the {what}"):
        raise InputError(f"the {what} is empty; give one, or None to go without")
