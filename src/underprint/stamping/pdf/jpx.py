"""A JPEG 2000 image's samples. Only its codestream is replaced, so its colour boxes stay."""

import io
import re
import struct
from collections.abc import Iterator

import imagecodecs
import numpy as np
from PIL import Image

from underprint.errors import InputError
from underprint.stamping.geometry import Size

GROWTHS = (1.1, 1.4, 2, 3, 5, 8)  # the sizes to try, against the original's

_START = b"\xff\x4f\xff\x51"
_KEPT_BOXES = (b"jP  ", b"ftyp", b"rreq", b"jp2h")  # the others may hold previews
_PALETTE_LAB_OR_YCC = re.compile(rb"pclr|colr\x01..\0\0\0[\x0e\x12\x18]", re.DOTALL)
_CMYK = re.compile(rb"colr(\x01..\0\0\0\x0c|[\x02\x03].{18}CMYK)", re.DOTALL)


class Jpx:
    def __init__(self, data: bytes, size: Size) -> None:
        self._header, self._codestream = _split(data)
        right, bottom, left, top = struct.unpack_from(">4I", self._codestream, 8)
        if (right - left, bottom - top) != size:
            raise ValueError("it is not of the size that its dictionary states")
        count = int.from_bytes(self._codestream[40:42])
        plain = (b"\x07\x01\x01" * count, b"\x0f\x01\x01" * count)  # depth - 1, and subsampling
        components = self._codestream[42 : 42 + 3 * count]
        if count > 5 or components not in plain or _PALETTE_LAB_OR_YCC.search(self._header):
            raise InputError("a rare kind of JPEG 2000; export it as plain grey, RGB or CMYK")
        self.channels = 4 if _CMYK.search(self._header) else 3 if count > 2 else 1
        """Of colour. Any others are alpha."""

    @staticmethod
    def decode(data: bytes) -> np.ndarray:
        return np.atleast_3d(imagecodecs.jpeg2k_decode(_split(data)[1]))

    def encodings(self, samples: np.ndarray) -> Iterator[bytes]:
        """From about the original's size up to a lossless one."""
        samples = samples[..., 0] if samples.shape[2] == 1 else samples
        is_rgb = self.channels == 3

        def lossless() -> bytes:
            options = {"codecformat": "j2k", "reversible": True, "planar": False, "mct": is_rgb}
            return bytes(imagecodecs.jpeg2k_encode(samples, **options))  # type: ignore[arg-type]

        coding = self._codestream.index(b"\xff\x52", 42)
        # The reversible wavelet is also used with loss, and the file is then much smaller.
        exact = lossless() if self._codestream[coding + 13] == 1 else b""
        was_exact = 0 < len(exact) < 1.5 * len(self._codestream)
        if not was_exact and samples.dtype == np.uint8 and samples[0, 0].size < 5:
            for growth in GROWTHS:  # only Pillow can aim at a size
                ratio, file = samples.size / (growth * len(self._codestream)), io.BytesIO()
                options = {"no_jp2": True, "irreversible": True, "mct": int(is_rgb)}
                Image.fromarray(samples).save(file, "JPEG2000", quality_layers=[ratio], **options)
                yield self._boxed(file.getvalue())
        yield self._boxed(exact or lossless())

    def _boxed(self, codestream: bytes) -> bytes:
        box = (len(codestream) + 8).to_bytes(4) + b"jp2c"
        return self._header + box + codestream if self._header else codestream


def _split(data: bytes) -> tuple[bytes, bytes]:
    """The boxes that describe the samples, and the codestream."""
    header, start = [], 0
    while not data.startswith(_START, start):
        length, kind = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        if kind == b"jp2c":
            length = 16 if length == 1 else 8
        elif length < 8:
            raise ValueError("it has no codestream")
        elif kind in _KEPT_BOXES:
            header.append(data[start : start + length])
        start += length
    return b"".join(header), data[start:]
