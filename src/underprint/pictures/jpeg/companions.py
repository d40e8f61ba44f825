"""The pictures that follow the first in a JPEG file (CIPA DC-007), and the gain map among them.

Ultra HDR, ISO 21496-1 and Apple all store a gain map so, with its settings in its own labels.
"""

import struct
from dataclasses import replace

from underprint.pictures.jpeg import segments
from underprint.pictures.jpeg.segments import APP1, APP2, Segment, bodies
from underprint.pictures.metadata import Blocks, appended, ifd
from underprint.pictures.parts import Part

XMP, ICC, MPF = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0", b"MPF\0"
ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0"

_ULTRA_HDR, _APPLE = b"http://ns.adobe.com/hdr-gain-map/", b"aux:hdrgainmap"
_OPENING = b"\xff\xd8\xff"
_VERSION, _COUNT, _ENTRIES = 0xB000, 0xB001, 0xB002
_ENTRY = "IIIHH"  # type, length, offset, and two pictures that depend on it
_PRIMARY_TYPE, _PREVIEW_CLASS = 0x030000, 1
_MOST_PICTURES = 64


def find(data: bytes, first: list[Segment], end: int) -> dict[Part, list[Segment]]:
    """Each kind of thing after the first picture's `end`, with the segments of the first such."""
    index = ifd.parse(next(bodies(first, APP2, MPF), b""))
    table = index.raw(_ENTRIES)[16 : 16 * _MOST_PICTURES]
    types = [e[0] for e in struct.iter_unpack(index.order + _ENTRY, table[: len(table) // 16 * 16])]
    found: dict[Part, list[Segment]] = {}
    # Editors leave the index's offsets stale, so the pictures are sought in order.
    for type in types or [0] * data.startswith(_OPENING, end):
        if (start := data.find(_OPENING, end)) < 0:
            break
        if Part.VIDEO in appended(data[end:start]):
            found[Part.VIDEO] = []
        parts, end = segments.picture_at(data, start)
        found.setdefault(_kind(parts, type), parts)
    return found | {part: [] for part in appended(data[end:])}


def gain_map(data: bytes) -> list[Segment] | None:
    """A file's gain map, with no labels but those that say how to apply it."""
    parts = find(data, *segments.picture_at(data, 0)).get(Part.GAIN_MAP)
    if parts is None:
        return None
    kept = []
    for part in parts:
        if part.body.startswith(XMP) and part.kind == APP1:
            packet = Blocks(xmp=(part.body[len(XMP) :],)).packet()
            if packet.remove({Part.POSITION, Part.SERIAL, Part.PREVIEW}, stale=False):
                part = Segment(APP1, XMP + packet.serialise())
            kept.append(part)
        elif not part.is_label or part.body.startswith((b"JFIF\0", b"Adobe", ICC, ISO_GAIN_MAP)):
            kept.append(part)
    return kept


def announce(gains: list[Segment], blocks: Blocks) -> Blocks:
    """The first picture's blocks, with what Ultra HDR needs in them."""
    if _ULTRA_HDR not in b"".join(bodies(gains, APP1, XMP)):
        return blocks
    packet = blocks.packet()
    packet.announce_gain_map(len(segments.join(gains)))
    return replace(blocks, xmp=(packet.serialise(),))


def join(labels: list[Segment], coding: list[Segment], gains: list[Segment]) -> bytes:
    """A file of a picture and its gain map, with an index of the two."""
    if settings := next(bodies(gains, APP2, ISO_GAIN_MAP), b""):
        labels = [*labels, Segment(APP2, ISO_GAIN_MAP + settings[:4])]  # only the versions
    second = segments.join(gains)

    def index(length: int, offset: int) -> Segment:
        table = _PRIMARY_TYPE, length, 0, 0, 0, 0, len(second), offset, 0, 0
        root = ifd.Directory(">", {_VERSION: ifd.Entry(ifd.UNDEFINED, b"0100")})
        root.put(_COUNT, ifd.LONG, 2)
        root.entries[_ENTRIES] = ifd.Entry(ifd.UNDEFINED, struct.pack(">" + 2 * _ENTRY, *table))
        return Segment(APP2, MPF + ifd.serialise(root))

    length = len(segments.join([*labels, index(0, 0), *coding]))
    # Offsets count from the index's own header, which follows a marker, a length and its name.
    origin = len(segments.join(labels)) - 2 + 4 + len(MPF)
    return segments.join([*labels, index(length, length - origin), *coding]) + second


def _kind(parts: list[Segment], type: int) -> Part:
    packet = b"".join(bodies(parts, APP1, XMP))
    if _ULTRA_HDR in packet or _APPLE in packet or any(bodies(parts, APP2, ISO_GAIN_MAP)):
        return Part.GAIN_MAP
    if b"AuxiliaryImageType" in packet or b"depthData" in packet:
        return Part.DEPTH_MAP
    return Part.PREVIEW if type >> 16 & 255 == _PREVIEW_CLASS else Part.SECOND_VIEW
