"""The application segments of a JPEG file: reading its metadata, and writing that."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from PIL.ExifTags import Base as Tag

from underprint.pictures.decoders import open_header
from underprint.pictures.jpeg import companions, segments
from underprint.pictures.jpeg.companions import ICC, ISO_GAIN_MAP, MPF, XMP
from underprint.pictures.jpeg.segments import APP0, APP1, APP2, APP13, APP14, Segment, bodies
from underprint.pictures.metadata import Blocks, Metadata, Storage, credit_blocks, exif, gather, ifd
from underprint.pictures.metadata.blocks import COMMENT
from underprint.pictures.metadata.names import decode_text
from underprint.pictures.metadata.selection import orientation_blocks
from underprint.pictures.parts import Part

JFIF, ADOBE = b"JFIF\0", b"Adobe"
MOST_EXIF_BYTES = segments.MOST_BYTES - len(exif.PREFIX)

_EXTENSION, _PHOTOSHOP = b"http://ns.adobe.com/xmp/extension/\0", b"Photoshop 3.0\0"
_ACCOUNTED_FOR = (JFIF, ADOBE, exif.PREFIX, XMP, _EXTENSION, ICC, MPF, ISO_GAIN_MAP, _PHOTOSHOP)
_FIELD_BYTES = 7  # of a JFIF or Adobe segment, between its name and any thumbnail
_GUID_BYTES = 32


def describe(data: bytes) -> Metadata:
    parts, end = segments.picture_at(data, 0)
    # Some editors let a long EXIF block run on into further segments.
    block = b"".join(bodies(parts, APP1, exif.PREFIX))
    extensions = defaultdict(list)
    for piece in sorted(bodies(parts, APP1, _EXTENSION)):  # by name, length and offset
        extensions[piece[:_GUID_BYTES]].append(piece[_GUID_BYTES + 8 :])
    blocks = gather(
        ifd.parse(block),
        [*bodies(parts, APP1, XMP), *map(b"".join, extensions.values())],
        photoshop=b"".join(bodies(parts, APP13, _PHOTOSHOP)),
        texts=((COMMENT, decode_text(body)) for body in bodies(parts, segments.COMMENT, b"")),
        extras=[*_extras(parts), *companions.find(data, parts, end)],
    )
    return Metadata(blocks=blocks, storage=Storage(lossy=True))


def labelled(
    parts: list[Segment], metadata: Metadata, blocks: Blocks, source: bytes | None = None
) -> bytes:
    """A file of these segments under new labels, with the gain map of a JPEG `source`."""
    coding = [part for part in parts if not part.is_label]
    gain_map = companions.gain_map(source) if source else None
    if gain_map is None:
        return segments.join([*_labels(parts, metadata, blocks), *coding])
    labels = _labels(parts, metadata, companions.announce(gain_map, blocks))
    return companions.join(labels, coding, gain_map)


def short_list(data: bytes, metadata: Metadata) -> list[Segment]:
    """Labels for a file's own coefficients: its colour model and orientation, and the credit."""
    parts, header = segments.split(data), open_header(data, "JPEG")
    blocks, orientation = orientation_blocks(describe(data).blocks)
    if orientation >= 5 and metadata.dpi:  # it is that of the upright picture
        metadata = replace(metadata, dpi=metadata.dpi[::-1])
    credit = credit_blocks(metadata, "jpeg").exif
    if Tag.Orientation in blocks.exif.entries:
        credit.put(Tag.Orientation, ifd.SHORT, orientation)
    exif.fit_to_jpeg(credit, header.size, metadata.dpi)
    # A loaded picture is RGB and has the profile of that, but CMYK coefficients stay CMYK.
    if header.mode == "CMYK":
        metadata = replace(metadata, profile=header.info.get("icc_profile"))
    return _labels(parts, metadata, replace(blocks, exif=credit))


def bare(data: bytes) -> bytes:
    """A file that decodes to the same upright samples, and holds nothing else."""
    coding = (part for part in segments.split(data) if not part.is_label)
    return segments.join([*short_list(data, Metadata()), *coding])


def _extras(parts: list[Segment]) -> Iterator[Part]:
    for kind, body, _ in parts:
        if kind == segments.APP11 and body.startswith(b"JP"):  # a box, in one or more segments
            if body[4:8] == b"\0\0\0\1":
                yield Part.CREDENTIALS if b"c2pa" in body[:64] else Part.ATTACHMENT
        elif body.startswith((b"JFXX\0", b"FPXR\0")) or (
            body.startswith(JFIF) and any(body[12:14])
        ):
            yield Part.PREVIEW
        elif APP0 <= kind < segments.COMMENT and not body.startswith(_ACCOUNTED_FOR) and any(body):
            yield Part.PREVIEW if exif.holds_jpeg(body) else Part.OTHER_TAGS


def _labels(parts: list[Segment], metadata: Metadata, blocks: Blocks) -> list[Segment]:
    found = []
    # Decoders tell YCbCr from RGB, and YCCK from CMYK, by the JFIF and Adobe segments.
    if fields := next(bodies(parts, APP0, JFIF), b"")[:_FIELD_BYTES]:
        if fields[2:3] != b"\0" and not metadata.dpi:
            fields = fields[:2] + struct.pack(">BHH", 0, 1, 1)
        found.append(Segment(APP0, JFIF + fields + bytes(2)))
    if blocks.exif:
        found.append(Segment(APP1, exif.PREFIX + ifd.serialise(blocks.exif)))
    if blocks.xmp:
        packet, extension, guid = blocks.packet().split(segments.MOST_BYTES - len(XMP))
        found.append(Segment(APP1, XMP + packet))
        head = _EXTENSION + guid + len(extension).to_bytes(4)
        for start, piece in _pieces(extension, len(head) + 4):
            found.append(Segment(APP1, head + start.to_bytes(4) + piece))
    profile = _pieces(metadata.profile or b"", len(ICC) + 2)
    for number, (_, piece) in enumerate(profile, 1):
        found.append(Segment(APP2, ICC + bytes([number, len(profile)]) + piece))
    for _, piece in _pieces(blocks.resources(), len(_PHOTOSHOP)):
        found.append(Segment(APP13, _PHOTOSHOP + piece))
    if fields := next(bodies(parts, APP14, ADOBE), b"")[:_FIELD_BYTES]:
        found.append(Segment(APP14, ADOBE + fields))
    for _, text in blocks.texts:
        found += (Segment(segments.COMMENT, piece) for _, piece in _pieces(text.encode(), 0))
    return found


def _pieces(block: bytes, header_bytes: int) -> list[tuple[int, bytes]]:
    """Each with its offset, and short enough for a segment."""
    size = segments.MOST_BYTES - header_bytes
    return [(start, block[start : start + size]) for start in range(0, len(block), size)]
