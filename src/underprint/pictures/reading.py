"""Opening a path, an encoded file, a PIL image or an array as a Picture."""

import io
import os
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import simplejpeg
from PIL import Image
from PIL.ExifTags import Base as Tag

from underprint.arrays import Pixels
from underprint.errors import InputError, is_out_of_memory
from underprint.files import open_input, read_limited
from underprint.pictures import colour, decoders, heif, png
from underprint.pictures.metadata import read_exif, read_metadata
from underprint.pictures.picture import Picture
from underprint.pictures.samples import split_alpha, upright

PictureLike = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Picture

# Past this, one job keeps every core busy, and a second at the same time would only double memory.
_LARGE_PIXELS = 40_000_000
# Pillow decodes on first use, which two threads must not do to one caller's image at once.
_callers_image = threading.Lock()


def load(source: PictureLike) -> Picture:
    """Open any picture argument. Raises InputError, whose message starts with the path if any."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        return _from_callers_image(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_bytes(bytes(source))
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source))
    raise InputError(
        f"{type(source).__name__} is not a picture; "
        "pass a path, encoded bytes, a PIL image or a uint8 array"
    )


def is_large(source: Path | bytes) -> bool:
    """Whether a file's header states so many pixels that its job should run by itself."""
    with suppress(InputError, OSError):  # `load` will name the fault
        if isinstance(source, bytes):
            return _stated_pixels(io.BytesIO(source)) > _LARGE_PIXELS
        if source.is_file():  # a pipe can be read only once
            with source.open("rb") as file:
                return _stated_pixels(file) > _LARGE_PIXELS
    return False


def _stated_pixels(file: BinaryIO) -> int:
    """Refuses what is past a limit or no still picture. A damaged header gives 0."""
    if file.seek(0, io.SEEK_END) > decoders.MAX_FILE_BYTES:
        raise _too_many_bytes()
    file.seek(0)
    format = decoders.identify(file.read(decoders.SIGNATURE_BYTES))
    file.seek(0)
    try:
        width, height = decoders.open_header(file, format).size
    except InputError:
        raise
    except Exception:
        return 0
    return width * height


def _too_many_bytes() -> InputError:
    return InputError(
        f"the file is over the limit of {decoders.MAX_FILE_BYTES >> 30} GiB; shrink it"
    )


def _from_path(path: Path) -> Picture:
    try:
        with open_input(path) as file:
            head = file.read(decoders.SIGNATURE_BYTES)
            # Both refuse before a film, a disk image or a vast picture is read into memory.
            decoders.identify(head)
            if file.seekable():
                _stated_pixels(file)
            data = read_limited(file, decoders.MAX_FILE_BYTES, head)
        if data is None:
            raise _too_many_bytes()
        return _from_bytes(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
    except ValueError as error:
        raise InputError(f"{str(path)[:80]!r} is not a valid path") from error


def _from_bytes(data: bytes) -> Picture:
    format = decoders.identify(data[: decoders.SIGNATURE_BYTES])
    try:
        chunks = png.split(data) if format == "PNG" else None
        return _from_image(decoders.open_header(data, format), data, chunks)
    except InputError:
        raise
    except Exception as error:  # decoders raise nearly every type on a damaged file
        if is_out_of_memory(error):
            raise MemoryError from error
        raise _unreadable(f"a damaged or unsupported {format} file", error) from error


def _from_callers_image(image: Image.Image) -> Picture:
    decoders.check_size(*image.size)
    with _callers_image:
        try:
            decoders.check_still(image)
            return _from_image(image, None, None)
        except (OSError, ValueError, SyntaxError, AssertionError) as error:
            raise _unreadable("a damaged or closed PIL image", error) from error


def _unreadable(what: str, error: Exception) -> InputError:
    cause = " ".join(str(error).split()) or type(error).__name__
    return InputError(f"{what} ({cause}); get a fresh copy, or export it again")


def _from_array(array: np.ndarray) -> Picture:
    if array.dtype != np.uint8:
        raise InputError(f"the array is {array.dtype}; pass uint8 samples from 0 to 255")
    if array.ndim != 2 and not (array.ndim == 3 and array.shape[2] in (1, 3, 4)):
        raise InputError(f"the array's shape is {array.shape}; pass H×W, H×W×3 or H×W×4")
    decoders.check_size(array.shape[1], array.shape[0])
    return Picture(*split_alpha(np.array(np.atleast_3d(array), order="C")))


def _from_image(image: Image.Image, data: bytes | None, chunks: png.Chunks | None) -> Picture:
    notes = []
    exif = read_exif(image)
    samples = None if data is None else _decode_in_place(image, data, chunks)
    if samples is None:
        decoders.decode(image, ours=data is not None)
        if image.format == "PNG":  # its EXIF may follow the pixels
            exif = read_exif(image)
    metadata = read_metadata(image, exif, transposed=_orientation(exif) >= 5)

    depth = png.bit_depth(chunks) if chunks else decoders.stored_depth(image, data)
    if depth > 8:
        notes.append(f"{depth}-bit samples were reduced to 8 bits")
    if _has_extra_pictures(image):
        notes.append("only the main picture is used, not the previews, gain or depth maps with it")
    colour_chunks = {kind: bytes(body) for kind, body in chunks or () if kind in png.COLOUR_CHUNKS}
    profile = image.info.get("icc_profile")
    if not profile and (code_points := heif.colour_code_points(image, data)):
        colour_chunks[b"cICP"] = code_points

    if samples is None:
        if image.mode in ("CMYK", "LAB"):
            converted, profile, note = colour.to_srgb(image, profile)
            notes.append(note)
            samples = colour.to_samples(converted, depth)
        else:
            samples = colour.to_samples(image, depth)
    if image.format != "TIFF":  # which Pillow sets upright as it decodes it
        samples = upright(samples, _orientation(exif))
    if profile and not colour.describes(profile, grey=samples.shape[2] < 3):
        profile = None
        notes.append("its colour profile is damaged or for other samples, and was left out")

    metadata = replace(metadata, profile=profile or None, colour_chunks=colour_chunks, depth=depth)
    return Picture(*split_alpha(samples), metadata, data, tuple(notes))


def _decode_in_place(image: Image.Image, data: bytes, chunks: png.Chunks | None) -> Pixels | None:
    """An everyday PNG or JPEG, straight into its array. Pillow would first hold it all itself."""
    if chunks:
        return png.read_plain(chunks)
    if image.format == "JPEG" and image.mode in ("L", "RGB"):
        # It balks at any flaw, and Pillow then tells a harmless one from a file cut short.
        with suppress(ValueError):
            return simplejpeg.decode_jpeg(data, "GRAY" if image.mode == "L" else "RGB")
    return None


def _orientation(exif: dict[int, Any]) -> int:
    orientation = exif.get(Tag.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _has_extra_pictures(image: Image.Image) -> bool:
    return any(image.info.get(key) for key in ("mp", "aux", "depth_images"))
