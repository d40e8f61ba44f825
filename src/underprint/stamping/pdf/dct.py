"""The JPEG files in a PDF, whose viewers go by the dictionary and ignore the file's own tags."""

import re
from dataclasses import replace
from typing import Any

from underprint.pictures import Metadata, jpeg
from underprint.pictures.decoders import open_header
from underprint.pictures.jpeg import labels, segments, writing
from underprint.pictures.jpeg.segments import APP0, APP1, APP14, Segment
from underprint.stamping.pdf.objects import entry

# What comes before an orientation's value: in EXIF of either byte order, and in XMP.
_EXIF_TURN = re.compile(rb"(\x01\x12\0\x03\0\0\0\x01\0|\x12\x01\x03\0\x01\0\0\0)[\x02-\x08]")
_XMP_TURN = re.compile(rb"(tiff:Orientation(?:=.|>))[2-8]")


def as_file(data: bytes, parameters: Any) -> bytes:
    """A file that other programs decode as a PDF's viewer does: unturned, in its colour model."""
    parts = [
        part._replace(body=_XMP_TURN.sub(rb"\g<1>1", _EXIF_TURN.sub(b"\\1\x01", part.body)))
        if part.kind == APP1
        else part
        for part in segments.split(data)
    ]
    channels = len(open_header(data, "JPEG").getbands())
    stated = entry(parameters, "/ColorTransform")
    has_label = any(segments.bodies(parts, APP14, labels.ADOBE))
    if not has_label and (channels == 4 or (channels == 3 and stated == 0)):
        label = Segment(APP14, labels.ADOBE + b"\0\x64\0\0\0\0" + (b"\2" if stated else b"\0"))
        parts = [label, *(part for part in parts if part.kind != APP0)]
    return segments.join(parts)


def negative(file: bytes) -> bytes:
    """Without loss, so that the negative of that has the file's own coefficients again."""
    coded = jpeg.read(file)
    kept = [part for part in coded.segments if part.is_label]
    return segments.join([*kept, *writing.coding(replace(coded, blocks=-coded.blocks))])


def with_profile(file: bytes, profile: bytes | None) -> bytes:
    blocks = labels.describe(file).blocks
    return labels.labelled(segments.split(file), Metadata(profile=profile), blocks)
