"""TIFF: what its first directory says, its samples, and writing it in strips.

The directory is written here because no TIFF library takes EXIF's own directories as they are.
"""

import io
from collections.abc import Callable
from functools import partial

import imagecodecs
import numpy as np
from PIL import TiffImagePlugin
from PIL.ExifTags import Base as Tag

from underprint.pictures.metadata import Blocks, Metadata, Storage, exif, gather, ifd, iptc
from underprint.pictures.metadata.ifd import Directory, Entry
from underprint.pictures.parts import Part
from underprint.pictures.samples import bands
from underprint.threads import map_on_cores

NONE, JPEG, DEFLATE = 1, 7, 8
_LZW, _PACKBITS, _OLD_JPEG, _OLD_DEFLATE, _LZMA, _ZSTD = 5, 32773, 6, 32946, 34925, 50000
_ENCODERS = {_LZW: "lzw", DEFLATE: "deflate", _OLD_DEFLATE: "deflate", _LZMA: "lzma", _ZSTD: "zstd"}
_WHITE_IS_ZERO, _GREY, _RGB, _CMYK, _YCBCR = 0, 1, 2, 5, 6
_CHANNELS = {_WHITE_IS_ZERO: 1, _GREY: 1, _RGB: 3, _CMYK: 4}
_PREMULTIPLIED, _ALPHA = 1, 2
_DIFFERENCES = 2
_EXTRAS = {37724: Part.LAYERS, 52545: Part.CREDENTIALS, 52557: Part.GAIN_MAP}
_EXTRAS |= {Tag.SubIFDs: Part.PREVIEW}
_STRIP_BYTES = 1 << 18
_STRIPS_AT_ONCE = 64


class Header(TiffImagePlugin.TiffImageFile):
    """Pillow's reader, which here also opens the deep layouts that it has no mode for."""

    def _setup(self) -> None:
        try:
            super()._setup()
        except SyntaxError:
            tags = self.tag_v2
            if (
                set(tags.get(Tag.BitsPerSample, ())) != {16}
                or set(tags.get(Tag.SampleFormat, (1,))) != {1}
                or tags.get(Tag.PhotometricInterpretation) not in _CHANNELS
                or tags.get(Tag.SamplesPerPixel, 1) > 8
            ):
                raise
            self._mode = "CMYK" if tags[Tag.PhotometricInterpretation] == _CMYK else "I;16"
            if profile := tags.get(Tag.InterColorProfile):
                self.info["icc_profile"] = profile


def describe(data: bytes) -> Metadata:
    root = ifd.parse(data, unread=_EXTRAS)
    extras = {part for tag, part in _EXTRAS.items() if root.entries.pop(tag, None)}
    if len(root.raw(Tag.ExtraSamples)) // 2 > _has_alpha(root):
        extras.add(Part.CHANNELS)
    compression = int(root.number(Tag.Compression) or NONE)
    is_lossy = compression in (JPEG, _OLD_JPEG)
    if compression not in (NONE, _PACKBITS, *_ENCODERS):  # JPEG, or a fax's, which has no greys
        compression = DEFLATE
    is_halved = is_lossy and root.number(Tag.PhotometricInterpretation) == _YCBCR
    storage = Storage(
        lossy=is_lossy,
        subsampling="4:2:0" if is_halved and root.number(Tag.YCbCrSubSampling) != 1 else "4:4:4",
        compression=compression,
        predictor=int(root.number(Tag.Predictor) or 1),
    )
    depth = int(root.number(Tag.BitsPerSample) or 1)
    for tag in (*exif.LAYOUT, *exif.POINTERS):
        root.entries.pop(tag, None)
    return Metadata(depth=depth, blocks=gather(root, extras=extras), storage=storage)


def read(data: bytes) -> np.ndarray | None:
    """H×W×C as stored: grey, RGB or CMYK, then any alpha, not premultiplied.

    Only deep or deflated samples: Pillow's libtiff passes damage to those. None for the rest.
    """
    root = ifd.parse(data, unread=_EXTRAS)
    model = int(root.number(Tag.PhotometricInterpretation) or _WHITE_IS_ZERO)
    depth = int(root.number(Tag.BitsPerSample) or 1)
    is_deflated = root.number(Tag.Compression) in (DEFLATE, _OLD_DEFLATE)
    if depth <= 8 and not (depth == 8 and is_deflated and model in _CHANNELS):
        return None
    import tifffile  # slow to import

    channels, full = _CHANNELS[model], (1 << depth) - 1
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        samples = file.pages.first.asarray(maxworkers=1)
    if samples.ndim == 3 and root.number(Tag.PlanarConfiguration) == 2:
        samples = np.moveaxis(samples, 0, 2)
    samples = np.ascontiguousarray(np.atleast_3d(samples)[..., : channels + _has_alpha(root)])
    for band in map(samples.__getitem__, bands(samples)):
        colour = band[..., :channels]
        if root.number(Tag.ExtraSamples) == _PREMULTIPLIED:
            colour[:] = np.rint(colour * (full / band[..., channels:].clip(1))).clip(max=full)
        if model == _WHITE_IS_ZERO:
            np.subtract(full, colour, out=colour)
    return samples


def write(samples: np.ndarray, metadata: Metadata, blocks: Blocks, quality: int | None) -> bytes:
    """As `metadata.storage` has it. With a `quality`, the strips are JPEG."""
    height, width, channels = samples.shape
    storage, root = metadata.storage, _labelled(metadata, blocks)
    model = _CMYK if storage.mode == "CMYK" else _RGB if channels > 2 else _GREY
    rows = max(1, _STRIP_BYTES // samples[0].nbytes)
    if channels > _CHANNELS[model]:
        root.put(Tag.ExtraSamples, ifd.SHORT, _ALPHA)
    compress: Callable[[np.ndarray], bytes]
    if quality is None:
        compression = storage.compression
        is_predicted = storage.predictor == _DIFFERENCES and compression in _ENCODERS
        if is_predicted:
            root.put(Tag.Predictor, ifd.SHORT, _DIFFERENCES)
        compress = partial(_lossless_strip, compression, is_predicted, root.order)
    else:
        compression, rows = JPEG, -(-rows // 16) * 16
        compress = partial(_jpeg_strip, quality, storage.subsampling)
        if model == _RGB:
            model, factor = _YCBCR, 2 if storage.subsampling == "4:2:0" else 1
            root.put(Tag.YCbCrSubSampling, ifd.SHORT, factor, factor)
            root.put(Tag.ReferenceBlackWhite, ifd.RATIONAL, 0, 1, 255, 1, *(128, 1, 255, 1) * 2)
    root.put(Tag.ImageWidth, ifd.LONG, width)
    root.put(Tag.ImageLength, ifd.LONG, height)
    root.put(Tag.RowsPerStrip, ifd.LONG, min(rows, height))
    root.put(Tag.BitsPerSample, ifd.SHORT, *[8 * samples.itemsize] * channels)
    root.put(Tag.SamplesPerPixel, ifd.SHORT, channels)
    root.put(Tag.Compression, ifd.SHORT, compression)
    root.put(Tag.PhotometricInterpretation, ifd.SHORT, model)
    root.put(Tag.PlanarConfiguration, ifd.SHORT, 1)

    strips = [samples[top : top + rows] for top in range(0, height, rows)]
    for tag in (Tag.StripOffsets, Tag.StripByteCounts):
        root.put(tag, ifd.LONG, *[0] * len(strips))
    file, offsets, sizes = io.BytesIO(), [], []
    file.write(ifd.serialise(root))
    for start in range(0, len(strips), _STRIPS_AT_ONCE):
        for strip in map_on_cores(compress, strips[start : start + _STRIPS_AT_ONCE]):
            offsets.append(file.tell())
            sizes.append(file.write(strip))
    root.put(Tag.StripOffsets, ifd.LONG, *offsets)
    root.put(Tag.StripByteCounts, ifd.LONG, *sizes)
    file.seek(0)
    file.write(ifd.serialise(root))
    return file.getvalue()


def _has_alpha(root: Directory) -> bool:
    """Without the tag, Pillow takes a fourth sample beside RGB for alpha."""
    if Tag.ExtraSamples in root.entries:
        return root.number(Tag.ExtraSamples) != 0
    model, count = root.number(Tag.PhotometricInterpretation), root.number(Tag.SamplesPerPixel)
    return (model, count) == (_RGB, 4)


def _labelled(metadata: Metadata, blocks: Blocks) -> Directory:
    root = blocks.exif.copy()
    for tag, type, value in (
        (Tag.InterColorProfile, ifd.UNDEFINED, metadata.profile),
        (Tag.XMLPacket, ifd.BYTE, b"".join(blocks.xmp)),
        (Tag.IPTCNAA, ifd.LONG, blocks.iptc + bytes(-len(blocks.iptc) % 4)),
        (Tag.ImageResources, ifd.BYTE, iptc.join_resources(blocks.photoshop)),
    ):
        if value:
            root.entries[tag] = Entry(type, value)
    if Tag.XResolution not in root.entries:  # TIFF requires one, so it is 1:1 in no unit
        root.put_resolution((1, 1))
        root.put(Tag.ResolutionUnit, ifd.SHORT, 1)
    return root


def _lossless_strip(compression: int, is_predicted: bool, order: str, strip: np.ndarray) -> bytes:
    if is_predicted:
        strip = np.diff(strip, axis=1, prepend=np.zeros_like(strip[:, :1]))
    stored = np.ascontiguousarray(strip, f"{order}u{strip.itemsize}").view(np.uint8)
    if compression == _PACKBITS:  # whose runs may not cross rows
        return bytes(imagecodecs.packbits_encode(stored.reshape(len(strip), -1), axis=-1))
    data = stored.tobytes()
    if compression == NONE:
        return data
    return getattr(imagecodecs, f"{_ENCODERS[compression]}_encode")(data)


def _jpeg_strip(quality: int, subsampling: str, strip: np.ndarray) -> bytes:
    sampling = "420" if subsampling == "4:2:0" and strip.shape[2] == 3 else "444"
    return bytes(imagecodecs.jpeg8_encode(strip, quality, subsampling=sampling, optimize=True))
