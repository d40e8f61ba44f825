"""What some bytes are: a known type of file, text, or as good as random."""

import binascii
import bz2
import lzma
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from underprint.pictures.jpeg import segments

_MOST_INFLATED = 64 << 20
_SHORTEST_RANDOM, _SHORTEST_ENCODED_RANDOM = 24, 200  # hashes and signatures are often encoded
_TEXT = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]*")
_ENCODINGS: dict[bytes, Callable[[bytes], bytes]] = {
    rb"[0-9a-fA-F]{16,}": binascii.a2b_hex,
    rb"[A-Za-z0-9+/]{16,}={0,2}": binascii.a2b_base64,
}


class Content(NamedTuple):
    noun: str
    """With its article, as in "a ZIP archive"."""
    suffix: str
    data: bytes
    is_file: bool = False
    """Whether it is of a known type, which cannot be chance."""

    def __str__(self) -> str:
        return f"{self.noun} of {len(self.data):,} byte{'s' * (len(self.data) != 1)}"


def _through(ending: bytes, extra: int = 0) -> Callable[[bytes], int]:
    return lambda data: data.rindex(ending) + len(ending) + extra


def _zip_length(data: bytes) -> int:
    end = _through(b"PK\5\6", 18)(data)
    return end + int.from_bytes(data[end - 2 : end], "little")


def _stream_length(start: Callable[[], Any]) -> Callable[[bytes], int]:
    def length(data: bytes) -> int:
        (stream := start()).decompress(data, _MOST_INFLATED)
        return len(data) - len(stream.unused_data)

    return length


def _7z_length(data: bytes) -> int:
    return 32 + sum(int.from_bytes(data[at : at + 8], "little") for at in (12, 20))


def _riff_length(data: bytes) -> int:
    return 8 + int.from_bytes(data[4:8], "little")


# Each signature fixes at least 36 bits, since megabytes are searched for it.
_FILES: tuple[tuple[bytes, str, str, Callable[[bytes], int]], ...] = (
    (rb"PK\x03\x04[\x00-\x3f][\x00\x03]", "a ZIP archive", "zip", _zip_length),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", "7z", _7z_length),
    (rb"Rar!\x1a\x07", "a RAR archive", "rar", len),
    (
        rb"\x1f\x8b\x08[\x00\x08]....[\x00\x02\x04][\x00\x03\x0a\x0b\x13\xff]",
        "a gzip file",
        "gz",
        _stream_length(lambda: zlib.decompressobj(31)),
    ),
    (rb"BZh[1-9]1AY&SY", "a bzip2 file", "bz2", _stream_length(bz2.BZ2Decompressor)),
    (rb"\xfd7zXZ\x00", "an xz file", "xz", _stream_length(lzma.LZMADecompressor)),
    (rb"%PDF-[12]\.", "a PDF", "pdf", _through(b"%%EOF", 1)),
    (rb"\x89PNG\r\n\x1a\n", "a PNG picture", "png", _through(b"IEND", 4)),
    (
        rb"\xff\xd8\xff(?:[\xe0-\xee]..(?:JFIF|Exif|Adob|http|ICC_)|\xdb\x00[\x43\x84])",
        "a JPEG picture",
        "jpg",
        lambda data: segments.picture_at(data, 0)[1],
    ),
    (rb"GIF8[79]a", "a GIF picture", "gif", _through(b"\0;")),
    (rb"RIFF....WEBP", "a WebP picture", "webp", _riff_length),
    (rb"RIFF....WAVE", "a WAV recording", "wav", _riff_length),
    (rb"ID3[\x02-\x04]\x00\x00", "an MP3 recording", "mp3", len),
    (rb"OggS\x00\x02", "an Ogg recording", "ogg", len),
    (rb"\x00\x00\x00.ftyp", "an MP4 file", "mp4", len),
    (rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Office document", "doc", len),
    (rb"SQLite format 3\x00", "an SQLite database", "sqlite", len),
    (rb"\x7fELF[\x01\x02][\x01\x02]\x01", "a Linux program", "bin", len),
    (rb"MZ[\x90Px]\x00[\x01-\x03]\x00\x00\x00", "a Windows program", "bin", len),
    (rb"Salted__", "a file encrypted by OpenSSL", "bin", len),
)
_SIGNATURES = [re.compile(signature, re.DOTALL) for signature, *_ in _FILES]
_ANY_SIGNATURE = re.compile(b"|".join(signature for signature, *_ in _FILES), re.DOTALL)


def file_start(data: bytes) -> int | None:
    """Where the first file of a known type starts."""
    found = _ANY_SIGNATURE.search(data)
    return found and found.start()


def file_in(data: bytes) -> Content | None:
    """The first file of a known type, as far as its own end if that can be told."""
    if (start := file_start(data)) is None:
        return None
    data = data[start:]
    _, noun, suffix, length = next(
        kind for kind, signature in zip(_FILES, _SIGNATURES, strict=True) if signature.match(data)
    )
    with suppress(ValueError, OSError, zlib.error, lzma.LZMAError):
        data = data[: length(data)]
    return Content(noun, suffix, data, is_file=True)


def leading_text(data: bytes) -> str:
    """As much of the start as is UTF-8 without control codes."""
    found = _TEXT.match(data.decode(errors="surrogateescape"))
    return found[0] if found else ""


def is_text(data: bytes) -> bool:
    data = data.strip(b"\0")
    return bool(data) and leading_text(data).encode() == data


def is_random(data: bytes) -> bool:
    """As encrypted or compressed bytes are, and fields, tables and padding are not."""
    if len(data) < _SHORTEST_RANDOM or is_text(data):
        return False
    values = np.frombuffer(data[: 1 << 16], np.uint8)
    counts = np.bincount(values).astype(float)
    # The chance that two of them are equal is 1/256, give or take what a short sample allows.
    is_even = counts @ (counts - 1) / (len(values) * (len(values) - 1)) < 0.006 + 0.3 / len(values)
    return bool(is_even and len(zlib.compress(values.tobytes(), 1)) > 0.9 * len(values))


def recognised(data: bytes) -> Content | None:
    """All of these bytes, if they are a file, text or random."""
    if file := file_in(data):
        is_alone = data.strip(b"\0\r\n") == file.data.strip(b"\0\r\n")
        return file if is_alone else Content(f"data with {file.noun} in it,", "bin", data, True)
    if is_text(data):
        return Content("a text", "txt", data.strip(b"\0"))
    return Content("random-looking data", "bin", data) if is_random(data) else None


def disguised(comment: bytes) -> Content | None:
    """What a comment holds if it is not meant to be read: binary data, base64 or hexadecimal."""
    if not is_text(comment):
        return recognised(comment)
    packed = re.sub(rb"^data:[\w/.+-]*;base64,|[\r\n\0]", b"", comment)
    for pattern, decode in _ENCODINGS.items():
        with suppress(binascii.Error):
            if re.fullmatch(pattern, packed) and (found := recognised(decode(packed))):
                is_words = found.suffix == "txt" and len(set(found.data)) >= 8
                if found.is_file or is_words or len(found.data) >= _SHORTEST_ENCODED_RANDOM:
                    return found._replace(noun=f"{found.noun}, encoded as letters and digits,")
    return None
