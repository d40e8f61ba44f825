"""What a WebP file says about its picture, and writing one."""

import io
import struct

from underprint.arrays import Pixels
from underprint.pictures.metadata import Blocks, Metadata, Storage, appended, gather, ifd
from underprint.pictures.metadata.exif import PREFIX
from underprint.pictures.parts import Part
from underprint.pictures.picture import Picture

_ACCOUNTED_FOR = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF", b"XMP ", b"ANIM", b"ANMF"}
_EXTRAS = {b"C2PA": Part.CREDENTIALS}
_MOST_CHUNKS = 1000


def describe(data: bytes) -> Metadata:
    chunks: dict[bytes, memoryview] = {}
    at, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    for _ in range(_MOST_CHUNKS):
        if at + 8 > end:
            break
        kind, size = struct.unpack_from("<4sI", data, at)
        chunks.setdefault(kind, memoryview(data)[at + 8 : at + 8 + size])
        at += 8 + size + size % 2
    extras = {_EXTRAS.get(kind, Part.OTHER_TAGS) for kind in chunks.keys() - _ACCOUNTED_FOR}
    blocks = gather(
        ifd.parse(bytes(chunks.get(b"EXIF", b"")).removeprefix(PREFIX)),
        [bytes(chunks.get(b"XMP ", b""))],
        extras=extras | appended(data[end:]),
    )
    storage = Storage(lossy=True, subsampling="4:2:0") if b"VP8 " in chunks else Storage()
    return Metadata(blocks=blocks, storage=storage)


def write(samples: Pixels, metadata: Metadata, blocks: Blocks, quality: int) -> bytes:
    """Quality 100 is lossless."""
    # For a lossless file, quality is effort. `exact` keeps the colour under transparent pixels.
    coding = (
        {"lossless": True, "method": 1, "quality": 0} if quality == 100 else {"quality": quality}
    )
    file = io.BytesIO()
    Picture(samples).to_pil().save(
        file,
        "WebP",
        exact=True,
        icc_profile=metadata.profile,
        exif=ifd.serialise(blocks.exif) if blocks.exif else b"",
        xmp=b"".join(blocks.xmp),
        **coding,
    )
    return file.getvalue()
