"""Which decoder opens a file, and whether its header describes one still picture."""

import importlib
import io
import re
import struct

from PIL import Image, ImageFile
from PIL.ExifTags import Base as Tag

from underprint.errors import InputError

MAX_PIXELS = 250_000_000
SIGNATURE_BYTES = 64

# Named here, not left to Image.open: that would try decoders that run other programs, and its
# size limit can only be changed for the whole process.
_DECODERS = {
    "PNG": (rb"\x89PNG\r\n\x1a\n", "PIL.PngImagePlugin", "PngImageFile"),
    "JPEG": (rb"\xff\xd8\xff", "PIL.JpegImagePlugin", "JpegImageFile"),
    "WebP": (rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    "AVIF": (rb"....ftyp(....)*?avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIC": (rb"....ftyp(he[iv][cxms]|mif1|msf1)", "pi_heif.as_plugin", "HeifImageFile"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "PIL.TiffImagePlugin", "TiffImageFile"),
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
    raise InputError(f"not a picture, or its first bytes are damaged; use {', '.join(_DECODERS)}")


def open_header(data: bytes, format: str) -> ImageFile.ImageFile:
    """Parse the header, and refuse what is too large or not one picture. Decodes no pixels."""
    _, module, name = _DECODERS[format]
    image = getattr(importlib.import_module(module), name)(io.BytesIO(data))
    check_size(*image.size)
    check_still(image)
    if format == "TIFF":
        # Pillow applies its own, lower limit when it has to allocate a TIFF's pixels itself.
        stored_size = image.tag_v2[Tag.ImageWidth], image.tag_v2[Tag.ImageLength]
        image.im = Image.new(image.mode, stored_size).im
    return image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{width}×{height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels; "
            "shrink or crop it"
        )
    if width * height == 0:
        raise InputError("it has no pixels; use a picture of at least 1×1")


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
        for frame in range(1, image.n_frames):  # type: ignore[attr-defined]
            image.seek(frame)
            if not is_preview():
                raise InputError("a multi-page TIFF, not one picture; export the page you want")
    finally:
        image.seek(current)


def stored_depth(image: Image.Image, data: bytes | None) -> int:
    """Bits per sample in a TIFF, HEIC or AVIF file, which Pillow's mode does not tell."""
    if image.format == "TIFF":
        return max(image.tag_v2.get(Tag.BitsPerSample, (1,)))  # type: ignore[attr-defined]
    if image.format == "AVIF" and data and (box := _find_box(data, b"av1C", 3)):
        return 12 if box[2] & 0x20 else 10 if box[2] & 0x40 else 8
    if image.format == "HEIF":
        return image.info.get("bit_depth", 8)
    return 16 if image.mode.startswith("I;16") else 8


def colour_code_points(image: Image.Image, data: bytes | None) -> bytes | None:
    """A HEIC or AVIF file's colour space as a PNG cICP chunk, unless it is as good as sRGB."""
    if nclx := image.info.get("nclx_profile"):
        primaries, transfer = nclx["color_primaries"], nclx["transfer_characteristics"]
    elif image.format == "AVIF" and data and (box := _find_box(data, b"colrnclx", 4)):
        primaries, transfer = struct.unpack(">HH", box)
    else:
        return None
    # ITU-T H.273: 2 is "unspecified"; viewers show the video curves and SD primaries as sRGB.
    primaries = 1 if primaries in (0, 2, 5, 6) else primaries
    transfer = 13 if transfer in (0, 1, 2, 6) else transfer
    return None if (primaries, transfer) == (1, 13) else bytes([primaries, transfer, 0, 1])


def _find_box(data: bytes, name: bytes, length: int) -> bytes | None:
    """The start of an AVIF file's first item property called `name`."""
    properties = data.find(b"ipco")
    if properties < 4:
        return None
    end = properties - 4 + int.from_bytes(data[properties - 4 : properties])
    start = data.find(name, properties, end)
    return None if start < 0 else data[start + len(name) :][:length]
