"""Encoding a Picture, and proving that the file still holds what was put in it."""

import io
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from underprint.errors import InputError
from underprint.pictures import colour, decoders, png
from underprint.pictures.metadata import build_exif
from underprint.pictures.picture import Picture
from underprint.pictures.reading import load
from underprint.pictures.samples import equal

_MIN_JPEG_QUALITY = 92
_FRESH_JPEG_QUALITY = 95  # for a picture that was not a JPEG before


@dataclass(frozen=True)
class _Format:
    name: str
    lossless: bool = True
    alpha: bool = True
    grey: bool = True
    metadata: bool = True
    max_side: int = 2**31 - 1
    max_pixels: int = 2**31 - 1


_FORMATS = {
    "png": _Format("PNG"),
    # Pillow will not read a larger WebP back.
    "webp": _Format("WebP", grey=False, max_side=16383, max_pixels=178_000_000),
    "tiff": _Format("TIFF"),
    "bmp": _Format("BMP", alpha=False, metadata=False),
    "jpeg": _Format("JPEG", lossless=False, alpha=False, max_side=65500),
}
_ALIASES = {"jpg": "jpeg", "jpe": "jpeg", "jfif": "jpeg", "tif": "tiff"}


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file name asks for: png, webp, tiff, bmp or jpeg."""
    if not Path(path).suffix:
        raise InputError(f"{path} does not say which format to write; end the name with .png")
    return _canonical(Path(path).suffix)


def means_jpeg(format: str) -> bool:
    return _canonical(format) == "jpeg"


def usual_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix for an output made from this file: its own if that can be written, else .png."""
    suffix = Path(path).suffix
    return suffix if suffix[1:].lower() in (*_FORMATS, *_ALIASES) else ".png"


def check_format(picture: Picture, format: str, *, lossless: bool) -> None:
    """Refuse a format that cannot hold this picture, or, if `lossless`, its exact samples."""
    target = _FORMATS[_canonical(format)]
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
    elif not _keeps_profile(picture, target) and colour.needs_profile(picture.metadata):
        fault = "cannot keep this picture's colour profile"
    elif target.name != "PNG" and colour.needs_colour_chunks(picture.metadata):
        fault = "cannot keep this picture's gamma or colour space"
    else:
        return
    raise InputError(f"{target.name} {fault}; save it as .png", about="format")


def losses(picture: Picture, format: str) -> tuple[str, ...]:
    """Notes on metadata that a format which passes `check_format` still leaves out."""
    target = _FORMATS[_canonical(format)]
    if not target.metadata and (picture.metadata.author or picture.metadata.copyright):
        return (f"{target.name} has no place for the author and copyright; .png keeps them",)
    return ()


def encode(picture: Picture, format: str) -> bytes:
    """Encode, decode again, and hold the result to the picture's guard."""
    format, guard = _canonical(format), picture.guard
    if guard is not None and guard.jpeg is not None:
        if format == "jpeg":
            check_format(picture, format, lossless=False)
            return guard.jpeg
        if not guard.lossless:
            raise InputError(
                f"the secret is in JPEG coefficients, which {_FORMATS[format].name} would lose; "
                "save it as .jpg"
            )
    check_format(picture, format, lossless=guard is not None and guard.lossless)
    if format == "png":
        samples = picture.samples
        data = png.write(samples, picture.metadata)
        decoders.open_header(data, "PNG")
        # Compared a band at a time, which spares a second copy of the picture.
        intact, decoded = png.holds(data, samples), replace(picture, source=data, guard=None)
    else:
        data = _write_with_pillow(picture, format)
        decoded = load(data)
        intact = not _FORMATS[format].lossless or _same_pixels(picture, decoded)
    if not intact:
        raise InputError(f"the {_FORMATS[format].name} file read back wrongly; try another format")
    if guard is not None and guard.check is not None:
        guard.check(decoded)
    return data


def encode_jpeg(picture: Picture, quality: int, subsampling: str) -> bytes:
    """A JPEG file with libjpeg's standard tables, whatever the guard says."""
    return _write_with_pillow(picture, "jpeg", quality=quality, subsampling=subsampling)


def _canonical(format: str) -> str:
    name = format.lower().removeprefix(".")
    name = _ALIASES.get(name, name)
    if name not in _FORMATS:
        raise InputError(
            f"cannot write .{name} files; use .png, .jpg, .webp, .tif or .bmp", about="format"
        )
    return name


def _keeps_profile(picture: Picture, target: _Format) -> bool:
    return target.metadata and (target.grey or not picture.is_grey)


def _same_pixels(picture: Picture, decoded: Picture) -> bool:
    expected = picture.colour if decoded.is_grey else picture.rgb
    if picture.alpha is None or decoded.alpha is None:
        same_alpha = picture.is_opaque and decoded.is_opaque
    else:
        same_alpha = equal(picture.alpha, decoded.alpha)
    return same_alpha and equal(expected, decoded.colour)


def _write_with_pillow(picture: Picture, format: str, **overrides: Any) -> bytes:
    target, metadata = _FORMATS[format], picture.metadata
    image = Picture(picture.colour, picture.alpha if target.alpha else None).to_pil()
    options: dict[str, Any] = {}
    if metadata.profile and _keeps_profile(picture, target):
        options["icc_profile"] = metadata.profile
    if metadata.dpi:
        options["dpi"] = metadata.dpi
    if exif := build_exif(metadata):
        options["exif"] = exif

    if format == "jpeg":
        options["quality"] = max(_MIN_JPEG_QUALITY, metadata.jpeg_quality or _FRESH_JPEG_QUALITY)
        options["subsampling"] = "4:4:4" if picture.is_grey else metadata.jpeg_subsampling
    elif format == "webp":
        # Here quality is effort. `exact` keeps the colour under transparent pixels.
        options |= {"lossless": True, "exact": True, "method": 1, "quality": 0}
    file = io.BytesIO()
    try:
        image.save(file, target.name, **(options | overrides))
    except (OSError, ValueError) as error:
        raise InputError(f"{target.name} cannot hold this picture ({error}); use .png") from error
    return file.getvalue()
