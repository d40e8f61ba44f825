"""What an AVIF or HEIC file says about its picture, and writing AVIF.

No binding of libavif takes both deep samples and metadata, so the metadata is added to its file.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import imagecodecs
import numpy as np

from underprint.pictures import heif
from underprint.pictures.heif import Container, Item, Property
from underprint.pictures.metadata import Blocks, Metadata, Storage, gather, ifd
from underprint.pictures.parts import Part
from underprint.threads import core_count

_SPEED = 8
_SRGB, _UNSPECIFIED = (1, 13), (2, 2)
_IDENTITY, _BT601, _BT2020 = 0, 6, 9
_XMP = b"application/rdf+xml"
_C2PA = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
_ALPHA = (b":auxiliary:alpha", b":auxid:1")
_TRANSFORMS = (b"clap", b"irot", b"imir")
_VIEWING = (b"pasp", b"amve", b"cclv", b"reve", b"ndwt")
_CODED = (b"av01", b"hvc1", b"grid", b"jpeg")


def describe(data: bytes) -> Metadata:
    file = heif.parse(data)
    primary = coded = file.items[file.primary]
    if tiles := primary.references.get(b"dimg"):
        coded = file.items[tiles[0]]
    depth, subsampling = 8, "4:2:0"
    if config := coded.find(b"av1C"):
        depth = 12 if config[2] & 0x20 else 10 if config[2] & 0x40 else 8
        subsampling = {0: "4:4:4", 8: "4:2:2"}.get(config[2] & 12, subsampling)
    elif len(config := coded.find(b"hvcC")) > 17:
        depth = 8 + (config[17] & 7)
        subsampling = {3: "4:4:4", 2: "4:2:2"}.get(config[16] & 3, subsampling)

    about = file.referring(b"cdsc")
    exif = next((item.data for item in about if item.type == b"Exif"), b"")
    blocks = gather(
        ifd.parse(exif[4 + int.from_bytes(exif[:4]) :]),
        (item.data for item in about if _XMP in item.names),
        extras=_extras(file),
    )
    code_points = _code_points(primary) or _code_points(coded)
    chunks = dict(_light_levels(primary))
    if code_points and not _profile(primary):
        chunks |= as_chunks(*code_points[:2])
    lossy = not code_points or code_points[2] != _IDENTITY
    storage = Storage(lossy=lossy, subsampling=subsampling)
    return Metadata(colour_chunks=chunks, depth=depth, blocks=blocks, storage=storage)


def as_chunks(primaries: int, transfer: int) -> dict[bytes, bytes]:
    """A colour space as PNG's cICP chunk, unless it is as good as sRGB."""
    # ITU-T H.273: 2 is "unspecified"; viewers show the video curves and SD primaries as sRGB.
    primaries = 1 if primaries in (0, 2, 5, 6) else primaries
    transfer = 13 if transfer in (0, 1, 2, 6) else transfer
    return {} if (primaries, transfer) == _SRGB else {b"cICP": bytes([primaries, transfer, 0, 1])}


def write(
    samples: np.ndarray,
    metadata: Metadata,
    blocks: Blocks,
    quality: int,
    source: bytes | None = None,
) -> bytes:
    """Quality 100 is lossless. An AVIF `source` lends its code points, turns and gain map."""
    old = heif.parse(source) if source else None
    space: Sequence[int]
    space = metadata.colour_chunks.get(b"cICP", _UNSPECIFIED if metadata.profile else _SRGB)
    matrix = _BT2020 if space[0] == _BT2020 else _BT601
    if old and (stated := _code_points(old.items[old.primary])):
        space, matrix = stated, stated[2] if stated[2] in (1, 5, _BT601, _BT2020) else matrix
    subsampling = metadata.storage.subsampling.replace(":", "")
    if samples.shape[2] < 3 and quality < 100:  # imagecodecs would store one channel losslessly
        samples, subsampling = np.dstack([samples[..., :1]] * 2 + [samples]), "400"
    encoded = imagecodecs.avif_encode(
        samples,
        quality,
        speed=_SPEED,
        bitspersample=metadata.depth,
        pixelformat=subsampling,
        primaries=space[0],
        transfer=space[1],
        matrix=None if quality == 100 else matrix,
        numthreads=core_count(),
    )

    file = heif.parse(bytes(encoded))
    primary = file.items[file.primary]
    if metadata.profile:
        primary.properties.append(Property(b"colr", b"prof" + metadata.profile))
    primary.properties += _light_properties(metadata.colour_chunks)
    if old:
        own = old.items[old.primary].properties
        primary.properties += (p for p in own if p.kind in _VIEWING)
        for item in (primary, *file.referring(b"auxl")):
            item.properties += (p for p in own if p.kind in _TRANSFORMS)
        _copy_gain_map(old, file)
    describes = {b"cdsc": [file.primary]}
    if blocks.exif:
        file.add(Item(b"Exif", b"Exif\0", [bytes(4), ifd.serialise(blocks.exif)], [], describes))
    for packet in blocks.xmp:
        file.add(Item(b"mime", b"XMP\0" + _XMP + b"\0", [packet], [], describes))
    return heif.serialise(file)


def _profile(item: Item) -> bytes:
    return item.find(b"colr", b"prof") or item.find(b"colr", b"rICC")


def _code_points(item: Item) -> tuple[int, ...]:
    """Primaries, transfer function and matrix."""
    return struct.unpack_from(">3H", body) if len(body := item.find(b"colr", b"nclx")) > 5 else ()


def _light_levels(item: Item) -> Iterator[tuple[bytes, bytes]]:
    """As PNG's chunks, which count in 0.0001 cd/m² and list the red primary first, not last."""
    if len(body := item.find(b"clli")) == 4:
        yield b"cLLI", struct.pack(">II", *(10_000 * n for n in struct.unpack(">HH", body)))
    if len(body := item.find(b"mdcv")) == 24:
        yield b"mDCV", body[8:12] + body[:8] + body[12:]


def _light_properties(chunks: Mapping[bytes, bytes]) -> Iterator[Property]:
    if len(body := chunks.get(b"cLLI", b"")) == 8:
        levels = (min(round(n / 10_000), 0xFFFF) for n in struct.unpack(">II", body))
        yield Property(b"clli", struct.pack(">HH", *levels))
    if len(body := chunks.get(b"mDCV", b"")) == 24:
        yield Property(b"mdcv", body[4:12] + body[:4] + body[12:])


def _tone_map(file: Container) -> Item | None:
    """The item of ISO 21496-1, whose inputs are the primary picture and its gain map."""
    for item in file.referring(b"dimg"):
        if item.type == b"tmap" and item.references[b"dimg"][:-1] == [file.primary]:
            return item
    return None


def _copy_gain_map(old: Container, file: Container) -> None:
    def copy(item: Item, inputs: list[int]) -> int:
        return file.add(replace(item, references={b"dimg": inputs} if inputs else {}))

    if tone_map := _tone_map(old):
        gains = old.items[tone_map.references[b"dimg"][1]]
        tiles = [copy(old.items[tile], []) for tile in gains.references.get(b"dimg", ())]
        file.alternatives = copy(tone_map, [file.primary, copy(gains, tiles)]), file.primary
        file.brands += b"tmap"


def _extras(file: Container) -> Iterator[Part]:
    inputs = {n for item in file.items.values() for n in item.references.get(b"dimg", ())}
    tone_map = _tone_map(file)
    for number, item in file.items.items():
        role = item.find(b"auxC")
        if item is tone_map or b"hdrgainmap" in role:
            yield Part.GAIN_MAP
        elif role and not any(name in role for name in _ALPHA):
            yield Part.DEPTH_MAP
        elif b"thmb" in item.references:
            yield Part.PREVIEW
        elif item.type in _CODED and not role and number != file.primary and number not in inputs:
            yield Part.SECOND_VIEW
        elif item.type == b"sato":  # the low bits of samples that are deeper than AV1's
            yield Part.CHANNELS
        elif item.type == b"uri ":
            yield Part.OTHER_TAGS
    for kind, body in file.others:
        if kind in (b"mpvd", b"moov"):
            yield Part.VIDEO
        elif kind == b"uuid":
            yield Part.CREDENTIALS if body[:16] == _C2PA else Part.ATTACHMENT
