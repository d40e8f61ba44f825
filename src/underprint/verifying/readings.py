"""What a reader is told of a stamp that is signed, or that only its original let them read."""

from dataclasses import dataclass, replace

from underprint.stamping import Reading
from underprint.verifying.signed import Signed

UNCHECKED = "this stamp is signed; only verifying tells by whom, and whether for this picture"
ON_TRUST = "this was read only with the original, so it is no proof if that original is disputed"


@dataclass(frozen=True)
class Found(Reading):
    """A reading with more to it than its message."""

    signed: bytes = b""
    """All 128 bytes of a stamp that has a signature."""
    needs_original: bool = False
    """Whether it was read only with the help of an original."""


def opened(reading: Reading) -> Reading:
    """With only the message, if the stamp is a signed one."""
    if (signed := Signed.parse(reading.message)) is None:
        return reading
    return replace(Found(**vars(reading)), message=signed.message, signed=reading.message)


def caveats(reading: Reading) -> list[str]:
    if not isinstance(reading, Found):
        return []
    return [UNCHECKED] * bool(reading.signed) + [ON_TRUST] * reading.needs_original
