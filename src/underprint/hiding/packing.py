"""A secret as the content of an envelope, whatever carries it.

kind (1) | deflated (1) | size of the name (2) | name | body
"""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from underprint.errors import InputError
from underprint.hiding.method import Kind, Secret
from underprint.hiding.secret_picture import fit_picture, open_picture
from underprint.pictures import Picture, png

MAX_INFLATED_BYTES = 1 << 28

_HEADER = struct.Struct(">B?H")
_KINDS: tuple[Kind, ...] = ("file", "text", "picture")
_USUAL_NAME_BYTES = 255  # the limit of most file systems
_MAX_NAME_BYTES = 4096
_CHUNK = 1 << 20
_RAW_DEFLATE = -15


@dataclass(frozen=True)
class Packed:
    content: bytes
    notes: tuple[str, ...] = ()
    report: Mapping[str, Any] = field(default_factory=dict)


def file_capacity(room: int) -> int:
    """The largest file that is sure to pack into `room` bytes, under any usual name."""
    return max(0, room - _HEADER.size - _USUAL_NAME_BYTES)


def pack(secret: Secret, room: int, picture_sizes: tuple[int, int] | None = None) -> Packed:
    """At most `room` bytes of content, or InputError.

    A picture takes all the room that it can use, unless `picture_sizes` gives a size to aim at
    and a size that it may stretch to.
    """
    if not file_capacity(room):
        raise InputError("the cover is too small to hide anything in; use a larger picture")
    name = (secret.name or "").encode()
    if len(name) > _MAX_NAME_BYTES:
        raise InputError(f"the name is over {_MAX_NAME_BYTES} bytes long; use a shorter one")

    def framed(body: bytes, *, deflated: bool) -> bytes:
        return _HEADER.pack(_KINDS.index(secret.kind), deflated, len(name)) + name + body

    if secret.picture is not None:
        sizes = (
            min(size, room) - _HEADER.size - len(name) for size in picture_sizes or (room, room)
        )
        fitted = fit_picture(secret.picture, *sizes)
        report = {"secret_psnr": fitted.psnr, "secret_size": fitted.size}
        notes = _shrinking_notes(secret.picture, *fitted.size)
        return Packed(framed(fitted.data, deflated=False), notes, report)

    # A short name does not raise the limit, so that `capacity` is the one figure to know.
    fits = max(0, file_capacity(room) - max(0, len(name) - _USUAL_NAME_BYTES))
    smaller = _deflated(secret.data, min(fits, len(secret.data) - 1))
    content = framed(smaller or secret.data, deflated=smaller is not None)
    if len(smaller or secret.data) > fits or len(content) > room:
        raise InputError(
            f"the {secret.kind} is too large: it has {len(secret.data)} bytes, and {fits} bytes "
            "fit in this cover; use a larger cover"
        )
    return Packed(content)


def unpack(content: bytes) -> Secret:
    """The secret in `pack`'s content. Whoever knows the password can write anything there."""
    try:
        kind, deflated, name_size = _HEADER.unpack_from(content)
        name = content[_HEADER.size : _HEADER.size + name_size].decode() or None
        body = content[_HEADER.size + name_size :]
        if _KINDS[kind] == "picture":
            picture = open_picture(body)
            return Secret(png.write(picture.samples, picture.metadata), name, "picture", picture)
        return Secret(_inflated(body) if deflated else body, name, _KINDS[kind])
    except (InputError, IndexError, ValueError, struct.error, zlib.error) as error:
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


def _deflated(data: bytes, limit: int) -> bytes | None:
    """None as soon as it is clear that the result would be over `limit` bytes."""
    if len(data) > MAX_INFLATED_BYTES:
        return None
    packer, result = zlib.compressobj(wbits=_RAW_DEFLATE), bytearray()
    for start in range(0, len(data), _CHUNK):
        result += packer.compress(data[start : start + _CHUNK])
        if len(result) > limit:
            return None
    result += packer.flush()
    return bytes(result) if len(result) <= limit else None


def _inflated(body: bytes) -> bytes:
    unpacker = zlib.decompressobj(_RAW_DEFLATE)
    data = unpacker.decompress(body, MAX_INFLATED_BYTES + 1)
    if len(data) > MAX_INFLATED_BYTES or not unpacker.eof:
        raise ValueError("the compressed data is cut short or too large")
    return data
