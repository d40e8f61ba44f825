"""A picture's exact colour samples as a small file, with nothing else in it."""

import io
import re

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures import Picture, load
from underprint.pictures.decoders import open_header
from underprint.pictures.metadata import read_exif

_WEBP_MAX_SIDE, _WEBP_MAX_PIXELS = 16383, 170_000_000
_TRIAL_PIXELS = 1 << 18
_TRIAL_BAND = 16  # rows

_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # not stuffing, a restart or fill
_JPEG_TABLES = {0xC0, 0xC1, 0xC2, 0xC4, 0xDB, 0xDD}  # frame, Huffman, quantisation, restart
_JPEG_SCAN, _JPEG_APP1, _JPEG_ADOBE = 0xDA, 0xE1, 0xEE
_ADOBE_BYTES = 12  # they say whether the samples are RGB or YCbCr


def exact_colour(picture: Picture, limit: int) -> bytes | None:
    """A file of at most `limit` bytes that decodes to `picture.colour`, if one can be had."""
    # No lossless coding of a JPEG's pixels comes near the size of the JPEG itself.
    if picture.source and picture.source.startswith(_JPEG_START):
        bare = _bare_jpeg(picture.source)
        if len(bare) <= limit and _decodes_to(bare, picture.colour):
            return bare
    return lossless_file(picture.colour, limit)


def lossless_file(samples: Pixels, limit: int) -> bytes | None:
    """H×W×C as WebP or PNG, if at most `limit` bytes. WebP turns grey into three equal channels."""
    height, width = samples.shape[:2]
    if (stride := height * width // _TRIAL_PIXELS) > 2:
        bands = samples[np.arange(height) // _TRIAL_BAND % stride == 0]
        if len(_encode(bands)) * height / len(bands) > 1.5 * limit:
            return None
    data = _encode(samples)
    return data if len(data) <= limit else None


def _encode(samples: Pixels) -> bytes:
    image, file = Picture(samples).to_pil(), io.BytesIO()
    if max(image.size) > _WEBP_MAX_SIDE or image.width * image.height > _WEBP_MAX_PIXELS:
        image.save(file, "PNG")
    else:
        image.save(file, "WEBP", lossless=True, method=1, quality=25)  # here quality is effort
    return file.getvalue()


def _bare_jpeg(data: bytes) -> bytes:
    """The tables and scans, and a fresh EXIF block that holds only the orientation."""
    parts = [_JPEG_START]
    orientation = read_exif(open_header(data, "JPEG")).get(Tag.Orientation)
    if orientation in range(2, 9):
        exif = Image.Exif()
        exif[Tag.Orientation] = orientation
        parts.append(_segment(_JPEG_APP1, exif.tobytes()))
    marker = _JPEG_MARKER.search(data, len(_JPEG_START))
    while marker and marker[0] != _JPEG_END:
        kind, start = marker[0][1], marker.end()
        end = start + int.from_bytes(data[start : start + 2])
        following = _JPEG_MARKER.search(data, end)
        if kind == _JPEG_SCAN:
            parts.append(data[marker.start() : following.start() if following else len(data)])
        elif kind in _JPEG_TABLES:
            parts.append(data[marker.start() : end])
        elif kind == _JPEG_ADOBE and data.startswith(b"Adobe", start + 2):
            parts.append(_segment(kind, data[start + 2 : end][:_ADOBE_BYTES]))
        marker = following
    return b"".join([*parts, _JPEG_END])


def _segment(kind: int, body: bytes) -> bytes:
    return bytes([0xFF, kind]) + (len(body) + 2).to_bytes(2) + body


def _decodes_to(data: bytes, colour: Pixels) -> bool:
    try:
        return np.array_equal(load(data).colour, colour)
    except InputError:
        return False
