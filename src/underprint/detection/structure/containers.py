"""Where GIF, WebP, BMP, TIFF, HEIC and AVIF files end, and what else they hold."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import islice

from underprint.detection.structure.stretch import Role, Stretch, spelled
from underprint.pictures.metadata import ifd

_MOST_PARTS = 100_000
_GIF_APPLICATIONS = b"NETSCAPE", b"ANIMEXTS", b"XMP Data", b"ICCRGBG1", b"ImageMag", b"MGK", b"C2PA"
_WEBP_PICTURE = b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"C2PA"
_WEBP_METADATA = b"ICCP", b"EXIF", b"XMP ", b"PSAI"
# With the film of a motion photo, Samsung's tags, and Content Credentials.
_BOXES = b"ftyp", b"meta", b"mdat", b"moov", b"moof", b"mfra", b"wide", b"mpvd", b"sefd", b"uuid"
_BMP_PROFILE, _BMP_V5 = 126, 124


def gif(data: bytes) -> Iterator[Stretch]:
    def palette(flags: bytes) -> int:
        return 6 << (flags[0] & 7) if flags and flags[0] & 128 else 0

    at = 13 + palette(data[10:11])
    for _ in range(_MOST_PARTS):
        start, label = at, data[at : at + 2]
        if not label.startswith((b"!", b",")):
            break
        at += 2 if label.startswith(b"!") else 11 + palette(data[at + 9 : at + 10])
        pieces = []
        while at < len(data) and data[at]:
            pieces.append(data[at + 1 : at + 1 + data[at]])
            at += 1 + data[at]
        at, body = at + 1, b"".join(pieces)
        if label == b"!\xfe":
            yield Stretch(Role.COMMENT, "a comment", start, body)
        elif label == b"!\xff" and not body.startswith(_GIF_APPLICATIONS):
            yield Stretch(Role.SPARE, f"the extension {spelled(body[:8])}", start, body[11:])
    at += data.startswith(b";", at)
    yield Stretch(Role.TRAILER, "", at, data[at:])


def webp(data: bytes) -> Iterator[Stretch]:
    at, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    for _ in range(_MOST_PARTS):
        if at + 8 > end:
            break
        kind, size = struct.unpack_from("<4sI", data, at)
        if kind not in _WEBP_PICTURE:
            role = Role.METADATA if kind in _WEBP_METADATA else Role.UNKNOWN
            yield Stretch(role, f"the chunk {spelled(kind)}", at, data[at + 8 : at + 8 + size])
        at += 8 + size + size % 2
    yield Stretch(Role.TRAILER, "", end, data[end:])


def bmp(data: bytes) -> Iterator[Stretch]:
    start, header = struct.unpack_from("<II", data, 10)
    fields = struct.unpack_from("<HH2xH" if header == 12 else "<ii2xHII", data, 18)
    width, height, bits, compression, size = (*fields, 0, 0)[:5]
    is_run_coded = compression in (1, 2)
    end = start + (size if is_run_coded else (width * bits + 31) // 32 * 4 * abs(height))
    if header >= _BMP_V5:
        offset, length = struct.unpack_from("<II", data, _BMP_PROFILE)
        end = max(end, 14 + offset + length)
    tables = 14 + header + (4 << bits if bits <= 8 else 16 * (compression > 2))
    yield Stretch(Role.SPARE, "a gap before the pixels", tables, data[tables:start])
    if size or not is_run_coded:
        yield Stretch(Role.TRAILER, "", end, data[end:])


def tiff(data: bytes) -> Iterator[Stretch]:
    """Editors leave old directories behind them, so only what follows the last value counts."""
    import tifffile

    ends = [0]
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        pages = [page.aspage() for page in islice(file.pages, _MOST_PARTS)]
        pages += [child.aspage() for parent in pages for child in parent.pages or ()]
        for page in pages:
            ends += map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
            for tag in page.tags:
                ends.append(tag.valueoffset + tag.valuebytecount)
                ends.append(tag.offset + file.tiff.tagsize + file.tiff.offsetsize)
    for directory in ifd.parse(data).walk():
        ends += (entry.offset + max(8, len(entry.value)) for entry in directory.entries.values())
    yield Stretch(Role.SPARE, "", max(ends), data[max(ends) :])


def heif(data: bytes) -> Iterator[Stretch]:
    end = 0
    for start, kind, end in boxes(data, 0):
        if kind not in _BOXES:
            yield Stretch(Role.SPARE, f"the part {spelled(kind)}", start, data[start + 8 : end])
    yield Stretch(Role.TRAILER, "", end, data[end:])


def boxes(data: bytes, at: int) -> Iterator[tuple[int, bytes, int]]:
    """The start, type and end of each box of an MP4 or HEIF file, for as long as they are whole."""
    for _ in range(_MOST_PARTS):
        size, kind = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        size = {0: len(data) - at, 1: int.from_bytes(data[at + 8 : at + 16])}.get(size, size)
        if not (8 <= size <= len(data) - at and re.fullmatch(rb"[a-zA-Z0-9 ]{4}", kind)):
            return
        yield at, kind, at + size
        at += size
