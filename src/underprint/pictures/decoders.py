"""Which decoder opens a file, and whether its header describes one still picture."""

import importlib
import io
import math
import re
from itertools import count
from typing import Any, BinaryIO

from PIL import Image, ImageFile
from PIL.ExifTags import Base as Tag

from underprint.errors import InputError, Remedy
from underprint.pictures import heif, pillow_limit

MAX_PIXELS = 250_000_000
MAX_SIDE = 1_000_000  # each row has a cost of its own, however short it is
MAX_FILE_BYTES = 2 << 30  # the most pixels, uncompressed, with four 16-bit samples each
SIGNATURE_BYTES = 64

_MAX_HEADER_READS = 200_000
_MAX_TIFF_PREVIEWS = 100
_MAX_JPEG_SCANS = 200  # encoders write about ten, and each is a pass over the whole picture

# Named here, not left to Image.open: that would try decoders that run other programs.
_DECODERS = {
    "PNG": (rb"\x89PNG\r\n\x1a\n", "PIL.PngImagePlugin", "PngImageFile"),
    "JPEG": (rb"\xff\xd8\xff", "PIL.JpegImagePlugin", "JpegImageFile"),
    "WebP": (rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    "AVIF": (rb"....ftyp(....)*?avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIC": (rb"....ftyp(he[iv][cxms]|mif1|msf1)", "pillow_heif.as_plugin", "HeifImageFile"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "underprint.pictures.tiff", "Header"),
    "BMP": (rb"BM", "PIL.BmpImagePlugin", "BmpImageFile"),
    "GIF": (rb"GIF8[79]a", "PIL.GifImagePlugin", "GifImageFile"),
}
_RAW_FILE = "a camera's raw file; export it as TIFF, PNG or JPEG first"


def identify(head: bytes) -> str:
    """The format of a file, from its first SIGNATURE_BYTES."""
    if not head:
        raise InputError("the file is empty; get a fresh copy")
    if re.match(rb"II\*\0....CR", head, re.DOTALL):
        raise InputError(_RAW_FILE)
    for format, (signature, _, _) in _DECODERS.items():
        if re.match(signature, head, re.DOTALL):
            return format
    if head.startswith((b"\xff\x0a", b"\0\0\0\x0cJXL ")):
        raise InputError("a JPEG XL file, which is not supported; export it as PNG or TIFF")
    if head.startswith(b"%PDF-"):
        raise InputError("a PDF, not a picture", remedy=Remedy.USE_PDF_JOB)
    raise InputError(f"not a picture, or its first bytes are damaged; use {', '.join(_DECODERS)}")


def open_header(source: bytes | BinaryIO, format: str) -> ImageFile.ImageFile:
    """Parse the header, and refuse what is too large or not one picture. Decodes no pixels."""
    _, module, name = _DECODERS[format]
    file = _Rationed(io.BytesIO(source) if isinstance(source, bytes) else source)
    if format == "HEIC":
        heif.check_item_names(file.read())
        file.seek(0)
    try:
        with pillow_limit.lifted(format):
            image = getattr(importlib.import_module(module), name)(file)
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise InputError(
            f"it is over the {format} decoder's limit of {limit} megapixels; shrink or crop it"
        ) from error
    file.reads_left = math.inf
    check_size(*image.size)
    if format == "TIFF" and Tag.TileWidth in image.tag_v2:
        check_size(image.tag_v2[Tag.TileWidth], image.tag_v2[Tag.TileLength])
    if format == "JPEG" and isinstance(source, bytes):
        _check_scans(image, source)
    with pillow_limit.lifted(format):
        check_still(image)
    return image


def decode(image: Image.Image, *, ours: bool) -> None:
    """Have Pillow decode the pixels. An image is `ours` if `open_header` made it."""
    with pillow_limit.lifted(image.format if ours else None):
        image.load()


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        limit = f"{MAX_PIXELS // 10**6} megapixels"
    elif max(width, height) > MAX_SIDE:
        limit = f"{MAX_SIDE:,} on a side"
    elif width * height == 0:
        raise InputError("it has no pixels; use a picture of at least 1×1")
    else:
        return
    raise InputError(f"{width}×{height} pixels is over the limit of {limit}; shrink or crop it")


class _Rationed:
    """A file that allows only so many reads: Pillow would go through a header of any length,
    such as the zeros of an unfinished download, a byte at a time."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.reads_left: float = _MAX_HEADER_READS

    def read(self, size: int = -1) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0:
            raise ValueError("its header does not end")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _check_scans(image: Image.Image, data: bytes) -> None:
    """Refuse a small JPEG file that would take long to decode, and give only grey."""
    from underprint.pictures.jpeg import segments  # that package needs this module

    is_short = len(data) * 8 < image.width * image.height // 64  # a Huffman code takes a bit
    if is_short and not any(part.kind in segments.ARITHMETIC for part in segments.split(data)):
        raise ValueError("it is too short for the size that it states")
    # Anything appended to the picture, such as a film, has the marker in it by chance.
    if (
        image.info.get("progressive")
        and data.count(b"\xff\xda") > _MAX_JPEG_SCANS + len(data) / 5e4
    ):
        raise ValueError(f"it has over {_MAX_JPEG_SCANS} scans")


def check_still(image: Image.Image) -> None:
    """Refuse an animation or a file of several pages."""
    if image.format == "TIFF":
        _check_one_page(image)
    elif image.format != "MPO" and getattr(image, "is_animated", False):
        kind = "a HEIC sequence" if image.format == "HEIF" else f"an animated {image.format}"
        raise InputError(f"{kind}, not a still picture; export one frame of the animation")


def _check_one_page(image: Image.Image) -> None:
    def is_preview() -> bool:
        return bool(image.tag_v2.get(Tag.NewSubfileType, 0) & 1)  # type: ignore[attr-defined]

    # A raw file is a TIFF whose first picture is only a preview.
    if is_preview() or Tag.DNGVersion in image.tag_v2:  # type: ignore[attr-defined]
        raise InputError(_RAW_FILE)
    if not getattr(image, "is_animated", False):
        return
    current = image.tell()
    try:
        # Scanners and editors append previews and pyramid levels, which are not pages.
        for frame in count(1):
            image.seek(frame)
            if not is_preview() or frame > _MAX_TIFF_PREVIEWS:
                raise InputError("a multi-page TIFF, not one picture; export the page you want")
    except EOFError:
        pass
    finally:
        image.seek(current)
