"""A secret as the content of an envelope, whatever carries it.

kind (1) | deflated (1) | size of the name (2) | name | body
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from underprint.coding.deflate import deflate_within, inflate
from underprint.coding.envelope import too_new
from underprint.errors import InputError
from underprint.hiding.method import Kind, Secret
from underprint.hiding.secret_picture import fit_picture, open_picture
from underprint.pictures import Picture, png

_HEADER = struct.Struct(">B?H")
_KINDS: tuple[Kind, ...] = ("file", "text", "picture")
_USUAL_NAME_BYTES = 255  # the limit of most file systems
_MAX_NAME_BYTES = 4096


@dataclass(frozen=True)
class Packed:
    content: bytes
    notes: tuple[str, ...] = ()
    report: Mapping[str, Any] = field(default_factory=dict)


def file_capacity(room: int) -> int:
    """The largest file that is sure to pack into `room` bytes, under any usual name."""
    return max(0, room - _HEADER.size - _USUAL_NAME_BYTES)


def check_room(room: int, fault: str = "has too few visible pixels") -> None:
    if not file_capacity(room):
        raise InputError(f"the cover is too small, or {fault}; use another picture")


def pack(secret: Secret, room: int, picture_sizes: tuple[int, int] | None = None) -> Packed:
    """At most `room` bytes of content, or InputError.

    A picture takes all the room that it can use, unless `picture_sizes` gives a size to aim at
    and a size that it may stretch to.
    """
    name = (secret.name or "").encode()
    if len(name) > _MAX_NAME_BYTES:
        raise InputError(
            f"the name is over {_MAX_NAME_BYTES} bytes long; use a shorter one", about="secret"
        )

    def framed(body: bytes, *, is_deflated: bool) -> bytes:
        return _HEADER.pack(_KINDS.index(secret.kind), is_deflated, len(name)) + name + body

    if secret.picture is not None:
        sizes = (
            min(size, room) - _HEADER.size - len(name) for size in picture_sizes or (room, room)
        )
        fitted = fit_picture(secret.picture, *sizes)
        report = {"secret_psnr": fitted.psnr, "secret_size": fitted.size}
        notes = _shrinking_notes(secret.picture, *fitted.size)
        return Packed(framed(fitted.data, is_deflated=False), notes, report)

    # A short name does not raise the limit, so that `capacity` is the one figure to know.
    fits = max(0, file_capacity(room) - max(0, len(name) - _USUAL_NAME_BYTES))
    smaller = deflate_within(secret.data, min(fits, len(secret.data) - 1))
    content = framed(smaller or secret.data, is_deflated=smaller is not None)
    if len(smaller or secret.data) > fits or len(content) > room:
        raise InputError(
            f"the {secret.kind} is too large: it has {len(secret.data)} bytes, and {fits} bytes "
            "fit in this cover; use a larger cover",
            about="secret",
        )
    return Packed(content)


def unpack(content: bytes) -> Secret:
    """The secret in `pack`'s content. Whoever knows the password can write anything there."""
    if any(value >= known for value, known in zip(content, (len(_KINDS), 2), strict=False)):
        raise too_new("is of a kind that this release does not know")
    try:
        kind, is_deflated, name_size = _HEADER.unpack_from(content)
        if name_size > min(_MAX_NAME_BYTES, len(content) - _HEADER.size):
            raise ValueError("the name is too long")
        name = content[_HEADER.size : _HEADER.size + name_size].decode() or None
        body = content[_HEADER.size + name_size :]
        body = inflate(body) if is_deflated else body
        if _KINDS[kind] == "picture":
            picture = open_picture(body)
            return Secret(png.write(picture.samples, picture.metadata), name, "picture", picture)
        return Secret(body, name, _KINDS[kind])
    except (InputError, ValueError, struct.error) as error:
        raise InputError(
            "the password is right, but what it opens is malformed; ask the sender to hide it again"
        ) from error


def _shrinking_notes(original: Picture, width: int, height: int) -> tuple[str, ...]:
    full_height, full_width = original.colour.shape[:2]
    if (width, height) == (full_width, full_height):
        return ()
    return (
        f"the hidden picture was shrunk from {full_width}×{full_height} to {width}×{height} to fit",
    )
