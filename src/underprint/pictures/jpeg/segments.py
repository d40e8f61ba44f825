"""A JPEG file as its marker segments, and the few of them that say how it should look."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from PIL.ExifTags import Base as Tag

from underprint.pictures.decoders import open_header
from underprint.pictures.metadata import Metadata, build_exif, read_exif

BASELINE, EXTENDED, PROGRESSIVE = FRAMES = 0xC0, 0xC1, 0xC2
HUFFMAN, SCAN, QUANTISATION, RESTART_INTERVAL = 0xC4, 0xDA, 0xDB, 0xDD

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # not stuffing, a restart or fill
_JFIF, _EXIF, _ICC, _ADOBE = 0xE0, 0xE1, 0xE2, 0xEE
_LABEL_BYTES = 12  # of a JFIF or Adobe segment, before any thumbnail
_ICC_CHUNK = 65519


class Segment(NamedTuple):
    kind: int
    body: bytes
    entropy: bytes = b""
    """The coded data that follows the header of a scan."""


def is_jpeg(data: bytes) -> bool:
    return data.startswith(_START)


def split(data: bytes) -> Iterator[Segment]:
    """The segments of the file's first picture."""
    marker = _MARKER.search(data, len(_START))
    while marker and marker[0] != _END:
        kind, start = marker[0][1], marker.end()
        end = start + int.from_bytes(data[start : start + 2])
        marker = _MARKER.search(data, end)
        entropy = data[end : marker.start() if marker else None] if kind == SCAN else b""
        yield Segment(kind, data[start + 2 : end], entropy)


def join(segments: Iterable[Segment]) -> bytes:
    parts = [_START]
    for kind, body, entropy in segments:
        parts += bytes([0xFF, kind]), (len(body) + 2).to_bytes(2), body, entropy
    return b"".join([*parts, _END])


def bare(data: bytes) -> bytes:
    """A file that decodes to the same upright samples, and holds nothing else."""
    segments = list(split(data))
    coding = (*FRAMES, HUFFMAN, SCAN, QUANTISATION, RESTART_INTERVAL)
    return join([*labels(data, segments, Metadata()), *(s for s in segments if s.kind in coding)])


def labels(data: bytes, segments: Iterable[Segment], metadata: Metadata) -> list[Segment]:
    """Fresh application segments: the file's colour model and orientation, and `metadata`."""
    header = open_header(data, "JPEG")
    orientation = read_exif(header).get(Tag.Orientation, 1)
    if orientation in range(5, 9) and metadata.dpi:  # it is that of the upright picture
        metadata = replace(metadata, dpi=metadata.dpi[::-1])
    exif = build_exif(metadata)
    if orientation in range(2, 9):
        exif[Tag.Orientation] = int(orientation)

    # Decoders tell YCbCr from RGB, and YCCK from CMYK, by these two.
    found = {}
    for kind, body, _ in segments:
        if kind == _JFIF and body.startswith(b"JFIF\0"):
            found[kind] = [body[:_LABEL_BYTES] + bytes(2)]
        elif kind == _ADOBE and body.startswith(b"Adobe"):
            found[kind] = [body[:_LABEL_BYTES]]
    if exif:
        found[_EXIF] = [exif.tobytes()]
    # A loaded picture is RGB and has the profile of that, but CMYK coefficients stay CMYK.
    if profile := header.info.get("icc_profile") if header.mode == "CMYK" else metadata.profile:
        starts = range(0, len(profile), _ICC_CHUNK)
        found[_ICC] = [
            b"ICC_PROFILE\0" + bytes([number, len(starts)]) + profile[start : start + _ICC_CHUNK]
            for number, start in enumerate(starts, 1)
        ]
    return [Segment(kind, body) for kind in sorted(found) for body in found[kind]]
