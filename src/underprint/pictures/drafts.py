"""The files that could hold a picture, the smallest first."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from underprint.arrays import Indices, Pixels
from underprint.errors import InputError, is_out_of_memory
from underprint.pictures import heif, inks, jpeg, png, tiff, webp
from underprint.pictures.formats import FORMATS
from underprint.pictures.jpeg import labels, segments
from underprint.pictures.jpeg.retouching import Budget, retouch
from underprint.pictures.metadata import Blocks, Metadata
from underprint.pictures.output import Output
from underprint.pictures.picture import Picture
from underprint.pictures.quality import settings
from underprint.pictures.reading import open_file
from underprint.pictures.samples import add_change, as_stored, at_depth, bands

_HEIF = ("avif", "heic")
_VIDEO_CODED = ("webp", *_HEIF)  # and lossless at quality 100
_LEAST_JPEG_QUALITY = 92
_FRESH_QUALITY = 95  # for a picture that was not a JPEG before


class Draft(NamedTuple):
    data: bytes
    samples: np.ndarray | None = None
    """What a lossless one must decode to."""


def drafts(picture: Picture, output: Output, quality: int | None) -> Iterator[Draft]:
    """There are several only for a retouch in a lossy format, at no stated quality."""
    original, format = picture.original, output.format
    if original and output.source and format == "jpeg" and quality is None:
        yield from _from_coefficients(picture, original, output)
    for level, gain in [(quality, 1.0)] if quality else _settings(picture, output):
        samples, metadata = _samples(picture, output, gain)
        stored = as_stored(samples, metadata.storage.orientation)
        data = _encode(stored, replace(output, metadata=metadata), level)
        is_exact = level is None or (level == 100 and format in _VIDEO_CODED)
        yield Draft(data, samples if is_exact else None)


def jpeg_file(samples: Pixels, metadata: Metadata, quality: int) -> bytes:
    """With libjpeg's standard tables, and no labels but the colour model and resolution."""
    height, width, channels = samples.shape
    if metadata.storage.mode == "CMYK":
        image = Image.frombytes("CMYK", (width, height), np.ascontiguousarray(samples).data)
    else:
        image = Picture(samples).to_pil()
    subsampling = metadata.storage.subsampling if channels == 3 else "4:4:4"
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, subsampling=subsampling, dpi=metadata.dpi or (0, 0))
    return file.getvalue()


def _settings(picture: Picture, output: Output) -> Iterator[tuple[int | None, float]]:
    """Each quality, which is None for a format that has none, with a gain for the retouch."""
    original, format, metadata = picture.original, output.format, output.metadata
    is_lossy = metadata.storage.lossy and original is not None
    if format == "tiff":
        is_plain = picture.alpha is None and metadata.storage.mode != "CMYK"
        is_lossy = is_lossy and is_plain and output.source is not None
    elif format in _HEIF:
        is_lossy = is_lossy or (original is not None and output.source is None)

    if format == "jpeg":
        least = max(_LEAST_JPEG_QUALITY, metadata.jpeg_quality or _FRESH_QUALITY)
        better = (quality for quality in (96, 98, 100) if original and quality > least)
        yield from ((quality, 1) for quality in (least, *better))
    elif original and is_lossy and format in (*_VIDEO_CODED, "tiff"):
        bare = replace(
            output, metadata=Metadata(storage=metadata.storage), blocks=Blocks(), source=None
        )
        size = len(output.source) if output.source else None
        yield from settings(original.colour, picture.colour, lambda s, q: _encode(s, bare, q), size)
    elif format in _HEIF and original is None:
        yield _FRESH_QUALITY, 1
    else:
        yield 100 if FORMATS[format].has_quality else None, 1


def _change(picture: Picture, original: Picture) -> Indices:
    """H×W×C levels, of at most 127 either way."""
    import cv2  # slow to import, and only a stamp needs it

    return np.atleast_3d(cv2.subtract(picture.colour, original.colour, dtype=cv2.CV_8S))


def _samples(picture: Picture, output: Output, gain: float = 1) -> tuple[np.ndarray, Metadata]:
    """Upright, at the output's depth and in its channels; and its metadata, with their profile."""
    original, metadata = picture.original, output.metadata
    is_cmyk, has_alpha = metadata.storage.mode == "CMYK", FORMATS[output.format].alpha
    if original is None or (metadata.depth == 8 and not is_cmyk and gain == 1):
        return picture.samples if has_alpha else picture.colour, metadata
    change = _change(picture, original)
    if original.source and (is_cmyk or metadata.depth > 8):
        # Decoded again, so that the jobs which do not need these samples need not hold them.
        raster = open_file(original.source)[1]
        samples = at_depth(raster.samples, raster.depth, metadata.depth)
        if is_cmyk:
            inks.retouch(samples, metadata.depth, raster.metadata.profile, change)
            metadata = replace(metadata, profile=raster.metadata.profile)
            return samples if has_alpha else samples[..., :4], metadata
    else:
        samples = original.samples.copy()
    random = np.random.default_rng(0)
    for band in bands(samples):
        levels = change[band] if gain == 1 else change[band] * np.float32(gain)
        add_change(samples[band, :, : change.shape[2]], metadata.depth, levels, random)
    return samples, metadata


def _from_coefficients(picture: Picture, original: Picture, output: Output) -> Iterator[Draft]:
    """Nothing for a file whose coefficients cannot be read, such as an arithmetic-coded one."""
    file = None
    with suppress(InputError):
        file = jpeg.of(original)
    if file is None:
        return
    metadata = output.metadata
    if metadata.storage.mode == "CMYK":
        new, metadata = _samples(picture, output)
        change: Indices = np.subtract(new, open_file(file.data)[1].samples, dtype=np.int16)
    else:
        change = _change(picture, original)
    change = as_stored(change, metadata.storage.orientation)
    for budget in (Budget(0.1, 0.25), Budget(0.1, 0.25, 1.2), Budget(0.02, 1, 1.2)):
        parts = retouch(file, change, budget)
        yield Draft(labels.labelled(parts, metadata, output.blocks, output.source))


def _encode(samples: np.ndarray, output: Output, quality: int | None) -> bytes:
    format, metadata, blocks = output.format, output.metadata, output.blocks
    is_halved = metadata.storage.lossy and metadata.storage.subsampling == "4:2:0"
    if is_halved and format in _VIDEO_CODED and quality != 100:
        from underprint.pictures.chroma import presharpened  # which needs OpenCV

        samples = presharpened(samples, metadata.depth)
    try:
        if format == "png":
            return png.write(samples, metadata, blocks)
        if format == "tiff":
            return tiff.write(samples, metadata, blocks, quality)
        if quality is None:
            file = io.BytesIO()
            Picture(samples).to_pil().save(file, "BMP", dpi=metadata.dpi or (96, 96))
            return file.getvalue()
        if format == "webp":
            return webp.write(samples, metadata, blocks, quality)
        if format in _HEIF:
            return heif.write(format, samples, metadata, blocks, quality, output.source)
        parts = segments.split(jpeg_file(samples, metadata, quality))
        return labels.labelled(parts, metadata, blocks, output.source)
    except (OSError, ValueError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        name = FORMATS[format].name
        raise InputError(f"{name} cannot hold this picture ({error}); use .png") from error
