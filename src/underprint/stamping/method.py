"""What is stamped, what is read, and what every way of stamping must offer."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from underprint.errors import InputError

if TYPE_CHECKING:
    from underprint.arrays import Floats, Pixels
    from underprint.coding.stamp_seal import Seal
    from underprint.pictures import Picture
    from underprint.stamping.scene import Scene

MEDIA = ("screen", "print")
STRENGTHS = (0.25, 4)
SHORTEST = 8  # bytes: a still shorter message takes as much room
SMALLEST_PRINT = 2.0  # cm: what a print stamp is made for unless it is told more

Result = TypeVar("Result")


class Band(NamedTuple):
    """Two marks drown each other if they are of one kind and of about one pitch."""

    kind: str
    pitch: float
    """Pixels to a chip."""


class Groundwork:
    """What has been worked out about one picture, and holds whatever the message."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[object, Any]] = {}

    def once(self, name: Hashable, mask: Pixels | None, work: Callable[[], Result]) -> Result:
        """The result of the first `work` under this name for this very mask."""
        if (key := (name, id(mask))) not in self._known:
            self._known.setdefault(key, (mask, work()))  # with the mask, so that its id stays taken
        return self._known[key][1]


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
    print_size: float = 0
    """The short side of the print, in cm. With 0, `write_stamp` chooses it."""
    is_masked: bool = False
    """Whether the user chose `mask`, which may also stand for transparency."""
    is_grey: bool = False
    """Whether the picture is."""
    taken: tuple[Band, ...] = ()
    """What earlier stamps on the picture use. They must stay readable."""
    groundwork: Groundwork | None = field(default=None, compare=False, repr=False)
    """Shared by the stamps that are made on one picture."""


class PrintTooSmall(InputError):
    least = SMALLEST_PRINT
    """The smallest print size that would do, in cm."""


def byte_count(size: int) -> str:
    return f"{size} byte{'s' * (size != 1)}"


def rounded_size(cm: float) -> float:
    """A print size to the millimetre, with a little slack for a mask drawn by eye."""
    return math.ceil(9.7 * cm) / 10


def cannot_hold(stamp: Stamp) -> InputError:
    """A refusal that advises only what is still open to the user."""
    size = len(stamp.message)
    ways = {
        "a shorter message": size > SHORTEST,
        "more strength": stamp.strength < STRENGTHS[1],
        "more of its area": stamp.is_masked,
        "a larger print size": stamp.medium == "print",
        "a larger or less busy picture": True,
    }
    *first, last = (way for way, is_open in ways.items() if is_open)
    advice = f"{', '.join(first)} or {last}" if first else last
    return InputError(
        f"this picture cannot hold {byte_count(size)} for {stamp.medium}; use {advice}",
        about="message",
    )


@dataclass(frozen=True)
class Reading:
    """A stamp's message, and where it was found."""

    message: bytes
    corners: tuple[tuple[float, float], ...]
    """(x, y) of the stamped picture's own top left, top right, bottom right and bottom left."""
    method: str
    frame: int = 0
    """Which of several frames the corners lie in."""
    page: int | None = None
    """In a PDF, from 1. The corners are then in points from the page's top left, as it is shown."""

    @classmethod
    def at(cls, corners: Floats, message: bytes, method: str, frame: int = 0) -> Reading:
        points = tuple((round(x, 1), round(y, 1)) for x, y in corners.tolist())
        return cls(message, points, method, frame)

    @property
    def text(self) -> str | None:
        """The message as text, or None if it is not UTF-8."""
        try:
            return self.message.decode()
        except UnicodeDecodeError:
            return None


class Sighting(Protocol):
    """One guess at where a stamp lies in a scene, and which way up."""

    @property
    def sureness(self) -> float:
        """Without the key: 1 or more where a stamp is surely there. A frame's surest is pooled."""

    @property
    def thorough(self) -> bool:
        """Whether it deserves the decoder's long list, which takes several times as long."""

    @property
    def is_certain(self) -> bool:
        """Whether a stamp is there beyond doubt, whoever's key it has."""

    @property
    def band(self) -> Band: ...

    @property
    def most_snr(self) -> float:
        """A bound on the codeword's signal-to-noise ratio, which rules out the longer messages."""

    def evidence(self, key: bytes) -> Floats:
        """A soft value for each code bit, positive for a 0, on a scale that frames can add up."""

    def corners(self, message: bytes, key: bytes) -> Floats:
        """(4, 2) in the scene, from the picture's own top left, once it has given this message."""


class StampMethod(Protocol):
    """One way of stamping. Instances are shared between threads."""

    name: str
    summary: str
    seal: Seal

    def stamp(self, picture: Picture, stamp: Stamp) -> Picture:
        """The stamped picture, at a strength that reads back through edits, or InputError.

        Its `report` has the `visibility`.
        """

    def capacity(self, picture: Picture, stamp: Stamp) -> int:
        """The most bytes that this picture holds as `stamp` says, whatever its message."""

    def print_sizes(self, stamp: Stamp) -> tuple[float, float]:
        """The smallest print that it can be made for, and the one if none is named, in cm."""

    def sightings(self, scene: Scene) -> Iterator[Sighting]:
        """Anywhere in the scene, the likeliest first. Lazy: a search stops at the first message."""

    def sightings_at(self, scene: Scene, quad: Floats) -> Iterator[Sighting]:
        """Of a stamp that fills this quadrilateral, which may be the scene's outline.

        Quick where there is none: it runs before every write, and on each picture of a page.
        """
