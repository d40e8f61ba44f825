"""The formats that can be written, and which pictures each can hold."""

import os
from dataclasses import dataclass
from pathlib import Path

from underprint.errors import InputError
from underprint.pictures import colour
from underprint.pictures.picture import Picture


@dataclass(frozen=True)
class Format:
    name: str
    lossless: bool = True
    """Whether it is, unless a lossy file is asked for or the source was one."""
    has_quality: bool = False
    alpha: bool = True
    grey: bool = True
    cmyk: bool = False
    depths: tuple[int, ...] = (8,)
    metadata: bool = True
    max_side: int = 2**31 - 1
    max_pixels: int = 2**31 - 1


FORMATS = {
    "png": Format("PNG", depths=(8, 16)),
    # Pillow will not read a larger WebP back.
    "webp": Format("WebP", has_quality=True, grey=False, max_side=16383, max_pixels=178_000_000),
    "avif": Format(
        "AVIF",
        lossless=False,
        has_quality=True,
        depths=(8, 10, 12),
        max_side=32768,
    ),
    "heic": Format("HEIC", lossless=False, has_quality=True, depths=(8, 10, 12), max_side=32768),
    "tiff": Format("TIFF", cmyk=True, depths=(8, 16)),
    "bmp": Format("BMP", alpha=False, metadata=False),
    "jpeg": Format(
        "JPEG", lossless=False, has_quality=True, alpha=False, cmyk=True, max_side=65500
    ),
}
_ALIASES = {"jpg": "jpeg", "jpe": "jpeg", "jfif": "jpeg", "tif": "tiff"}
_ALIASES |= {"heif": "heic", "hif": "heic"}
_STAND_INS = {".mpo": ".jpg"}


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file name asks for: png, jpeg, webp, avif, heic, tiff or bmp."""
    if not Path(path).suffix:
        raise InputError(f"{path} does not say which format to write; end the name with .png")
    return canonical(Path(path).suffix)


def means_jpeg(format: str) -> bool:
    return canonical(format) == "jpeg"


def usual_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix for an output made from this file: its own if that can be written, else .png."""
    suffix = Path(path).suffix
    return (
        suffix
        if suffix[1:].lower() in (*FORMATS, *_ALIASES)
        else _STAND_INS.get(suffix.lower(), ".png")
    )


def check_format(picture: Picture, format: str, *, lossless: bool) -> None:
    """Refuse a format that cannot hold this picture, or, if `lossless`, its exact samples."""
    target = FORMATS[canonical(format)]
    height, width = picture.colour.shape[:2]
    if lossless and not target.lossless:
        fault = "is lossy and would destroy what is hidden"
    elif lossless and picture.is_grey and not target.grey:
        fault = "would turn this grey picture into RGB and destroy what is hidden"
    elif not target.alpha and not picture.is_opaque:
        fault = "cannot keep this picture's transparency"
    elif max(height, width) > target.max_side:
        fault = f"cannot be over {target.max_side} pixels on a side"
    elif height * width > target.max_pixels:
        fault = f"cannot be over {target.max_pixels // 10**6} megapixels"
    elif not keeps_profile(picture, target) and colour.needs_profile(picture.metadata):
        fault = "cannot keep this picture's colour profile"
    elif not _keeps_colour_chunks(picture, target) and colour.needs_colour_chunks(picture.metadata):
        fault = "cannot keep this picture's gamma or colour space"
    else:
        return
    raise InputError(f"{target.name} {fault}; save it as .png", about="format")


def check_quality(format: str, quality: int | None) -> None:
    if quality is None:
        return
    if not isinstance(quality, int) or not 1 <= quality <= 100:
        raise InputError(f"the quality is {quality!r}; use 1 to 100", about="quality")
    if not (target := FORMATS[canonical(format)]).has_quality:
        raise InputError(
            f"{target.name} has no quality to set; leave it out, or use a lossy format",
            about="quality",
        )


def canonical(format: str) -> str:
    name = format.lower().removeprefix(".")
    name = _ALIASES.get(name, name)
    if name not in FORMATS:
        raise InputError(
            f"cannot write .{name} files; use .png, .jpg, .webp, .avif, .heic, .tif or .bmp",
            about="format",
        )
    return name


def keeps_profile(picture: Picture, target: Format) -> bool:
    return target.metadata and (target.grey or not picture.is_grey)


def _keeps_colour_chunks(picture: Picture, target: Format) -> bool:
    code_points = picture.metadata.colour_chunks.get(b"cICP", b"")
    return target.name == "PNG" or (target.name in ("AVIF", "HEIC") and code_points[2:] == b"\0\1")
