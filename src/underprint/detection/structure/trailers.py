"""What phones and editors put after a picture's end."""

import re
import struct
from collections.abc import Iterator

from underprint.detection.structure.containers import boxes
from underprint.detection.structure.stretch import Role, Stretch

_MOTION_PHOTO = re.compile(rb"MotionPhoto|MicroVideo")
_FILM = re.compile(rb"\x00\x00\x00.ftyp", re.DOTALL)
_ITEM_LENGTH = re.compile(rb"Item:Length(?:=[\"']|>)(\d{1,10})")
# How those of Canon, Photo Mechanic, FotoStation, AFCP, Nikon and Insta360 end.
_ENDINGS = rb"CANON OPTIONAL DATA\0.{44}|cbipcbbl|\xa1\xb2\xc3\xd4|AXS[!*].{8}|\0{6}/NIKON APP"
_EDITORS = re.compile(rb"(?:%s|8db42d694ccc418790edff439fe026bf)\Z" % _ENDINGS, re.DOTALL)


def unexplained(trailer: Stretch, file: bytes, xmp: bytes) -> Iterator[Stretch]:
    """What is left of a trailer without a motion photo's film, depth maps and known tags."""
    data, offset = trailer.data, trailer.offset or 0
    spans = [(0, len(data))] if _EDITORS.search(data[-64:]) else list(_samsung(data))
    # Google's container lists each item's length, and they lie last.
    if 0 < (listed := sum(map(int, _ITEM_LENGTH.findall(xmp)))) <= len(file):
        start = len(file) - listed - offset
        if start <= 0 or data.startswith((b"\xff\xd8", b"\x89PNG"), start):
            spans.append((max(0, start), len(data)))
    if _MOTION_PHOTO.search(xmp) and (film := _FILM.search(data)):
        spans += [(start, end) for start, _, end in boxes(data, film.start())]
    at = 0
    for start, end in [*sorted(spans), (len(data), 0)]:
        if start > at:
            yield Stretch(Role.TRAILER, "", offset + at, data[at:start])
        at = max(at, end)


def _samsung(data: bytes) -> Iterator[tuple[int, int]]:
    """Its directory comes last, and says how far back each item starts."""
    if (end := data.rfind(b"SEFT")) < 16:
        return
    start = end - 4 - int.from_bytes(data[end - 4 : end], "little")
    if start >= 0 and data.startswith(b"SEFH", start):
        table = data[start + 12 : end - 4]
        entries = struct.iter_unpack("<4xI4x", table[: len(table) // 12 * 12])
        yield max(0, start - max((back for (back,) in entries), default=0)), end + 4
