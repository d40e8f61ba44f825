"""Opening a path, an encoded file, a PIL image or an array as a Picture."""

import io
import os
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from underprint.errors import InputError, is_out_of_memory
from underprint.files import open_input, read_limited
from underprint.pictures import colour, decoders, inks
from underprint.pictures.metadata import exif
from underprint.pictures.parts import Part
from underprint.pictures.picture import Picture
from underprint.pictures.raster import Raster, decode_file, decode_image
from underprint.pictures.samples import at_depth, split_alpha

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
        picture = _from_bytes(data)
        storage = replace(picture.metadata.storage, path=path.absolute())
        return replace(picture, metadata=replace(picture.metadata, storage=storage))
    except InputError as error:
        raise error.within(path) from error.__cause__
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
    except ValueError as error:
        raise InputError(f"{str(path)[:80]!r} is not a valid path") from error


def _from_bytes(data: bytes) -> Picture:
    return open_file(data)[0]


def open_file(data: bytes) -> tuple[Picture, Raster]:
    """An encoded file as a Picture, and at its own depth and in its own channels."""
    format = decoders.identify(data[: decoders.SIGNATURE_BYTES])
    try:
        raster = decode_file(data, format)
        return _shown(raster, data), raster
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
            return _shown(decode_image(image), None)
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


def _shown(raster: Raster, source: bytes | None) -> Picture:
    """In 8-bit grey or RGB, with notes on what that lacks."""
    samples, metadata = at_depth(raster.samples, raster.depth, 8), raster.metadata
    profile, storage, conversions = metadata.profile, metadata.storage, {}
    if metadata.depth > 8:
        conversions[Part.BIT_DEPTH] = f"{metadata.depth}-bit samples were reduced to 8 bits"
    if storage.mode == "LAB":
        profile = colour.standard_profile("srgb")
        conversions[Part.COLOUR_MODEL] = "Lab was converted to sRGB"
    elif storage.mode == "CMYK":
        rgb, is_managed = inks.shown(samples[..., :4], profile)
        samples = rgb if samples.shape[2] == 4 else np.dstack([rgb, samples[..., 4]])
        profile = colour.standard_profile("srgb") if is_managed else None
        conversions[Part.COLOUR_MODEL] = (
            "CMYK was converted to sRGB through its profile"
            if is_managed
            else "CMYK was converted to RGB without a usable profile, so colours may shift"
        )
    notes, is_grey = list(conversions.values()), samples.shape[2] < 3
    if profile and not colour.describes(profile, grey=is_grey):
        profile = None
        notes.append("its colour profile is damaged or for other samples, and was left out")
    is_unnamed = not (profile or metadata.colour_chunks or is_grey or storage.mode == "CMYK")
    if is_implied := is_unnamed and exif.is_adobe_rgb(metadata.blocks.exif):
        profile = colour.standard_profile("adobergb")
    storage = replace(storage, conversions=conversions, implied_profile=is_implied)
    metadata = replace(metadata, profile=profile, storage=storage)
    return Picture(*split_alpha(samples), metadata, source, tuple(notes))
