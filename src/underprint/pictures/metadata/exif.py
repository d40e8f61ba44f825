"""Editing an EXIF directory: taking out what must go, and fitting the rest to another format."""

import re
from collections.abc import Set

from PIL.ExifTags import IFD, TAGS
from PIL.ExifTags import Base as Tag

from underprint.pictures.metadata import ifd
from underprint.pictures.metadata.ifd import Directory, Entry
from underprint.pictures.metadata.names import kind_of
from underprint.pictures.parts import Part

PREFIX = b"Exif\0\0"
POINTERS = {273, 279, 288, 289, 324, 325, 330, 400, 513, 514, 519, 520, 521}
"""Tags that locate pixels or directories, and mean nothing in another file."""
LAYOUT = {*range(254, 260), *range(262, 267), 277, 278, 280, 281, 284, 292, 293, 297, 317}
LAYOUT |= {320, 322, 323, 332, 333, 334, *range(338, 342), 347, 512, 515, 517, 518, 530}
"""Tags that say how a TIFF stores its pixels."""

_YCBCR = (Tag.YCbCrCoefficients, Tag.YCbCrPositioning, Tag.ReferenceBlackWhite)
_SIZE = (Tag.ExifImageWidth, Tag.ExifImageHeight)
_ONLY_COMPRESSED = (Tag.ComponentsConfiguration, Tag.CompressedBitsPerPixel, *_SIZE)
# Restated or implied by any output, so that losing them is no loss.
_STRUCTURAL = {*LAYOUT, *_YCBCR, *_ONLY_COMPRESSED, Tag.Orientation, Tag.ColorSpace, 1, 2}
_STRUCTURAL |= {Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit}
_STRUCTURAL |= {Tag.ExifVersion, Tag.FlashPixVersion}
_NAMES = TAGS | {0xFDE9: "SerialNumber"}  # as Adobe Camera Raw writes it
_JPEG_START = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xe0-\xef\xfe]")
_APPLE = b"Apple iOS\0\0\1MM"
_APPLE_HEADROOM = (33, 48)


def holds_jpeg(value: bytes) -> bool:
    return _JPEG_START.search(value) is not None


def without(source: Directory, unwanted: Set[Part]) -> tuple[Directory, set[Part]]:
    """A copy with none of these kinds and no preview, and the kinds that were there to remove."""
    root, removed = source.copy(), {Part.PREVIEW} if source.has_next else set()
    gps = root.children.pop(IFD.GPSInfo, None)
    for directory in root.walk():
        for tag, entry in list(directory.entries.items()):
            kind = kind_of(_NAMES.get(tag, ""))
            if kind not in unwanted and holds_jpeg(entry.value):
                kind = Part.PREVIEW
                if tag == Tag.MakerNote:
                    directory.entries[tag] = entry._replace(value=_blank_preview(entry.value))
                    removed.add(kind)
                    continue
            if kind in unwanted or tag in POINTERS:
                del directory.entries[tag]
                # Cameras fill unused fields with blanks or zeros.
                if tag not in _STRUCTURAL and entry.value.strip(b"\0 "):
                    removed.add(Part.PREVIEW if tag in POINTERS else kind)
    if gps and Part.POSITION not in unwanted:
        root.children[IFD.GPSInfo] = gps
    elif gps and gps.entries.keys() - {0}:  # a camera with no fix writes only the version
        removed.add(Part.POSITION)
    return root, removed


def _blank_preview(note: bytes) -> bytes:
    """At the same length, since a maker note is full of offsets."""
    found = _JPEG_START.search(note)
    assert found is not None
    start, last = found.start(), note.rfind(b"\xff\xd9", found.end())
    end = len(note) if last < 0 else last + 2
    return note[:start] + bytes(end - start) + note[end:]


def keep_headroom(source: Directory, root: Directory) -> None:
    """Apple's gain map is scaled by two numbers of the maker note, so a note of those stays."""
    note = source.child(IFD.Exif).raw(Tag.MakerNote)
    if note.startswith(_APPLE) and not root.child(IFD.Exif).raw(Tag.MakerNote):
        tags = ifd.parse_at(note, ">", len(_APPLE)).entries
        out = bytearray(_APPLE)
        ifd.append(out, Directory(">", {tag: tags[tag] for tag in _APPLE_HEADROOM if tag in tags}))
        details = root.children.setdefault(IFD.Exif, Directory(root.order))
        details.entries[Tag.MakerNote] = Entry(ifd.UNDEFINED, bytes(out))
        root.put_text(Tag.Make, "Apple")


def is_adobe_rgb(root: Directory) -> bool:
    """How a camera says so, in place of a profile: the "option file" of DCF 2.0."""
    details = root.child(IFD.Exif)
    space = details.number(Tag.ColorSpace)
    return space == 2 or (space != 1 and details.child(IFD.Interop).raw(1).startswith(b"R03"))


def set_upright(root: Directory, *, transposed: bool) -> None:
    if Tag.Orientation in root.entries:
        root.put(Tag.Orientation, ifd.SHORT, 1)
    pairs = (Tag.XResolution, Tag.YResolution), (Tag.ImageWidth, Tag.ImageLength), _SIZE
    for entries in (directory.entries for directory in root.walk() if transposed):
        for x, y in pairs:
            if x in entries and y in entries:
                entries[x], entries[y] = entries[y], entries[x]


def fit_to_tiff(root: Directory) -> None:
    """Drop the tags that a TIFF sets for itself, and those that EXIF forbids there."""
    _drop(root, {*LAYOUT, *_YCBCR})
    details = root.child(IFD.Exif)
    _drop(details, set(_ONLY_COMPRESSED))
    details.children.clear()
    if details:
        _require_versions(details)


def fit_to_jpeg(root: Directory, size: tuple[int, int], dpi: tuple[float, float] | None) -> None:
    """Drop the tags that EXIF forbids in a JPEG, and add those that it requires."""
    _drop(root, LAYOUT)
    if not root:
        return
    if Tag.XResolution not in root.entries:
        root.put_resolution(dpi or (72, 72))
    if Tag.ResolutionUnit not in root.entries:
        root.put(Tag.ResolutionUnit, ifd.SHORT, 2)
    root.put(Tag.YCbCrPositioning, ifd.SHORT, 1)
    if details := root.child(IFD.Exif):
        _require_versions(details)
        details.entries.setdefault(Tag.ComponentsConfiguration, Entry(ifd.UNDEFINED, b"\1\2\3\0"))
        for tag, side in zip(_SIZE, size, strict=True):
            details.put(tag, ifd.SHORT, side)


def shorten(root: Directory, limit: int) -> bool:
    """Drop the longest values until the block fits. Returns whether any had to go."""
    values = [(d.entries, tag) for d in root.walk() for tag in d.entries]
    values.sort(key=lambda place: len(place[0][place[1]].value))
    count, excess = len(values), len(ifd.serialise(root)) - limit
    while excess > 0:
        entries, tag = values.pop()
        size = len(entries.pop(tag).value)
        excess -= 12 + (size if size > 4 else 0)
    return len(values) < count


def _require_versions(details: Directory) -> None:
    details.entries.setdefault(Tag.ExifVersion, Entry(ifd.UNDEFINED, b"0232"))
    details.entries.setdefault(Tag.FlashPixVersion, Entry(ifd.UNDEFINED, b"0100"))
    if Tag.ColorSpace not in details.entries:
        details.put(Tag.ColorSpace, ifd.SHORT, 0xFFFF)


def _drop(directory: Directory, tags: Set[int]) -> None:
    directory.entries = {tag: e for tag, e in directory.entries.items() if tag not in tags}
