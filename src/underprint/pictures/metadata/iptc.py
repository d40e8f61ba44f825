"""IPTC's records (IIM), and the Photoshop resources among which a JPEG keeps them."""

import re
import struct
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from underprint.pictures.metadata.exif import holds_jpeg
from underprint.pictures.metadata.names import decode_text, kind_of
from underprint.pictures.parts import Part

RESOURCE, DIGEST = 1028, 1061
PATHS = range(2000, 3000)

# Datasets of record 2 and their XMP properties, from the IPTC Photo Metadata Standard.
_IN_XMP = {
    5: ("dc:title", "Alt"),
    10: ("photoshop:Urgency", None),
    12: ("Iptc4xmpCore:SubjectCode", "Bag"),
    15: ("photoshop:Category", None),
    20: ("photoshop:SupplementalCategories", "Bag"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", None),
    55: ("photoshop:DateCreated", None),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", None),
    90: ("photoshop:City", None),
    92: ("Iptc4xmpCore:Location", None),
    95: ("photoshop:State", None),
    100: ("Iptc4xmpCore:CountryCode", None),
    101: ("photoshop:Country", None),
    103: ("photoshop:TransmissionReference", None),
    105: ("photoshop:Headline", None),
    110: ("photoshop:Credit", None),
    115: ("photoshop:Source", None),
    116: ("dc:rights", "Alt"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", None),
}
_DATE, _TIME = 55, 60
_VERSIONS = {(1, 0), (1, 90), (2, 0), (2, _TIME)}
_THUMBNAILS = {1033, 1036}
# Second copies of EXIF, XMP and the profile, and lists of the layers and channels that are gone.
_STALE = {1039, 1058, 1059, 1060, 1006, 1007, 1024, 1026, 1045, 1053, 1067, 1069, 1072, 1077}


class Dataset(NamedTuple):
    record: int
    number: int
    value: bytes


class Resource(NamedTuple):
    number: int
    name: bytes
    value: bytes


def datasets(block: bytes) -> Iterator[Dataset]:
    at = 0
    while at + 5 <= len(block) and block[at] == 0x1C:
        record, number, size = struct.unpack_from(">xBBH", block, at)
        at += 5
        if size & 0x8000:  # then it is the length of the length
            at, size = at + (size & 0x7FFF), int.from_bytes(block[at : at + (size & 0x7FFF)])
        yield Dataset(record, number, block[at : at + size])
        at += size


def texts(block: bytes, number: int) -> list[str]:
    found = (d.value for d in datasets(block) if d[:2] == (2, number))
    return [decode_text(value) for value in found if value]


def without(block: bytes, unwanted: Set[Part]) -> tuple[bytes, set[Part]]:
    kept, removed = [], set()
    for dataset in datasets(block):
        is_picture = dataset.record >= 7 or dataset[:2] in ((2, 200), (2, 201), (2, 202))
        name = _IN_XMP.get(dataset.number, ("",))[0] if dataset.record == 2 else ""
        kind = Part.PREVIEW if is_picture else kind_of(name.rpartition(":")[2])
        if kind not in unwanted:
            kept.append(dataset)
        elif dataset[:2] not in _VERSIONS:
            removed.add(kind)
    return b"".join(map(_spelled, kept)) if removed or not kept else block, removed


def _spelled(dataset: Dataset) -> bytes:
    size = len(dataset.value)
    length = size.to_bytes(2) if size < 0x8000 else b"\x80\4" + size.to_bytes(4)
    return bytes([0x1C, dataset.record, dataset.number]) + length + dataset.value


def as_xmp(block: bytes) -> Iterator[tuple[str, list[str], str | None]]:
    """Each property, its values and its kind of array, for a format that has only XMP."""
    for number, (name, array) in _IN_XMP.items():
        values = texts(block, number)
        if number == _DATE:
            moment = "T".join([*values[:1], *texts(block, _TIME)[:1]])
            moment = re.sub(r"T(\d\d)(\d\d)(\d\d)([+-]\d\d)(\d\d)", r"T\1:\2:\3\4:\5", moment)
            moment = re.sub(r"T(\d\d)(\d\d)(\d\d)$", r"T\1:\2:\3", moment)
            values = values and [re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", moment)]
        if values:
            yield name, values, array


def fits_xmp(block: bytes) -> bool:
    return all(d[:2] in _VERSIONS or (d[0] == 2 and d[1] in _IN_XMP) for d in datasets(block))


def resources(block: bytes) -> Iterator[Resource]:
    at = 0
    while block.startswith(b"8BIM", at) and at + 12 <= len(block):
        name = block[at + 7 : at + 7 + block[at + 6]]
        start = at + 12 + len(name) // 2 * 2
        size = int.from_bytes(block[start - 4 : start])
        yield Resource(int.from_bytes(block[at + 4 : at + 6]), name, block[start : start + size])
        at = start + size + size % 2


def join_resources(items: Iterable[Resource]) -> bytes:
    def padded(part: bytes) -> bytes:
        return part + bytes(len(part) % 2)

    return b"".join(
        b"8BIM"
        + number.to_bytes(2)
        + padded(bytes([len(name)]) + name)
        + padded(len(value).to_bytes(4) + value)
        for number, name, value in sorted(items, key=lambda item: item.number)
    )


def kind_of_resource(resource: Resource) -> Part | None:
    """None for one that no output should have, and nobody will miss."""
    if resource.number in _THUMBNAILS or holds_jpeg(resource.value):
        return Part.PREVIEW
    if resource.number in _STALE:
        return None
    return Part.PATHS if resource.number in PATHS else Part.OTHER_TAGS
