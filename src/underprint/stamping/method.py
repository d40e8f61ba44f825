"""What is stamped, what is read, and what every way of stamping must offer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from underprint.arrays import Floats, Pixels
    from underprint.pictures import Picture
    from underprint.stamping.scene import Scene

MEDIA = ("screen", "print")
SMALLEST_PRINT = 2.0  # cm: what a print stamp is made for unless it is told more


@dataclass(frozen=True)
class Stamp:
    """A message and how to put it on a picture."""

    message: bytes
    key: bytes
    """From `stamp_key`."""
    medium: str = "screen"
    mask: Pixels | None = None
    """H×W: 255 where the stamp may go at full strength, 0 where nothing may change."""
    strength: float = 1.0
    print_size: float = SMALLEST_PRINT
    """The short side of the print, in cm."""


@dataclass(frozen=True)
class Reading:
    """A stamp's message, and where it was found."""

    message: bytes
    corners: tuple[tuple[float, float], ...]
    """(x, y) of the stamped picture's own top left, top right, bottom right and bottom left."""
    method: str
    frame: int = 0
    """Which of several frames the corners lie in."""

    @property
    def text(self) -> str | None:
        """The message as text, or None if it is not UTF-8."""
        try:
            return self.message.decode()
        except UnicodeDecodeError:
            return None


class StampMethod(Protocol):
    """One way of stamping. Instances are shared between threads."""

    name: str
    summary: str
    capacity: int
    """The longest message, in bytes."""

    def stamp(self, picture: Picture, stamp: Stamp) -> Picture:
        """The stamped picture, at a strength that reads back through edits, or InputError."""

    def glance(self, scene: Scene, key: bytes) -> bytes | None:
        """The message of a stamp that fills the scene, by a search short enough for every write."""

    def read(self, frames: Sequence[Scene], key: bytes) -> tuple[bytes, Floats, int] | None:
        """A message that the frames share, its corners (4, 2) and the frame that they lie in."""
