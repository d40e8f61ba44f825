"""The allowlist: the only facts that pass from an input file to an output file."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin, JpegImagePlugin
from PIL.ExifTags import Base as Tag

# Two of these, at four bytes a character, still fit JPEG's one EXIF segment.
_MAX_CREDIT = 8000
# The sum of the standard luminance table, which libjpeg scales by (100 - quality) / 50.
_STANDARD_TABLE_SUM = 3688
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_IPTC_BYLINE, _IPTC_COPYRIGHT = (2, 80), (2, 116)


@dataclass(frozen=True)
class Metadata:
    profile: bytes | None = None
    """ICC."""
    colour_chunks: Mapping[bytes, bytes] = field(default_factory=dict)
    """The other ways of naming a colour space, as PNG stores them: cICP, sRGB, gAMA, cHRM."""
    dpi: tuple[float, float] | None = None
    author: str | None = None
    copyright: str | None = None
    depth: int = 8
    """Bits per sample in the file that it came from."""
    jpeg_quality: int | None = None
    """On libjpeg's scale, if the picture was a JPEG file."""
    jpeg_subsampling: str = "4:4:4"


def read_exif(image: Image.Image) -> dict[int, Any]:
    """The few EXIF tags that matter here. Viewers ignore a damaged block, and so does this."""
    wanted = (
        *(Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit),
        *(Tag.Artist, Tag.XPAuthor, Tag.Copyright),
    )
    try:
        exif = (_info_only(image) if image.format == "PNG" else image).getexif()
        return {tag: exif[tag] for tag in wanted if tag in exif}
    except Exception:
        return {}


def read_metadata(image: Image.Image, exif: Mapping[int, Any], *, transposed: bool) -> Metadata:
    """All but the colour space. `transposed` says that setting it upright swaps the axes."""
    xmp, iptc = _read_xmp(image), _read_iptc(image)
    dpi = _resolution(image, exif)
    quality, subsampling = None, "4:4:4"
    if isinstance(image, JpegImagePlugin.JpegImageFile) and image.quantization:
        table = image.quantization[min(image.quantization)]
        quality = min(100, max(1, math.ceil(100 - 50 * sum(table) / _STANDARD_TABLE_SUM)))
        sampling = JpegImagePlugin.get_sampling(image)
        if sampling == 2:
            subsampling = "4:2:0"
        elif sampling == 1 and not transposed:
            subsampling = "4:2:2"
    return Metadata(
        dpi=(dpi[1], dpi[0]) if dpi and transposed else dpi,
        author=_first_credit(
            _exif_text(exif.get(Tag.Artist)),
            "; ".join(_xmp_values(xmp, "creator")),
            iptc.get(_IPTC_BYLINE),
            image.info.get("Author"),
            _windows_text(exif.get(Tag.XPAuthor)),
        ),
        copyright=_first_credit(
            _exif_text(exif.get(Tag.Copyright)),
            next(_xmp_values(xmp, "rights"), None),  # the others are translations
            iptc.get(_IPTC_COPYRIGHT),
            image.info.get("Copyright"),
        ),
        jpeg_quality=quality,
        jpeg_subsampling=subsampling,
    )


def build_exif(metadata: Metadata) -> Image.Exif:
    """A fresh block: nothing is copied from the source's own."""
    exif = Image.Exif()
    # As bytes, because Pillow would turn every letter outside ASCII into a question mark.
    if metadata.author:
        exif[Tag.Artist] = metadata.author.encode()
    if metadata.copyright:
        exif[Tag.Copyright] = metadata.copyright.encode()
    if metadata.dpi:
        exif[Tag.XResolution], exif[Tag.YResolution] = metadata.dpi
        exif[Tag.ResolutionUnit] = 2
    return exif


def _info_only(image: Image.Image) -> Image.Image:
    """A stand-in for a PNG, whose own `getexif` decodes the pixels in search of a late chunk."""
    stand_in = Image.new("1", (0, 0))
    stand_in.info = image.info
    return stand_in


def _resolution(image: Image.Image, exif: Mapping[int, Any]) -> tuple[float, float] | None:
    per_inch = {2: 1.0, 3: 2.54}.get(exif.get(Tag.ResolutionUnit, 2))
    # For JPEG and TIFF files that state no resolution, Pillow makes one up.
    made_up = image.format == "TIFF" or (
        image.format in ("JPEG", "MPO") and image.info.get("jfif_unit") not in (1, 2)
    )
    try:
        if "dpi" in image.info and not made_up:
            x, y = map(float, image.info["dpi"])
        elif per_inch:
            x, y = (float(exif[tag]) * per_inch for tag in (Tag.XResolution, Tag.YResolution))
        else:
            return None
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    return (x, y) if 1 <= x < 65535 and 1 <= y < 65535 else None


def _first_credit(*candidates: object) -> str | None:
    for text in candidates:
        # Cameras fill unused fields with blanks or zeros.
        if isinstance(text, str) and (text := text.replace("\0", " ").strip()):
            return text[:_MAX_CREDIT]
    return None


def _decode(raw: bytes) -> str:
    # The Metadata Working Group's rule for EXIF and IPTC text: UTF-8 if it is valid as such.
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def _exif_text(value: object) -> str | None:
    if isinstance(value, str):
        # Pillow reads every EXIF string as Latin-1; one that a caller set may be anything.
        return _decode(value.encode("latin-1")) if max(value, default="") <= "\xff" else value
    return _decode(value) if isinstance(value, bytes) else None


def _windows_text(value: object) -> str | None:
    return value.decode("utf-16-le", "replace") if isinstance(value, bytes) else None


def _read_xmp(image: Image.Image) -> ElementTree.Element | None:
    packet = image.info.get("xmp")
    # XMP has no use for entities, and nested ones can fill the memory.
    if isinstance(packet, bytes) and b"<!ENTITY" not in packet:
        with contextlib.suppress(ElementTree.ParseError, ValueError, LookupError):
            return ElementTree.fromstring(packet.strip(b"\0 \r\n"))
    return None


def _xmp_values(xmp: ElementTree.Element | None, name: str) -> Iterator[str]:
    for element in () if xmp is None else xmp.iter():
        if element.tag == _DUBLIN_CORE + name:
            yield from filter(None, map(str.strip, element.itertext()))
        elif value := element.get(_DUBLIN_CORE + name):
            yield value


def _read_iptc(image: Image.Image) -> dict[tuple[int, int], str]:
    try:
        records = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    except Exception:
        return {}
    texts = {}
    for key in (_IPTC_BYLINE, _IPTC_COPYRIGHT):
        if value := records.get(key):
            values = value if isinstance(value, list) else [value]
            texts[key] = "; ".join(_decode(item) for item in values if item)
    return texts
