"""Opening a path, an encoded file, a PIL image or an array as a Picture."""

import os
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures import colour, decoders, png
from underprint.pictures.metadata import read_exif, read_metadata
from underprint.pictures.picture import Picture

PictureLike = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Picture

_UPRIGHT = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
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


def _from_path(path: Path) -> Picture:
    try:
        with path.open("rb") as file:
            head = file.read(decoders.SIGNATURE_BYTES)
            decoders.identify(head)  # before a film or a disk image is read into memory
            data = head + file.read()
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
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"too many pixels for the {format} decoder; shrink or crop it") from error
    except Exception as error:  # decoders raise nearly every type on a damaged file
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
    return Picture(*_split_alpha(np.atleast_3d(np.array(array, order="C"))))


def _from_image(image: Image.Image, data: bytes | None, chunks: png.Chunks | None) -> Picture:
    notes = []
    exif = read_exif(image)
    samples = png.read_up_filtered(chunks) if chunks and _orientation(exif) == 1 else None
    if samples is None:
        image.load()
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
    if not profile and (code_points := decoders.colour_code_points(image, data)):
        colour_chunks[b"cICP"] = code_points

    if samples is None:
        # Pillow sets a TIFF upright as it decodes it.
        turn = None if image.format == "TIFF" else _UPRIGHT.get(_orientation(exif))
        if image.mode in ("CMYK", "LAB"):
            image, profile, note = colour.to_srgb(image, profile)
            notes.append(note)
        samples = colour.to_samples(image if turn is None else image.transpose(turn), depth)
    if profile and not colour.describes(profile, grey=samples.shape[2] < 3):
        profile = None
        notes.append("its colour profile is damaged or for other samples, and was left out")

    metadata = replace(metadata, profile=profile or None, colour_chunks=colour_chunks)
    return Picture(*_split_alpha(samples), metadata, data, tuple(notes))


def _orientation(exif: dict[int, Any]) -> int:
    orientation = exif.get(Tag.Orientation)
    return int(orientation) if orientation in _UPRIGHT else 1


def _has_extra_pictures(image: Image.Image) -> bool:
    return any(image.info.get(key) for key in ("mp", "aux", "depth_images"))


def _split_alpha(samples: Pixels) -> tuple[Pixels, Pixels | None]:
    if samples.shape[2] % 2:
        return samples, None
    return np.ascontiguousarray(samples[..., :-1]), np.ascontiguousarray(samples[..., -1])
