"""What is hidden, and what every way of hiding it must offer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from underprint.arrays import Pixels
    from underprint.pictures import Picture

Kind = Literal["file", "text", "picture"]


@dataclass(frozen=True)
class Secret:
    """A file, a text or a picture, on its way into a cover or out of a carrier.

    `data` holds a file's bytes or a text in UTF-8. A picture is hidden from `picture` alone;
    once revealed, its `data` is a PNG file of it.
    """

    data: bytes = b""
    name: str | None = None
    kind: Kind = "file"
    picture: Picture | None = None

    @property
    def pixels(self) -> Pixels | None:
        """H×W, H×W×3 or H×W×4, or None unless the secret is a picture."""
        return None if self.picture is None else self.picture.pixels


class HidingMethod(Protocol):
    """One way of putting a secret in a picture. Instances are shared between threads."""

    @property
    def name(self) -> str: ...

    @property
    def summary(self) -> str:
        """One line for `underprint methods`."""

    @property
    def encrypts(self) -> bool:
        """Whether it takes a password."""

    @property
    def exact(self) -> bool:
        """Whether it carries files and text, byte for byte, as well as pictures."""

    def capacity(self, cover: Picture) -> int:
        """The size in bytes of the largest file that is sure to fit; 0 if none does."""

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        """Return the carrier, already read back, or raise InputError."""

    def reveal(self, carrier: Picture, password: str | None) -> Secret:
        """Return the secret, or raise NothingFound."""
