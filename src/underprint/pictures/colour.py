"""From any of Pillow's modes to samples, and which colour space a picture is in."""

import io
import struct
from functools import cache, lru_cache

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from underprint.arrays import Pixels
from underprint.pictures.metadata import Metadata

SRGB_CODE_POINTS = bytes([1, 13, 0, 1])
"""A cICP chunk: primaries, transfer function, matrix, and whether the range is full."""

_STRIP_PIXELS = 1 << 16
_SRGB_GAMMA = 45455
_SRGB_CHROMATICITIES = (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
_SRGB_TOLERANCE = 3  # levels, by which the sRGB profiles in use differ among themselves
_PROFILE_DATE = slice(24, 36)


def to_samples(image: Image.Image) -> np.ndarray:
    """H×W×C: grey, RGB or CMYK, then any alpha."""
    if image.mode in ("L", "RGB") or image.mode.startswith("I;16"):
        return _with_colour_key(image)
    if image.mode == "La":
        image = image.convert("LA")
    mode = "L" if image.mode in ("1", "LA") else "CMYK" if image.mode == "CMYK" else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return _to_array(image if image.mode == mode else image.convert(mode))


@cache
def standard_profile(name: str) -> bytes:
    """That of "srgb" or "adobergb", the same on every day."""
    profile = bytearray(imagecodecs.cms_profile(name))
    profile[_PROFILE_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
    return bytes(profile)


def to_srgb(samples: Pixels, profile: bytes) -> Pixels | None:
    """H×W×3 from grey, RGB or CMYK, or None if the profile cannot be used."""
    height, width, channels = samples.shape
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[channels]
    if (transform := _transform(profile, mode)) is None:
        return None
    image = Image.frombytes(mode, (width, height), np.ascontiguousarray(samples).data)
    return _to_array(transform.apply(image))


def describes(profile: bytes, *, grey: bool) -> bool:
    """Whether this is an ICC profile for grey samples, or for RGB ones."""
    return profile[36:40] == b"acsp" and profile[16:20] == (b"GRAY" if grey else b"RGB ")


def profile_in_force(metadata: Metadata) -> bytes | None:
    """In a PNG, code points outrank the profile, which is there only for old viewers."""
    return None if b"cICP" in metadata.colour_chunks else metadata.profile


def needs_profile(metadata: Metadata) -> bool:
    """Whether the picture would look different without its ICC profile."""
    if not (profile := profile_in_force(metadata)):
        return False
    if describes(profile, grey=True):
        probe = np.arange(256, dtype=np.uint8).reshape(1, -1, 1)
    else:  # short of the gamut's edges, where clipping would hide a wider one
        levels = np.array([12, 40, 90, 150, 225], np.uint8)
        probe = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, -1, 3)
    shown = to_srgb(probe, profile)
    return shown is None or bool(np.abs(shown.astype(int) - probe).max() > _SRGB_TOLERANCE)


def needs_colour_chunks(metadata: Metadata) -> bool:
    """Whether the picture would look different without the chunks that PNG has."""
    chunks = metadata.colour_chunks
    # In PNG's order of precedence.
    if b"cICP" in chunks:
        return chunks[b"cICP"] != SRGB_CODE_POINTS
    if metadata.profile or b"sRGB" in chunks:
        return False
    return _differs(chunks.get(b"gAMA"), (_SRGB_GAMMA,)) or _differs(
        chunks.get(b"cHRM"), _SRGB_CHROMATICITIES
    )


@lru_cache(8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        # Without its cache of one pixel, threads can share it.
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError:
        return None


def _differs(chunk: bytes | None, usual: tuple[int, ...]) -> bool:
    if chunk is None or len(chunk) != 4 * len(usual):
        return False
    values = struct.unpack(f">{len(usual)}I", chunk)
    return any(abs(value - expected) > 1000 for value, expected in zip(values, usual, strict=True))


def _with_colour_key(image: Image.Image) -> np.ndarray:
    """Grey or RGB, where PNG and GIF can name one value as transparent."""
    key = image.info.get("transparency")
    is_deep = image.mode.startswith("I;16")
    samples: np.ndarray = np.array(image, np.uint16)[..., None] if is_deep else _to_array(image)
    if key is None:
        return samples
    is_opaque = (samples != key).any(axis=2)
    return np.dstack([samples, is_opaque * samples.dtype.type(np.iinfo(samples.dtype).max)])


def _to_array(image: Image.Image) -> Pixels:
    # In strips that stay in the cache: np.asarray would make two more copies of the whole.
    width, height = image.size
    samples = np.empty((height, width, len(image.getbands())), np.uint8)
    step = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, step):
        strip = samples[top : top + step]
        packed = image.crop((0, top, width, top + len(strip))).tobytes()
        strip.reshape(-1)[:] = np.frombuffer(packed, np.uint8)
    return samples
