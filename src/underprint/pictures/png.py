"""PNG's chunks, and writing it through ISA-L's deflate, in a third of libpng's time.

Rows are written a band at a time, on several threads, each as its difference from the row above.
"""

import io
import struct
import zlib as plain_zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import chain
from typing import TypeVar

import numpy as np
from isal import isal_zlib as zlib

from underprint.arrays import Pixels
from underprint.pictures.metadata import Blocks, Metadata, appended, credit_blocks, gather, ifd
from underprint.pictures.metadata.blocks import RAW_PROFILE, XMP_TEXT
from underprint.pictures.metadata.exif import PREFIX
from underprint.pictures.metadata.names import decode_text
from underprint.pictures.parts import Part
from underprint.threads import Pool, core_count

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 400_000  # libpng's 8 KB chunks make 262,144 in the largest file that is read

Chunks = list[tuple[bytes, memoryview]]
Result = TypeVar("Result")

_HEADER = struct.Struct(">IIBBBBB")
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by number of channels
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}  # by type
_COLOUR_CHUNKS = {b"cICP": 4, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32, b"mDCV": 24, b"cLLI": 8}
_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
# Those that are read, or say only how the old file was stored.
_ACCOUNTED_FOR = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"iCCP", b"pHYs", b"eXIf", *_TEXTS}
_ACCOUNTED_FOR |= {*_COLOUR_CHUNKS, b"sBIT", b"hIST", b"sPLT", b"iDOT", b"acTL", b"fcTL"}
_EXTRAS = {b"caBX": Part.CREDENTIALS, b"gdAT": Part.GAIN_MAP, b"mkBT": Part.LAYERS}
_MOST_TEXT_BYTES = 64 << 20
_UP = 2
_ZLIB_HEADER = b"\x78\x5e"
_BAND_BYTES = 1 << 19
_MOST_WRITERS = 4
_INCH = 0.0254


def write(samples: np.ndarray, metadata: Metadata, blocks: Blocks | None = None) -> bytes:
    """Encode H×W×C samples of 8 or 16 bits. Without `blocks`, only the credit is written."""
    height, width, channels = samples.shape
    header = _HEADER.pack(width, height, 8 * samples.itemsize, _COLOUR_TYPES[channels], 0, 0, 0)
    file = io.BytesIO()
    file.write(SIGNATURE)
    for kind, body in chain(
        [(b"IHDR", header)],
        _metadata_chunks(metadata, credit_blocks(metadata, "png") if blocks is None else blocks),
        ((b"IDAT", band) for band in _deflate(samples.reshape(height, -1))),
        [(b"IEND", b"")],
    ):
        file.writelines([struct.pack(">I4s", len(body), kind), body, _checksum(kind, body)])
    return file.getvalue()


def describe(data: bytes) -> Metadata:
    chunks = _split(data)
    last, texts, raw = dict(chunks), [], {}
    for keyword, text in _texts(chunks):
        if keyword == XMP_TEXT:
            raw["xmp"] = text.encode()
        elif keyword.startswith(RAW_PROFILE):
            # ImageMagick's way: a name, a length, and then the block in hexadecimal.
            with suppress(ValueError, IndexError):
                raw[keyword.removeprefix(RAW_PROFILE).lower()] = bytes.fromhex(
                    text.split("\n", 3)[3]
                )
        else:
            texts.append((keyword, text))
    exif = bytes(last.get(b"eXIf", b"")) or raw.get("exif") or raw.get("app1", b"")
    iptc = raw.get("iptc", b"")
    is_bare = iptc.startswith(b"\x1c")
    extras = {_EXTRAS.get(kind, Part.OTHER_TAGS) for kind in last.keys() - _ACCOUNTED_FOR}
    end = len(SIGNATURE) + sum(12 + len(body) for _, body in chunks)
    blocks = gather(
        ifd.parse(exif.removeprefix(PREFIX)),
        [raw.get("xmp", b"")],
        records=iptc if is_bare else b"",
        photoshop=raw.get("8bim", b"") + (b"" if is_bare else iptc),
        texts=texts,
        extras=extras | appended(data[end:]),
    )
    colour_chunks = {k: bytes(body) for k, body in chunks if len(body) == _COLOUR_CHUNKS.get(k)}
    depth = _HEADER.unpack(chunks[0][1])[2]
    return Metadata(colour_chunks=colour_chunks, depth=depth, blocks=blocks)


def _split(data: bytes) -> Chunks:
    """The file's chunks, with their checksums verified, which libpng does for only some."""
    view, start = memoryview(data), len(SIGNATURE)
    chunks: Chunks = []
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + 8 + length
        if end + 4 > len(data):
            raise ValueError("the file is cut short")
        body = view[start + 8 : end]
        if view[end : end + 4] != _checksum(kind, body):
            raise ValueError(f"wrong checksum in its {ascii(kind)[1:]} chunk")
        if len(chunks) == MAX_CHUNKS:
            raise ValueError(f"it has over {MAX_CHUNKS:,} chunks")
        chunks.append((kind, body))
        if kind == b"IEND":
            break
        start = end + 4
    kinds = [kind for kind, _ in chunks]
    if b"IDAT" not in kinds:
        raise ValueError("it holds no pixels")
    # Pillow would go by a second header, and this module by the first.
    if kinds[0] != b"IHDR" or kinds.count(b"IHDR") > 1 or len(chunks[0][1]) != _HEADER.size:
        raise ValueError("it does not have one header, at its start")
    depth, colour_type = _HEADER.unpack(chunks[0][1])[2:4]
    if depth not in _DEPTHS.get(colour_type, ()):
        raise ValueError(f"there is no colour type {colour_type} with {depth} bits")
    return chunks


def _texts(chunks: Chunks) -> Iterator[tuple[str, str]]:
    """Each keyword and text, but for the damaged ones."""
    bytes_left = _MOST_TEXT_BYTES
    for kind, body in chunks:
        if kind not in _TEXTS:
            continue
        with suppress(ValueError, IndexError, plain_zlib.error):
            keyword, text = bytes(body).split(b"\0", 1)
            is_deflated = kind == b"zTXt" or (kind == b"iTXt" and text[0])
            if kind == b"iTXt":
                text = text[2:].split(b"\0", 2)[2]  # after the language and a translated keyword
            if is_deflated:
                text = plain_zlib.decompressobj().decompress(
                    text[kind == b"zTXt" :], bytes_left + 1
                )
            bytes_left -= len(text)
            if bytes_left >= 0:
                yield keyword.decode("latin-1"), decode_text(text)
        if bytes_left < 0:
            raise ValueError(f"it has over {_MOST_TEXT_BYTES >> 20} MiB of text")


def _checksum(kind: bytes, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)


def _deflate(rows: np.ndarray) -> Iterator[bytes]:
    """One zlib stream, in pieces that were compressed apart."""
    step = max(1, _BAND_BYTES // rows[0].nbytes)

    def compress(top: int) -> tuple[Pixels, bytes]:
        big_endian = rows.dtype.newbyteorder(">")
        stored = np.ascontiguousarray(rows[max(top - 1, 0) : top + step], big_endian).view(np.uint8)
        band = stored[top > 0 :]
        filtered = np.empty((len(band), 1 + band.shape[1]), np.uint8)
        filtered[:, 0] = _UP
        filtered[0, 1:] = band[0] - stored[0] if top else band[0]
        np.subtract(band[1:], band[:-1], out=filtered[1:, 1:])
        compressor = zlib.compressobj(2, wbits=-zlib.MAX_WBITS)
        ending = zlib.Z_SYNC_FLUSH if top + step < len(rows) else zlib.Z_FINISH
        return filtered, compressor.compress(filtered.data) + compressor.flush(ending)

    adler, tops = zlib.adler32(b""), range(0, len(rows), step)
    with Pool(min(core_count(), _MOST_WRITERS)) as pool:
        jobs = (pool.submit(compress, top) for top in tops)
        for top, (filtered, piece) in zip(tops, _results(jobs, 2 * _MOST_WRITERS), strict=True):
            adler = zlib.adler32(filtered.data, adler)
            opening = _ZLIB_HEADER if top == tops[0] else b""
            yield b"".join([opening, piece, adler.to_bytes(4) if top == tops[-1] else b""])


def _results(jobs: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """In order. Unlike a pool's `map`, this begins only a few jobs before their turn."""
    begun: deque[Future[Result]] = deque()
    for job in jobs:
        begun.append(job)
        if len(begun) > ahead:
            yield begun.popleft().result()
    yield from (job.result() for job in begun)


def _metadata_chunks(metadata: Metadata, blocks: Blocks) -> Iterator[tuple[bytes, bytes]]:
    if metadata.profile:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.profile)
    for kind, body in metadata.colour_chunks.items():
        if not (metadata.profile and kind == b"sRGB"):  # the format forbids the pair
            yield kind, body
    if metadata.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(dpi / _INCH) for dpi in metadata.dpi), 1)
    if blocks.exif:
        yield b"eXIf", ifd.serialise(blocks.exif)
    texts = [*blocks.texts, *((XMP_TEXT, packet.decode()) for packet in blocks.xmp)]
    if resources := blocks.resources():
        digits = resources.hex("\n", -36)
        texts.append((RAW_PROFILE + "iptc", f"\nIPTC profile\n{len(resources):8}\n{digits}\n"))
    for keyword, text in texts:
        name = keyword.encode("latin-1", "replace")
        if text.isascii() and keyword != XMP_TEXT:
            yield b"tEXt", name + b"\0" + text.encode()
        else:
            yield b"iTXt", name + bytes(5) + text.encode()
