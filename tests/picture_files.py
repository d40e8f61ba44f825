"""Builders of the picture files that people really have."""

import io
import struct
import zlib

import numpy as np
from PIL import Image


def encoded(image, format, **options):
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def exif_of(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif


def chunk(kind, body=b""):
    return struct.pack(">I4s", len(body), kind) + body + zlib.crc32(kind + body).to_bytes(4)


def handmade_png(width, height, depth, colour_type, filtered, before=b"", after=b""):
    """`filtered` is the rows, each led by its filter byte."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    pixels = chunk(b"IDAT", zlib.compress(filtered))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + before + pixels + after + chunk(b"IEND")


def icc_profile(space, tags=None, connection=b"XYZ "):
    """A version 2 profile with just these tags."""
    tags = tags or {}
    offset, table, bodies = 132 + 12 * len(tags), b"", b""
    for name, body in tags.items():
        table += struct.pack(">4sII", name, offset + len(bodies), len(body))
        bodies += body + bytes(-len(body) % 4)
    header = struct.pack(
        ">I4xI4s4s4s12x4s88x", offset + len(bodies), 0x02100000, b"prtr", space, connection, b"acsp"
    )
    return header + len(tags).to_bytes(4) + table + bodies


def grey_ink_profile():
    """A CMYK profile in which every mix of inks prints as L* = 50, a* = b* = 0."""
    identity = struct.pack(">9i", 65536, 0, 0, 0, 65536, 0, 0, 0, 65536)
    ramp = bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity
    table += ramp * 4 + bytes([128, 128, 128]) * 16 + ramp * 3
    return icc_profile(b"CMYK", {b"A2B0": table}, b"Lab ")
