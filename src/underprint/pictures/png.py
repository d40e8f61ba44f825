"""PNG at the speed of ISA-L's deflate, where libpng and Pillow would take most of a job's time.

Every row is written as its difference from the row above (the Up filter), which NumPy applies and
undoes a row at a time. Files that were written any other way are left to Pillow.
"""

import struct
from collections.abc import Iterator

import numpy as np
from isal import isal_zlib as zlib

from underprint.arrays import Pixels
from underprint.pictures.metadata import Metadata, build_exif

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM")

Chunks = list[tuple[bytes, memoryview]]

_HEADER = struct.Struct(">IIBBBBB")
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by number of channels
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}  # by type
_UP = 2
_BAND_BYTES = 1 << 20
_INCH = 0.0254


def write(samples: Pixels, metadata: Metadata) -> bytes:
    """Encode H×W×C samples."""
    height, width, channels = samples.shape
    chunks = [
        (b"IHDR", _HEADER.pack(width, height, 8, _COLOUR_TYPES[channels], 0, 0, 0)),
        *_metadata_chunks(metadata),
        *((b"IDAT", band) for band in _deflate(samples.reshape(height, -1)) if band),
        (b"IEND", b""),
    ]
    parts = [SIGNATURE]
    for kind, body in chunks:
        parts += [struct.pack(">I4s", len(body), kind), body, _checksum(kind, body)]
    return b"".join(parts)


def split(data: bytes) -> Chunks:
    """The file's chunks, with their checksums verified: Pillow skips those of the pixels."""
    view, chunks, start = memoryview(data), [], len(SIGNATURE)
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + 8 + length
        if end + 4 > len(data):
            raise ValueError("the file is cut short")
        body = view[start + 8 : end]
        if view[end : end + 4] != _checksum(kind, body):
            raise ValueError(f"wrong checksum in its {ascii(kind)[1:]} chunk")
        chunks.append((kind, body))
        if kind == b"IEND":
            break
        start = end + 4
    if not any(kind == b"IDAT" for kind, _ in chunks):
        raise ValueError("it holds no pixels")
    if chunks[0][0] != b"IHDR" or len(chunks[0][1]) != _HEADER.size:
        raise ValueError("it has no header")
    depth, colour_type = _HEADER.unpack(chunks[0][1])[2:4]
    if depth not in _DEPTHS.get(colour_type, ()):
        raise ValueError(f"there is no colour type {colour_type} with {depth} bits")
    return chunks


def bit_depth(chunks: Chunks) -> int:
    return _HEADER.unpack(chunks[0][1])[2]


def read_up_filtered(chunks: Chunks) -> Pixels | None:
    """H×W×C samples if the file is laid out as `write` does it, else None."""
    width, height, depth, colour_type, *other_methods = _HEADER.unpack(chunks[0][1])
    channels = next((n for n, code in _COLOUR_TYPES.items() if code == colour_type), None)
    kinds = [kind for kind, _ in chunks]
    late_metadata = set(kinds[kinds.index(b"IDAT") :]) - {b"IDAT", b"IEND"}
    if depth != 8 or channels is None or any(other_methods) or b"tRNS" in kinds or late_metadata:
        return None

    rows = np.empty((height, width * channels), np.uint8)
    above, done = np.zeros(width * channels, np.uint8), 0
    for band in _inflate(chunks, 1 + width * channels):
        if done + len(band) > height or (band[:, 0] != _UP).any():
            return None
        for difference in band[:, 1:]:
            above = np.add(above, difference, out=rows[done])
            done += 1
    return rows.reshape(height, width, channels) if done == height else None


def _checksum(kind: bytes, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)


def _deflate(rows: Pixels) -> Iterator[bytes]:
    compressor = zlib.compressobj(2)
    step = max(1, _BAND_BYTES // rows.shape[1])
    filtered = np.full((min(step, len(rows)), 1 + rows.shape[1]), _UP, np.uint8)
    for top in range(0, len(rows), step):
        band = rows[top : top + step]
        filtered[0, 1:] = band[0] - rows[top - 1] if top else band[0]
        np.subtract(band[1:], band[:-1], out=filtered[1 : len(band), 1:])
        yield compressor.compress(filtered[: len(band)].data)
    yield compressor.flush()


def _inflate(chunks: Chunks, row_bytes: int) -> Iterator[Pixels]:
    """Bands of whole filtered rows. A band at a time, so that no stream can fill the memory."""
    decompressor, pending = zlib.decompressobj(), b""
    limit = max(row_bytes, _BAND_BYTES)
    for kind, body in chunks:
        compressed: bytes | memoryview = body
        while kind == b"IDAT" and not decompressor.eof:
            inflated = decompressor.decompress(compressed, limit)
            compressed = decompressor.unconsumed_tail
            if not inflated and not compressed:
                break
            pending += inflated
            whole = len(pending) - len(pending) % row_bytes
            yield np.frombuffer(pending, np.uint8, whole).reshape(-1, row_bytes)
            pending = pending[whole:]


def _metadata_chunks(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    if metadata.profile:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.profile)
    for kind, body in metadata.colour_chunks.items():
        if not (metadata.profile and kind == b"sRGB"):  # the format forbids the pair
            yield kind, body
    if metadata.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(dpi / _INCH) for dpi in metadata.dpi), 1)
    for keyword, text in ((b"Author", metadata.author), (b"Copyright", metadata.copyright)):
        if text:
            yield b"iTXt", keyword + b"\0\0\0\0\0" + text.encode()
    if metadata.author or metadata.copyright:
        # Photo managers look for the credit in EXIF, and PNG tools in the text.
        yield b"eXIf", build_exif(metadata).tobytes().removeprefix(b"Exif\0\0")
