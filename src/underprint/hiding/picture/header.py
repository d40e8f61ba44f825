"""What a picture method's carrier says about its secret."""

import hashlib
import struct
import zlib
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underprint.arrays import Indices, Pixels

READER_BYTES = 3
_BODY = struct.Struct(f">{READER_BYTES}sHH?8s2s")
_CHECK_BYTES = 4
BITS = 8 * (_BODY.size + _CHECK_BYTES)


@dataclass(frozen=True)
class Header:
    reader: bytes
    """Names the weights that can reveal the secret."""
    height: int
    width: int
    grey: bool
    sketch: bytes
    """What `sketch` gives for the secret, to tell later whether it has survived."""

    def pack(self, seal: bytes) -> bytes:
        """Its `BITS`, among them the carrier's `seal`."""
        body = _BODY.pack(self.reader, self.height, self.width, self.grey, self.sketch, seal)
        return body + _check(body)

    @classmethod
    def unpack(cls, data: bytes) -> "tuple[Header, bytes] | None":
        """The header and the seal, or None if `data` fails its check."""
        body, check = data[:-_CHECK_BYTES], data[-_CHECK_BYTES:]
        if check != _check(body):
            return None
        *fields, seal = _BODY.unpack(body)
        return cls(*fields), seal


def sketch(picture: Pixels) -> bytes:
    """A 4×4 thumbnail in 16 greys."""
    high, low = (_thumbnail(picture) >> 4).reshape(-1, 2).T
    return (high << 4 | low).tobytes()


def resembles(picture: Pixels, sketched: bytes) -> bool:
    """Whether most of the picture is as the sketch has it, in proportion to its contrast."""
    packed = np.frombuffer(sketched, np.uint8)
    expected = np.stack([packed >> 4, packed & 15], 1).ravel() * 16.0 + 7.5
    contrast = np.median(np.abs(expected - np.median(expected)))
    return bool(np.median(np.abs(_thumbnail(picture) - expected)) <= 10 + contrast / 4)


def seal(carrier: Pixels, header_samples: tuple[Indices, ...]) -> bytes:
    """A short checksum of every sample but the header's own."""
    rest = carrier.copy()
    rest[header_samples] = 0
    return zlib.crc32(rest.data).to_bytes(4)[2:]


def _thumbnail(picture: Pixels) -> Pixels:
    # Pillow would copy a large picture whole, and its means are as good from a few of its rows.
    rows = picture[:: max(1, len(picture) // 256)]
    small = Image.fromarray(rows).resize((4, 4), Image.Resampling.BOX)
    return np.asarray(small.convert("L")).ravel()


def _check(body: bytes) -> bytes:
    return hashlib.sha256(b"underprint picture 1" + body).digest()[:_CHECK_BYTES]
