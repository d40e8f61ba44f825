"""A JPEG file as its marker segments."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

BASELINE, EXTENDED, PROGRESSIVE = FRAMES = 0xC0, 0xC1, 0xC2
ARITHMETIC = 0xC9, 0xCA
HUFFMAN, SCAN, QUANTISATION, RESTART_INTERVAL = 0xC4, 0xDA, 0xDB, 0xDD
APP0, APP1, APP2, APP11, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xFE
MOST_BYTES = 65533
"""In a segment's body."""

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # not stuffing, a restart or fill
_MOST_SEGMENTS = 200_000


class Segment(NamedTuple):
    kind: int
    body: bytes
    entropy: bytes = b""
    """The coded data that follows the header of a scan."""

    @property
    def is_label(self) -> bool:
        """Whether it is an application's or a comment, and so no part of the coding."""
        return self.kind >= APP0


def is_jpeg(data: bytes) -> bool:
    return data.startswith(_START)


def split(data: bytes) -> list[Segment]:
    """The segments of the file's first picture."""
    return picture_at(data, 0)[0]


def picture_at(data: bytes, start: int) -> tuple[list[Segment], int]:
    """The segments of the picture that starts here, and where it ends."""
    found: list[Segment] = []
    marker = _MARKER.search(data, start + len(_START))
    while marker and marker[0] != _END:
        if len(found) == _MOST_SEGMENTS:
            raise ValueError(f"it has over {_MOST_SEGMENTS:,} segments")
        kind, start = marker[0][1], marker.end()
        end = start + int.from_bytes(data[start : start + 2])
        marker = _MARKER.search(data, end)
        entropy = data[end : marker.start() if marker else None] if kind == SCAN else b""
        found.append(Segment(kind, data[start + 2 : end], entropy))
    return found, marker.end() if marker else len(data)


def bodies(segments: Iterable[Segment], kind: int, name: bytes) -> Iterator[bytes]:
    """What follows `name` in each segment that starts with it."""
    return (s.body[len(name) :] for s in segments if s.kind == kind and s.body.startswith(name))


def join(segments: Iterable[Segment]) -> bytes:
    parts = [_START]
    for kind, body, entropy in segments:
        parts += bytes([0xFF, kind]), (len(body) + 2).to_bytes(2), body, entropy
    return b"".join([*parts, _END])
