"""The chunks of a PNG file, as a suspect has them: unknown, overlong or with a wrong checksum."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

from isal import isal_zlib

from underprint.detection.structure.stretch import Role, Stretch, spelled
from underprint.pictures.metadata.blocks import RAW_PROFILE
from underprint.pictures.png import MAX_CHUNKS, SIGNATURE

# The standard's and its registered extensions; then those of Apple, Android, ImageMagick,
# Fireworks, Office, Skitch, Content Credentials and gain maps.
_KNOWN = b"""IHDR PLTE IDAT tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV mDCv cLLI cLLi bKGD hIST pHYs
    sPLT eXIf exIf zxIf tIME acTL fcTL fdAT oFFs pCAL sCAL gIFg gIFt gIFx sTER dSIG fRAc
    iDOT CgBI npTc npLb npOl vpAg caNv orNT mkBF mkBS mkBT mkTS prVW msOG cmOD cpIp meTa
    skMf skRf caBX seAl gmAP gdAT""".split()
_TEXTS = b"tEXt", b"zTXt", b"iTXt"
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
# Adam7: each pass's left, top, and steps across and down.
_PASSES = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
_PASSES += [(0, 1, 1, 2)]
_MOST_INFLATED = 64 << 20
_PIECE = 1 << 16


def stretches(data: bytes) -> Iterator[Stretch]:
    end, pixels, bytes_left = len(SIGNATURE), [], _MOST_INFLATED
    for start, kind, body in _chunks(data):
        end, name = start + 12 + len(body), f"the chunk {spelled(kind)}"
        if data[end - 4 : end] != _checksum(kind, body):
            yield Stretch(Role.DAMAGED, name, start, b"")
        if kind == b"IDAT":
            pixels.append(body)
        elif kind in _TEXTS:
            keyword, text = _text(kind, bytes(body), bytes_left)
            bytes_left = max(1, bytes_left - len(text))
            if not keyword.startswith(RAW_PROFILE.encode()):
                yield Stretch(Role.COMMENT, f"the comment {spelled(keyword)}", start, text)
        else:
            yield Stretch(
                Role.METADATA if kind in _KNOWN else Role.UNKNOWN, name, start, bytes(body)
            )
    yield from _surplus(pixels, _stated_bytes(data))
    yield Stretch(Role.TRAILER, "", end, data[end:])


def mended(data: bytes) -> bytes:
    """With every checksum right."""
    copy = bytearray(data)
    for start, kind, body in _chunks(data):
        copy[start + 8 + len(body) : start + 12 + len(body)] = _checksum(kind, body)
    return bytes(copy)


def _chunks(data: bytes) -> Iterator[tuple[int, bytes, memoryview]]:
    start = len(SIGNATURE)
    for _ in range(MAX_CHUNKS):
        length, kind = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        if start + 12 + length > len(data):
            return
        yield start, kind, memoryview(data)[start + 8 : start + 8 + length]
        if kind == b"IEND":
            return
        start += 12 + length


def _checksum(kind: bytes, body: memoryview) -> bytes:
    return isal_zlib.crc32(body, isal_zlib.crc32(kind)).to_bytes(4)


def _text(kind: bytes, body: bytes, most: int) -> tuple[bytes, bytes]:
    keyword, _, text = body.partition(b"\0")
    is_deflated = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    text = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[kind == b"zTXt" :]
    with suppress(zlib.error):
        text = zlib.decompressobj().decompress(text, most) if is_deflated else text
    return keyword, text


def _stated_bytes(data: bytes) -> int:
    """Of the filtered rows that the header calls for."""
    width, height, depth, colour_type, is_interlaced = struct.unpack_from(">IIBBxxB", data, 16)
    total = 0
    for left, top, across, down in _PASSES if is_interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(left, width, across)):
            row = 1 + (columns * depth * _CHANNELS[colour_type] + 7) // 8
            total += row * len(range(top, height, down))
    return total


def _surplus(pixels: list[memoryview], stated: int) -> Iterator[Stretch]:
    """Rows below the stated height, and bytes after the compressed stream."""
    stream, inflater, rows = memoryview(b"".join(pixels)), isal_zlib.decompressobj(), bytearray()
    with suppress(isal_zlib.error):  # type: ignore[arg-type]
        for start in range(0, len(stream), _PIECE):
            piece = inflater.decompress(stream[start : start + _PIECE])
            rows += piece[max(0, stated) :]
            stated -= len(piece)
            if inflater.eof or len(rows) > _MOST_INFLATED:
                rest = inflater.unused_data + stream[start + _PIECE :] if inflater.eof else b""
                yield Stretch(Role.UNKNOWN, "the pixels' chunks, after their end", None, rest)
                break
    yield Stretch(Role.UNKNOWN, "rows below the picture's stated height", None, bytes(rows))
