"""What an AVIF or HEIC file says about its picture."""

import struct
from collections.abc import Iterator

import numpy as np

from underprint.pictures.heif.container import Container, Item, parse
from underprint.pictures.metadata import Metadata, Storage, gather, ifd
from underprint.pictures.parts import Part
from underprint.pictures.samples import upright

SRGB, IDENTITY = (1, 13), 0
"""Primaries and transfer function, and a matrix, as ITU-T H.273 numbers them."""
XMP = b"application/rdf+xml"
APPLE_GAIN_MAP = b"aux:hdrgainmap"

_C2PA = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
_ALPHA = (b":auxiliary:alpha", b":auxid:1")
_CODED = (b"av01", b"hvc1", b"grid", b"jpeg")


def describe(data: bytes) -> Metadata:
    file = parse(data)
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
        (item.data for item in about if XMP in item.names),
        extras=_extras(file),
    )
    code_points = code_points_of(primary) or code_points_of(coded)
    chunks = dict(_light_levels(primary))
    if code_points and not _profile(primary):
        chunks |= as_chunks(*code_points[:2])
    lossy = not code_points or code_points[2] != IDENTITY
    storage = Storage(orientation=_orientation(primary), lossy=lossy, subsampling=subsampling)
    return Metadata(colour_chunks=chunks, depth=depth, blocks=blocks, storage=storage)


def as_chunks(primaries: int, transfer: int) -> dict[bytes, bytes]:
    """A colour space as PNG's cICP chunk, unless it is as good as sRGB."""
    # ITU-T H.273: 2 is "unspecified"; viewers show the video curves and SD primaries as sRGB.
    primaries = 1 if primaries in (0, 2, 5, 6) else primaries
    transfer = 13 if transfer in (0, 1, 2, 6) else transfer
    return {} if (primaries, transfer) == SRGB else {b"cICP": bytes([primaries, transfer, 0, 1])}


def code_points_of(item: Item) -> tuple[int, ...]:
    """Primaries, transfer function and matrix."""
    return struct.unpack_from(">3H", body) if len(body := item.find(b"colr", b"nclx")) > 5 else ()


def tone_map_of(file: Container) -> Item | None:
    """The item of ISO 21496-1, whose inputs are the primary picture and its gain map."""
    for item in file.referring(b"dimg"):
        if item.type == b"tmap" and item.references[b"dimg"][:-1] == [file.primary]:
            return item
    return None


def _profile(item: Item) -> bytes:
    return item.find(b"colr", b"prof") or item.find(b"colr", b"rICC")


def _orientation(item: Item) -> int:
    """Its turns and mirrorings as EXIF's number. That in the file's own EXIF is void."""
    stored = shown = np.arange(6, dtype=np.uint8).reshape(2, 3, 1)
    for kind, body, _ in item.properties:
        if kind == b"irot":
            shown = np.rot90(shown, body[0] & 3)
        elif kind == b"imir":
            shown = np.flip(shown, body[0] & 1)
    return next(n for n in range(1, 9) if np.array_equal(upright(stored, n), shown))


def _light_levels(item: Item) -> Iterator[tuple[bytes, bytes]]:
    """As PNG's chunks, which count in 0.0001 cd/m² and list the red primary first, not last."""
    if len(body := item.find(b"clli")) == 4:
        yield b"cLLI", struct.pack(">II", *(10_000 * n for n in struct.unpack(">HH", body)))
    if len(body := item.find(b"mdcv")) == 24:
        yield b"mDCV", body[8:12] + body[:8] + body[12:]


def _extras(file: Container) -> Iterator[Part]:
    inputs = {n for item in file.items.values() for n in item.references.get(b"dimg", ())}
    tone_map = tone_map_of(file)
    for number, item in file.items.items():
        role = item.find(b"auxC")
        if item is tone_map or APPLE_GAIN_MAP in role:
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
