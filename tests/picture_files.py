"""Builders of the picture files that people really have."""

import io
import json
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from underprint.pictures import load, retouched

PRESS_PROFILE = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc")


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


def segment(kind, body):
    """Of a JPEG, for Pillow's option `extra`."""
    return bytes([0xFF, kind]) + (len(body) + 2).to_bytes(2) + body


def xmp_of(attributes="", elements=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>
</rdf:RDF></x:xmpmeta>""".encode()


def mark(shape, level=0.7):
    """Grey noise with periods of about 8 to 25 pixels, like a faint stamp."""
    noise = np.random.default_rng(1).standard_normal(shape[:2])
    band = cv2.GaussianBlur(noise, None, 1.8) - cv2.GaussianBlur(noise, None, 3.6)
    return band[..., None] * level / band.std()


def marked(source, policy="keep", level=0.7):
    """As `stamp` returns a picture, but with a dithered `mark`, which takes no time to make."""
    picture = load(source)
    shape = picture.colour.shape
    dither = np.tile([[1, 5], [7, 3]], shape[:2])[: shape[0], : shape[1], None] / 8
    change = np.floor(mark(shape, level) + dither)
    colour = (picture.colour + change).clip(0, 255).astype(np.uint8)
    return retouched(picture, picture.with_colour(colour), policy)


def share_kept(picture, data):
    """How much of the mark in a `marked` picture is in this file of it."""
    before, pattern = picture.original.rgb.astype(float), mark(picture.colour.shape)
    return np.sum((load(data).rgb - before) * pattern) / np.sum((picture.rgb - before) * pattern)


def exiftool(*paths):
    """For each file, its tags and any warnings, by "group:name"."""
    options = "-json", "-G1", "-duplicates", "-n", "-validate", "-all"
    output = subprocess.run(["exiftool", *options, *paths], capture_output=True, check=True).stdout
    return json.loads(output)
