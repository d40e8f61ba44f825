"""Decoding a file to upright samples at its own depth and in its own channels."""

import io
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import imagecodecs
import numpy as np
import simplejpeg
from PIL import Image
from PIL.ExifTags import Base as Tag

from underprint.errors import InputError
from underprint.pictures import colour, decoders, heif, png, tiff, webp
from underprint.pictures.jpeg import labels
from underprint.pictures.metadata import Metadata, Storage
from underprint.pictures.metadata.blocks import gather_from
from underprint.pictures.metadata.summary import orientation_in, summarise
from underprint.pictures.samples import upright
from underprint.threads import core_count

_DESCRIBERS: dict[str, Callable[[bytes], Metadata]] = {
    "JPEG": labels.describe,
    "WebP": webp.describe,
    "AVIF": heif.describe,
    "HEIC": heif.describe,
    "TIFF": tiff.describe,
}

for _library in ("imagecodecs", "tifffile"):  # whose remarks on harmless flaws would reach stderr
    logging.getLogger(_library).addHandler(logging.NullHandler())


class Raster(NamedTuple):
    samples: np.ndarray
    """H×W×C, upright: grey, RGB or CMYK, then any alpha."""
    depth: int
    """Of the samples, which are uint16 if it is over 8."""
    metadata: Metadata
    """With the file's own profile, whatever that is for."""


def decode_file(data: bytes, format: str) -> Raster:
    # A PNG's chunks are counted and checked before Pillow goes through them.
    described = png.describe(data) if format == "PNG" else None
    image = decoders.open_header(data, format)
    _check_mode(image)
    if described is None:
        describe = _DESCRIBERS.get(format)
        described = describe(data) if describe else Metadata(blocks=gather_from(image))
    is_heif = format in ("AVIF", "HEIC")
    orientation = described.storage.orientation if is_heif else orientation_in(described.blocks)
    storage = replace(described.storage, format=format.lower(), orientation=orientation)
    metadata = _completed(image, replace(described, storage=storage))

    samples = _decode_directly(image, data, format, metadata.depth)
    if format == "HEIC" or (format == "TIFF" and samples is None):
        orientation = 1  # libheif and Pillow set these upright as they decode them
    if samples is None:
        decoders.decode(image, ours=True)
        samples = colour.to_samples(image)
    depth = 8 if samples.dtype == np.uint8 else metadata.depth
    return Raster(upright(samples, orientation), depth, metadata)


def decode_image(image: Image.Image) -> Raster:
    """A caller's image, of whose file only what Pillow kept is known."""
    _check_mode(image)
    decoders.decode(image, ours=False)
    samples, blocks = colour.to_samples(image), gather_from(image)
    orientation = 1 if image.format in ("TIFF", "HEIF") else orientation_in(blocks)
    depth = 8 * samples.itemsize
    described = Metadata(depth=depth, blocks=blocks, storage=Storage(orientation=orientation))
    if image.format == "TIFF":
        bits = image.tag_v2.get(Tag.BitsPerSample, (1,))  # type: ignore[attr-defined]
        described = replace(described, depth=max(bits))
        depth = described.depth if depth > 8 else depth
    elif image.format == "HEIF":
        described = replace(described, depth=image.info.get("bit_depth", 8))
        if (nclx := image.info.get("nclx_profile")) and not image.info.get("icc_profile"):
            chunks = heif.as_chunks(nclx["color_primaries"], nclx["transfer_characteristics"])
            described = replace(described, colour_chunks=chunks)
    return Raster(upright(samples, orientation), depth, _completed(image, described))


def _check_mode(image: Image.Image) -> None:
    if image.mode in ("I", "F") or image.mode.endswith("S"):
        raise InputError("its samples are 32-bit or signed; export it with 8 or 16 bits")


def _completed(image: Image.Image, described: Metadata) -> Metadata:
    storage = replace(described.storage, mode=image.mode)
    profile = image.info.get("icc_profile") or None
    return summarise(image, replace(described, profile=profile, storage=storage))


def _decode_directly(image: Image.Image, data: bytes, format: str, depth: int) -> np.ndarray | None:
    """Straight into an array. Pillow has only 8 bits for colour, and would first hold a copy."""
    if format == "PNG":
        return np.atleast_3d(imagecodecs.png_decode(data))
    if format == "JPEG" and image.mode in ("L", "RGB"):
        # It balks at any flaw, and Pillow then tells a harmless one from a file cut short.
        with suppress(ValueError):
            return simplejpeg.decode_jpeg(data, "GRAY" if image.mode == "L" else "RGB")
    if format == "AVIF":
        return np.atleast_3d(imagecodecs.avif_decode(data, numthreads=core_count()))
    if format == "TIFF":
        return tiff.read(data)
    if depth <= 8:
        return None
    from pillow_heif import open_heif

    deep = open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    return np.atleast_3d(np.array(deep))
