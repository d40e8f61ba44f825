"""A stretch of a file that the picture does not need."""

from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    """What the format makes of it, which decides what would be suspicious there."""

    TRAILER = auto()
    """After the picture's end."""
    UNKNOWN = auto()
    """A part with a name that no known software writes, or with no purpose."""
    SPARE = auto()
    """A place where cameras and editors leave unnamed things of their own."""
    COMMENT = auto()
    METADATA = auto()
    """A known block, which may hold a preview but no other file."""
    DAMAGED = auto()
    """A part whose checksum is wrong."""


class Stretch(NamedTuple):
    role: Role
    name: str
    """As in "the chunk abcD". What follows the picture's end has none."""
    offset: int | None
    data: bytes


def spelled(name: bytes) -> str:
    """A stranger's name for a part, with no control codes."""
    return ascii(name.decode("latin-1")[:80])
