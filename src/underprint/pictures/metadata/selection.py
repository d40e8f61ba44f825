"""Which of a file's metadata passes to an output, and where it goes in another format."""

import hashlib
from dataclasses import replace

from PIL.ExifTags import Base as Tag

from underprint.pictures.metadata import exif, ifd, iptc
from underprint.pictures.metadata.blocks import COMMENT, Blocks
from underprint.pictures.metadata.names import kind_of
from underprint.pictures.metadata.summary import orientation_in
from underprint.pictures.parts import Part

POLICIES = {
    "keep": frozenset({Part.PREVIEW, Part.POSITION, Part.SERIAL, Part.MAKER_NOTES}),
    "all": frozenset({Part.PREVIEW}),
    "none": frozenset(Part),
}
"""The kinds that each removes."""

_TEXTS_IN_XMP = {
    "Title": ("dc:title", "Alt"),
    "Author": ("dc:creator", "Seq"),
    "Description": ("dc:description", "Alt"),
    "Copyright": ("dc:rights", "Alt"),
}
_WITH_IPTC = ("jpeg", "tiff", "png")


def select(blocks: Blocks, policy: str) -> tuple[Blocks, set[Part]]:
    """The blocks under this policy, and the kinds that it removed from them."""
    unwanted = POLICIES[policy]
    directory, removed = exif.without(blocks.exif, unwanted)
    records, from_records = iptc.without(blocks.iptc, unwanted)
    removed |= from_records

    packets: tuple[bytes, ...] = ()
    if blocks.xmp:
        packet = blocks.packet()
        removed |= packet.remove(unwanted) | (set() if packet.is_whole else {Part.OTHER_TAGS})
        packets = tuple(filter(None, [packet.serialise()]))

    resources = []
    for resource in blocks.photoshop:
        if (kind := iptc.kind_of_resource(resource)) in unwanted:
            removed |= {kind} - {Part.OTHER_TAGS}  # those are Photoshop's own settings
        elif resource.number == iptc.DIGEST and resource.value == _digest(blocks.iptc):
            resources.append(resource._replace(value=_digest(records)))
        elif kind:
            resources.append(resource)

    kinds = [kind_of(keyword, text) for keyword, text in blocks.texts]
    texts = (text for text, kind in zip(blocks.texts, kinds, strict=True) if kind not in unwanted)
    removed |= unwanted.intersection(kinds)
    if policy == "none":
        return orientation_blocks(blocks)[0], removed
    return Blocks(directory, packets, records, tuple(resources), tuple(texts)), removed


def orientation_blocks(blocks: Blocks) -> tuple[Blocks, int]:
    """Only the orientation, in the block that had it: viewers differ in which they heed."""
    if (orientation := orientation_in(blocks)) == 1:
        return Blocks(), orientation
    if Tag.Orientation in blocks.exif.entries:
        directory = ifd.Directory()
        directory.put(Tag.Orientation, ifd.SHORT, orientation)
        return Blocks(directory), orientation
    packet = Blocks().packet()
    packet.add("tiff:Orientation", [str(orientation)])
    return Blocks(xmp=(packet.serialise(),)), orientation


def convert(blocks: Blocks, format: str, turn: int | None) -> tuple[Blocks, set[Part]]:
    """Selected blocks for another format, and what finds no place there.

    `turn` is the orientation by which the pixels were set upright, or None if they stay as stored.
    """
    if format == "bmp":
        return Blocks(), select(blocks, "none")[1]
    directory, lost = blocks.exif.copy(), set()
    if turn:
        exif.set_upright(directory, transposed=turn >= 5)
    if directory.entries.keys() <= {Tag.Orientation} and not any(directory.children.values()):
        directory.entries.clear()

    resources = blocks.photoshop if format in _WITH_IPTC else ()
    if turn not in (None, 1):  # a path is drawn on the pixels as they were stored
        resources = tuple(item for item in resources if item.number not in iptc.PATHS)
    if any(item.number in iptc.PATHS for item in set(blocks.photoshop) - set(resources)):
        lost.add(Part.PATHS)

    records, moved = blocks.iptc, []
    if format not in _WITH_IPTC:
        records, moved = b"", list(iptc.as_xmp(blocks.iptc))
        lost |= set() if iptc.fits_xmp(blocks.iptc) else {Part.OTHER_TAGS}
    texts = []
    for keyword, text in blocks.texts:
        if format == "png" or (format, keyword) == ("jpeg", COMMENT):
            texts.append((keyword, text))
        elif keyword in _TEXTS_IN_XMP:
            name, array = _TEXTS_IN_XMP[keyword]
            moved.append((name, [text], array))
        else:
            lost.add(kind_of(keyword))

    converted = Blocks(directory, (), records, resources, tuple(texts))
    if not blocks.xmp and not moved:
        return converted, lost
    packet = blocks.packet()
    if turn:
        packet.set_upright(transposed=turn >= 5)
    for name, values, kind in moved:
        packet.add(name, values, kind)
    return replace(converted, xmp=(packet.serialise(),)), lost


def _digest(records: bytes) -> bytes:
    """By which Photoshop knows that IPTC and XMP still agree."""
    return hashlib.md5(records, usedforsecurity=False).digest()
