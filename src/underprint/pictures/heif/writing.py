"""Writing AVIF and HEIC. The libraries code the samples, and the rest is added to their file.

No binding of libavif takes both deep samples and metadata, and neither library takes a gain map.
"""

import io
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import imagecodecs
import numpy as np

from underprint.pictures.heif.container import Container, Item, Property, parse, serialise
from underprint.pictures.heif.reading import (
    APPLE_GAIN_MAP,
    IDENTITY,
    SRGB,
    XMP,
    code_points_of,
    tone_map_of,
)
from underprint.pictures.metadata import Blocks, Metadata, ifd
from underprint.pictures.metadata.exif import PREFIX
from underprint.threads import core_count

_AVIF_SPEED = 8
_EXIF_HEAD = len(PREFIX).to_bytes(4) + PREFIX
_UNSPECIFIED = (2, 2)
_BT601, _BT2020 = 6, 9
_VIEWING = (b"pasp", b"amve", b"cclv", b"reve", b"ndwt")
# libheif crops as it decodes, and libavif leaves that to the viewer.
_TRANSFORMS = {"avif": (b"clap", b"irot", b"imir"), "heic": (b"irot", b"imir")}
_HEVC_ALPHA = Property(b"auxC", bytes(4) + b"urn:mpeg:hevc:2015:auxid:1\0", True)
_HEVC_PIXELS, _HEVC_TILE = 8192 * 4320, 2048  # a picture past the highest level goes in tiles


def write(
    format: str,
    samples: np.ndarray,
    metadata: Metadata,
    blocks: Blocks,
    quality: int,
    source: bytes | None = None,
) -> bytes:
    """Quality 100 is lossless. A `source` of this format lends its turns and its gain map."""
    old = parse(source) if source else None
    space: Sequence[int]
    space = metadata.colour_chunks.get(b"cICP", _UNSPECIFIED if metadata.profile else SRGB)
    matrix = _BT2020 if space[0] == _BT2020 else _BT601
    if old and (stated := code_points_of(old.items[old.primary])):
        space, matrix = stated, stated[2] if stated[2] in (1, 5, _BT601, _BT2020) else matrix
    chroma = metadata.storage.subsampling.replace(":", "")
    if quality == 100:
        matrix, chroma = IDENTITY if samples.shape[2] > 2 else matrix, "444"
    code = _av1 if format == "avif" else _hevc
    file = code(samples, metadata.depth, quality, chroma, (*space[:2], matrix))

    primary = file.items[file.primary]
    if metadata.profile:
        for number in (file.primary, *primary.references.get(b"dimg", ())):
            file.items[number].properties.insert(0, Property(b"colr", b"prof" + metadata.profile))
    primary.properties[:0] = _light_properties(metadata.colour_chunks)
    if old:
        own = old.items[old.primary].properties
        primary.properties[:0] = (p for p in own if p.kind in _VIEWING)
        for item in (primary, *file.referring(b"auxl")):
            item.properties += (p for p in own if p.kind in _TRANSFORMS[format])
        _copy_gain_maps(old, file)
    describes = {b"cdsc": [file.primary]}
    if blocks.exif:
        file.add(Item(b"Exif", b"Exif\0", [_EXIF_HEAD, ifd.serialise(blocks.exif)], [], describes))
    for packet in blocks.xmp:
        file.add(Item(b"mime", b"XMP\0" + XMP + b"\0", [packet], [], describes))
    return serialise(file)


def _av1(
    samples: np.ndarray, depth: int, quality: int, chroma: str, space: Sequence[int]
) -> Container:
    if samples.shape[2] < 3 and quality < 100:  # imagecodecs would store one channel losslessly
        samples, chroma = np.dstack([samples[..., :1]] * 2 + [samples]), "400"
    encoded = imagecodecs.avif_encode(
        samples,
        quality,
        speed=_AVIF_SPEED,
        bitspersample=depth,
        pixelformat=chroma,
        primaries=space[0],
        transfer=space[1],
        matrix=None if quality == 100 else space[2],
        numthreads=core_count(),
    )
    return parse(bytes(encoded))


def _hevc(
    samples: np.ndarray, depth: int, quality: int, chroma: str, space: Sequence[int]
) -> Container:
    import pillow_heif

    height, width, channels = samples.shape
    if channels % 2 == 0:  # libheif would code the alpha as lossily as the colour
        file = _hevc(samples[..., :-1], depth, quality, chroma, space)
        coded = _hevc(samples[..., -1:], depth, 100, chroma, (*_UNSPECIFIED, _BT601))
        alpha = file.items[_copier(coded, file)(coded.primary)]
        alpha.properties = [_HEVC_ALPHA, *(p for p in alpha.properties if p.kind != b"colr")]
        alpha.references[b"auxl"], alpha.hidden = [file.primary], True
        return file
    pillow_heif.encode(
        ("L" if channels == 1 else "RGB") + (";16" if depth > 8 else ""),
        (width, height),
        (samples << 16 - depth if depth > 8 else samples).tobytes(),
        encoded := io.BytesIO(),
        quality=-1 if quality == 100 else quality,
        bit_depth=depth,
        tile_size=_HEVC_TILE if height * width > _HEVC_PIXELS else 0,
        enc_params={"preset": "ultrafast", "chroma": chroma},
        color_primaries=space[0],
        transfer_characteristics=space[1],
        matrix_coefficients=space[2],
        full_range_flag=1,
    )
    return parse(encoded.getvalue())


def _light_properties(chunks: Mapping[bytes, bytes]) -> Iterator[Property]:
    if len(body := chunks.get(b"cLLI", b"")) == 8:
        levels = (min(round(n / 10_000), 0xFFFF) for n in struct.unpack(">II", body))
        yield Property(b"clli", struct.pack(">HH", *levels))
    if len(body := chunks.get(b"mDCV", b"")) == 24:
        yield Property(b"mdcv", body[4:12] + body[:4] + body[12:])


def _copier(old: Container, file: Container) -> Callable[[int], int]:
    """Copies an item once, with its tiles, and gives its new number."""

    @cache
    def copy(number: int) -> int:
        item = old.items[number]
        tiles = item.references.get(b"dimg", ())
        inputs = [file.add(replace(old.items[tile], references={})) for tile in tiles]
        return file.add(replace(item, references={b"dimg": inputs} if inputs else {}))

    return copy


def _copy_gain_maps(old: Container, file: Container) -> None:
    """Apple's, and that of ISO 21496-1. A file may have both, on one item."""
    copy = _copier(old, file)
    for number, item in old.items.items():
        if APPLE_GAIN_MAP in item.find(b"auxC"):
            file.items[copy(number)].references[b"auxl"] = [file.primary]
            for about in old.items.values():
                if about.references.get(b"cdsc") == [number] and XMP in about.names:
                    file.add(replace(about, references={b"cdsc": [copy(number)]}))
    if tone_map := tone_map_of(old):
        inputs = [file.primary, copy(tone_map.references[b"dimg"][1])]
        file.alternatives = file.add(replace(tone_map, references={b"dimg": inputs})), file.primary
        file.brands += b"tmap"
