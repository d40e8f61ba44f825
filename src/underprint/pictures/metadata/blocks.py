"""A file's metadata in the blocks that it came in, whichever format held them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PIL import Image
from PIL.ExifTags import Base as Tag

from underprint.pictures.metadata import ifd
from underprint.pictures.metadata import iptc as iim
from underprint.pictures.metadata.exif import PREFIX
from underprint.pictures.metadata.ifd import Directory
from underprint.pictures.metadata.names import decode_text
from underprint.pictures.parts import Part

if TYPE_CHECKING:
    from underprint.pictures.metadata.xmp import Packet

COMMENT = "Comment"
RAW_PROFILE, XMP_TEXT = "Raw profile type ", "XML:com.adobe.xmp"
"""Keywords of the PNG texts that hold other blocks."""

_EDITABLE = {Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit}
_EDITABLE |= {Tag.Artist, Tag.Copyright, Tag.ImageDescription}


@dataclass(frozen=True)
class Blocks:
    exif: Directory = field(default_factory=Directory)
    xmp: tuple[bytes, ...] = ()
    """The packet, and any extensions of it."""
    iptc: bytes = b""
    photoshop: tuple[iim.Resource, ...] = ()
    """Its resources other than IPTC."""
    texts: tuple[tuple[str, str], ...] = ()
    """A PNG's keywords and texts. A JPEG's or GIF's comment has the keyword COMMENT."""
    extras: frozenset[Part] = frozenset()
    """What else the file holds."""

    def packet(self) -> Packet:
        """The XMP, parsed afresh."""
        from underprint.pictures.metadata.xmp import Packet  # lxml is slow to import

        return Packet(self.xmp)

    def xmp_values(self, name: str) -> list[str]:
        is_there = any(name.partition(":")[2].encode() in packet for packet in self.xmp)
        return self.packet().values(name) if is_there else []

    def resources(self) -> bytes:
        """Photoshop's block, with IPTC in it."""
        own = [iim.Resource(iim.RESOURCE, b"", self.iptc)] if self.iptc else []
        return iim.join_resources([*own, *self.photoshop])


def gather(
    exif: Directory | None = None,
    xmp: Iterable[bytes] = (),
    *,
    records: bytes = b"",
    photoshop: bytes = b"",
    texts: Iterable[tuple[str, str]] = (),
    extras: Iterable[Part] = (),
) -> Blocks:
    """Blocks from what a container holds, where each may also lie inside another."""
    exif = Directory() if exif is None else exif
    inner = {tag: exif.raw(tag) for tag in (Tag.XMLPacket, Tag.IPTCNAA, Tag.ImageResources)}
    for tag in (*inner, Tag.InterColorProfile):
        exif.entries.pop(tag, None)
    resources = list(iim.resources(photoshop or inner[Tag.ImageResources]))
    inside = b"".join(item.value for item in resources if item.number == iim.RESOURCE)
    return Blocks(
        exif,
        tuple(filter(None, xmp)) or tuple(filter(None, [inner[Tag.XMLPacket]])),
        records or inside or inner[Tag.IPTCNAA],
        tuple(item for item in resources if item.number != iim.RESOURCE),
        tuple(texts),
        frozenset(extras),
    )


def gather_from(image: Image.Image) -> Blocks:
    """Blocks from a loaded image, which its owner may have edited."""
    info = image.info
    block = info.get("exif")
    exif = ifd.parse(block.removeprefix(PREFIX) if isinstance(block, bytes) else b"")
    with suppress(Exception):  # viewers ignore a damaged block, and so does this
        edits = Image.Exif()
        edits.endian = exif.order
        for tag, value in image.getexif().items():
            if tag in _EDITABLE:
                # Pillow reads every text as Latin-1, and would write it as ASCII.
                is_raw = isinstance(value, str) and max(value, default="") <= "\xff"
                is_text = isinstance(value, str)
                edits[tag] = value.encode("latin-1" if is_raw else "utf-8") if is_text else value
        exif.entries |= ifd.parse(edits.tobytes().removeprefix(PREFIX)).entries
    texts = dict(getattr(image, "text", {}))
    texts |= {key: info[key] for key in ("Author", "Copyright") if isinstance(info.get(key), str)}
    if isinstance(comment := info.get("comment"), bytes):
        texts[COMMENT] = decode_text(comment)
    resources = info.get("photoshop") or {}
    return gather(
        exif,
        [packet] if isinstance(packet := info.get("xmp"), bytes) else [],
        records=resources.get(iim.RESOURCE, b""),
        texts=(text for text in texts.items() if not text[0].startswith((RAW_PROFILE, XMP_TEXT))),
        extras=[Part.SECOND_VIEW] if image.format == "MPO" else [],
    )


def appended(data: bytes) -> set[Part]:
    """What the bytes after the end of a picture are."""
    if not data.strip(b"\0\xff\r\n "):
        return set()
    if b"ftyp" in data and b"moov" in data:
        return {Part.VIDEO}
    # Samsung ends every photo with a few tags of its own.
    return {Part.MAKER_NOTES if data.endswith(b"SEFT") and len(data) < 4096 else Part.ATTACHMENT}
