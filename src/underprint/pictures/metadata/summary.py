"""The facts about a picture that every job keeps, read from whichever block has them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image, JpegImagePlugin
from PIL.ExifTags import Base as Tag

from underprint.pictures.metadata import iptc
from underprint.pictures.metadata.blocks import Blocks
from underprint.pictures.metadata.ifd import Directory
from underprint.pictures.metadata.names import decode_text
from underprint.pictures.parts import Part

# Two of these, at four bytes a character, still fit JPEG's one EXIF segment.
_MAX_CREDIT = 8000
# The sum of the standard luminance table, which libjpeg scales by (100 - quality) / 50.
_STANDARD_TABLE_SUM = 3688
_IPTC_BYLINE, _IPTC_COPYRIGHT = 80, 116


@dataclass(frozen=True)
class Storage:
    """How a picture lay in its file."""

    format: str | None = None
    """As `format_of` spells it."""
    path: Path | None = None
    orientation: int = 1
    """From 1 to 8, as in EXIF."""
    lossy: bool = False
    subsampling: str = "4:4:4"
    """Of the upright picture's chroma."""
    compression: int = 1
    predictor: int = 1
    """These two as a TIFF's tags have them."""
    mode: str = ""
    """Pillow's name for the samples."""
    conversions: Mapping[Part, str] = field(default_factory=dict)
    """What 8-bit grey or RGB lacks of them, each with its note."""
    implied_profile: bool = False
    """Whether the profile was made here, for a colour space that the file names in other ways."""


@dataclass(frozen=True)
class Metadata:
    profile: bytes | None = None
    """ICC."""
    colour_chunks: Mapping[bytes, bytes] = field(default_factory=dict)
    """What else describes the colours, as PNG stores it: cICP, sRGB, gAMA, cHRM, mDCV, cLLI."""
    dpi: tuple[float, float] | None = None
    author: str | None = None
    copyright: str | None = None
    depth: int = 8
    """Bits per sample in the file that it came from."""
    jpeg_quality: int | None = None
    """On libjpeg's scale, if the picture was a JPEG file."""
    blocks: Blocks = field(default_factory=Blocks, compare=False, repr=False)
    """All that the file said. Only a retouched picture passes it on."""
    storage: Storage = field(default_factory=Storage, compare=False)


def orientation_in(blocks: Blocks) -> int:
    stated = blocks.exif.number(Tag.Orientation)
    if stated is None and (texts := blocks.xmp_values("tiff:Orientation")):
        stated = "012345678".find(texts[0][0])
    return int(stated) if stated and stated in range(1, 9) else 1


def summarise(image: Image.Image, described: Metadata) -> Metadata:
    """With the resolution, the credit and a JPEG's quality filled in."""
    blocks, storage = described.blocks, described.storage
    exif, texts, transposed = blocks.exif, dict(blocks.texts), storage.orientation >= 5
    dpi, quality, subsampling = _resolution(image, exif), None, storage.subsampling
    if isinstance(image, JpegImagePlugin.JpegImageFile) and image.quantization:
        table = image.quantization[min(image.quantization)]
        quality = min(100, max(1, math.ceil(100 - 50 * sum(table) / _STANDARD_TABLE_SUM)))
        sampling = JpegImagePlugin.get_sampling(image)
        if sampling == 2:
            subsampling = "4:2:0"
        elif sampling == 1 and not transposed:
            subsampling = "4:2:2"
    return replace(
        described,
        dpi=(dpi[1], dpi[0]) if dpi and transposed else dpi,
        author=_first_credit(
            decode_text(exif.raw(Tag.Artist)),
            "; ".join(blocks.xmp_values("dc:creator")),
            "; ".join(iptc.texts(blocks.iptc, _IPTC_BYLINE)),
            texts.get("Author", ""),
            exif.raw(Tag.XPAuthor).decode("utf-16-le", "replace"),
        ),
        copyright=_first_credit(
            decode_text(exif.raw(Tag.Copyright)),
            *blocks.xmp_values("dc:rights")[:1],  # the others are translations
            "; ".join(iptc.texts(blocks.iptc, _IPTC_COPYRIGHT)),
            texts.get("Copyright", ""),
        ),
        jpeg_quality=quality,
        storage=replace(storage, subsampling=subsampling),
    )


def credit_blocks(metadata: Metadata, format: str) -> Blocks:
    """The short list, built afresh: nothing is copied from the source's own blocks."""
    exif, texts = Directory(), []
    # Photo managers look for the credit in EXIF, and PNG tools in the text.
    for tag, keyword, text in (
        (Tag.Artist, "Author", metadata.author),
        (Tag.Copyright, "Copyright", metadata.copyright),
    ):
        if text:
            exif.put_text(tag, text)
            texts.append((keyword, text))
    if metadata.dpi and (exif or format != "png"):
        exif.put_resolution(metadata.dpi)
    return Blocks(exif, texts=tuple(texts) if format == "png" else ())


def _resolution(image: Image.Image, exif: Directory) -> tuple[float, float] | None:
    units: dict[float, float] = {2: 1.0, 3: 2.54}
    per_inch = units.get(exif.number(Tag.ResolutionUnit) or 2, 0)
    # For JPEG and TIFF files that state no resolution, Pillow makes one up.
    made_up = image.format == "TIFF" or (
        image.format in ("JPEG", "MPO") and image.info.get("jfif_unit") not in (1, 2)
    )
    x, y = ((exif.number(tag) or 0) * per_inch for tag in (Tag.XResolution, Tag.YResolution))
    if "dpi" in image.info and not made_up:
        try:
            x, y = map(float, image.info["dpi"])
        except (TypeError, ValueError, ZeroDivisionError):
            return None
    return (x, y) if 1 <= x < 65535 and 1 <= y < 65535 else None


def _first_credit(*candidates: str) -> str | None:
    # Cameras fill unused fields with blanks or zeros.
    texts = (text.replace("\0", " ").strip()[:_MAX_CREDIT] for text in candidates)
    return next(filter(None, texts), None)
