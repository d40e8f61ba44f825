"""Which kind of thing a tag holds, told from its name in EXIF, XMP or a PNG's text.

By name and not from a list, because each maker of drones and phones has a namespace of its own.
"""

import re

from underprint.pictures.parts import Part

_KINDS = {
    Part.POSITION: (
        r"(?i:gps|latitude|longt?itude|altitude|geohash|verbatimcoordinates|footprintwkt"
        r"|iso6709|^(lat|lon|long|lng)$)|[a-z](Lat|Lon|Lng)$"
    ),
    Part.SERIAL: r"(?i:serial)|[a-z]SN$",
    Part.MAKER_NOTES: r"(?i)makernote|DNGPrivateData",
    Part.PREVIEW: r"(?i)^(exif:)?thumbnail|^PreviewImage",
    Part.CREDIT: r"^(Artist|XPAuthor|Author|Copyright|creator|rights)$",
    Part.AI_LABEL: r"DigitalSourceType|^AI[A-Z]",
    Part.RIGHTS: r"(?i)credit|licen[cs]|usageterms|webstatement|copyright|owner|contact|^marked$",
    Part.DATES: r"(?i)date|^(offset|subsec|creation )time",
    Part.COMMENTS: r"(?i)comment",
    Part.DESCRIPTION: r"(?i)description|caption|title|headline|keywords|subject$",
    Part.CAMERA: r"^(Make|Model|Lens|Exposure|FNumber|Focal|ISO|Flash$|Aperture|Shutter)",
}
# The start of a JPEG, PNG or WebP file in base64.
_ENCODED_PICTURE = re.compile(r"/9j/[\w+/\s]{100}|iVBORw0KGg|UklGR[\w+/]{6}XRUJQ")


def kind_of(name: str, text: str = "") -> Part:
    if _ENCODED_PICTURE.search(text):
        return Part.PREVIEW
    return next((part for part, rule in _KINDS.items() if re.search(rule, name)), Part.OTHER_TAGS)


def decode_text(raw: bytes) -> str:
    """The Metadata Working Group's rule for EXIF and IPTC: UTF-8 if it is valid as such."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
