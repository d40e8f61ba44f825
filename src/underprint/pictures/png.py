"""PNG at the speed of ISA-L's deflate, where libpng and Pillow would take most of a job's time.

Both ways go a band of rows at a time, on two or more threads, with no second copy of the picture.
Every row is written as its difference from the row above (the Up filter), which NumPy undoes.
"""

import io
import struct
import zlib as plain_zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import chain
from typing import TypeVar

import numpy as np
from isal import isal_zlib as zlib
from PIL import Image

from underprint.arrays import Pixels
from underprint.pictures.metadata import Metadata, build_exif
from underprint.threads import Pool, core_count

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM")
MAX_CHUNKS = 400_000  # libpng's 8 KB chunks make 262,144 in the largest file that is read

Chunks = list[tuple[bytes, memoryview]]
Result = TypeVar("Result")

_HEADER = struct.Struct(">IIBBBBB")
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by number of channels
_CHANNELS = {code: channels for channels, code in _COLOUR_TYPES.items()}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}  # by type
_UP = 2
_ZLIB_HEADER = b"\x78\x5e"
_BAND_BYTES = 1 << 19
_MOST_WRITERS = 4
_INCH = 0.0254


def write(samples: Pixels, metadata: Metadata) -> bytes:
    """Encode H×W×C samples."""
    height, width, channels = samples.shape
    file = io.BytesIO()
    file.write(SIGNATURE)
    for kind, body in chain(
        [(b"IHDR", _HEADER.pack(width, height, 8, _COLOUR_TYPES[channels], 0, 0, 0))],
        _metadata_chunks(metadata),
        ((b"IDAT", band) for band in _deflate(samples.reshape(height, -1))),
        [(b"IEND", b"")],
    ):
        file.writelines([struct.pack(">I4s", len(body), kind), body, _checksum(kind, body)])
    return file.getvalue()


def split(data: bytes) -> Chunks:
    """The file's chunks, with their checksums verified: Pillow skips those of the pixels."""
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


def bit_depth(chunks: Chunks) -> int:
    return _HEADER.unpack(chunks[0][1])[2]


def read_plain(chunks: Chunks) -> Pixels | None:
    """H×W×C samples. None for what is left to Pillow: another depth, a palette, interlacing,
    a colour key, or metadata after the pixels."""
    width, height, depth, colour_type, *other_methods = _HEADER.unpack(chunks[0][1])
    kinds = [kind for kind, _ in chunks]
    late_metadata = set(kinds[kinds.index(b"IDAT") :]) - {b"IDAT", b"IEND"}
    if depth != 8 or colour_type not in _CHANNELS or any(other_methods):
        return None
    if b"tRNS" in kinds or late_metadata:
        return None
    samples = np.empty((height, width, _CHANNELS[colour_type]), np.uint8)
    for top, band in _bands(chunks):
        samples[top : top + len(band)] = band
    return samples


def holds(data: bytes, samples: Pixels) -> bool:
    """Whether a file from `write` decodes to exactly these samples."""
    chunks = split(data)
    return _HEADER.unpack(chunks[0][1])[:2] == samples.shape[1::-1] and all(
        np.array_equal(band, samples[top : top + len(band)]) for top, band in _bands(chunks)
    )


def _checksum(kind: bytes, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)


def _deflate(rows: Pixels) -> Iterator[bytes]:
    """One zlib stream, in pieces that were compressed apart."""
    step = max(1, _BAND_BYTES // rows.shape[1])

    def compress(top: int) -> tuple[Pixels, bytes]:
        band = rows[top : top + step]
        filtered = np.empty((len(band), 1 + rows.shape[1]), np.uint8)
        filtered[:, 0] = _UP
        filtered[0, 1:] = band[0] - rows[top - 1] if top else band[0]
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


def _bands(chunks: Chunks) -> Iterator[tuple[int, Pixels]]:
    """Each band's first row and its h×W×C samples, while the next band is being inflated."""
    width, height, _, colour_type, *_ = _HEADER.unpack(chunks[0][1])
    above = np.zeros((width, _CHANNELS[colour_type]), np.uint8)
    step, stream = max(1, _BAND_BYTES // above.size), _Inflater(chunks)
    tops = range(0, height, step)
    with Pool(1) as pool:
        sizes = (min(step, height - top) * (1 + above.size) for top in tops)
        jobs = (pool.submit(stream.read, size) for size in sizes)
        for top, filtered in zip(tops, _results(jobs, 2), strict=True):
            band = _unfilter(filtered, above)
            above = band[-1]
            yield top, band


def _results(jobs: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """In order. Unlike a pool's `map`, this begins only a few jobs before their turn."""
    begun: deque[Future[Result]] = deque()
    for job in jobs:
        begun.append(job)
        if len(begun) > ahead:
            yield begun.popleft().result()
    yield from (job.result() for job in begun)


class _Inflater:
    """Gives only as much as is asked for, so that no stream can fill the memory."""

    def __init__(self, chunks: Chunks) -> None:
        self._decompressor = zlib.decompressobj()
        # In short pieces, since whatever one call leaves unused is copied.
        self._pieces = (
            body[start : start + _BAND_BYTES]
            for kind, body in chunks
            if kind == b"IDAT"
            for start in range(0, len(body), _BAND_BYTES)
        )

    def read(self, size: int) -> bytes:
        parts = []
        while size:
            part = self._decompressor.decompress(self._decompressor.unconsumed_tail, size)
            if not part:
                if self._decompressor.eof or (piece := next(self._pieces, None)) is None:
                    raise ValueError("its pixels are cut short")
                part = self._decompressor.decompress(piece, size)
            parts.append(part)
            size -= len(part)
        return b"".join(parts)


def _unfilter(filtered: bytes, above: Pixels) -> Pixels:
    """h×W×C samples from whole filtered rows, and the W×C samples of the row before them."""
    rows = np.frombuffer(filtered, np.uint8).reshape(-1, 1 + above.size)
    if (rows[:, 0] == _UP).all():
        band = np.empty((len(rows), *above.shape), np.uint8)
        for difference, row in zip(rows[:, 1:].reshape(band.shape), band, strict=True):
            above = np.add(above, difference, out=row)
        return band
    # Pillow undoes the other filters only on a zlib stream; level 0 wraps the rows as they are.
    stream = plain_zlib.compress(b"\0" + above.tobytes() + filtered, 0)
    mode = _MODES[above.shape[1]]
    image = Image.frombytes(mode, (len(above), 1 + len(rows)), stream, "zip", mode)
    return np.frombuffer(image.tobytes(), np.uint8).reshape(-1, *above.shape)[1:]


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
