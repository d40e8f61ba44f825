"""From any of Pillow's modes to 8-bit grey or RGB samples, and the profile that describes them."""

import io
import struct

import numpy as np
from PIL import Image, ImageCms

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures.metadata import Metadata

_STRIP_PIXELS = 1 << 16
_SRGB_GAMMA = 45455
_SRGB_CHROMATICITIES = (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)


def to_samples(image: Image.Image, depth: int) -> Pixels:
    """H×W×C: grey or RGB, then alpha if there is any. `depth` is the file's bits per sample."""
    if image.mode in ("I", "F"):
        raise InputError("its samples are 32-bit or signed; export it with 8 or 16 bits")
    if image.mode in ("L", "RGB") or image.mode.startswith("I;16"):
        return _with_colour_key(image, depth)
    if image.mode == "La":
        image = image.convert("LA")
    mode = "L" if image.mode in ("1", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return _to_array(image if image.mode == mode else image.convert(mode))


def to_srgb(image: Image.Image, profile: bytes | None) -> tuple[Image.Image, bytes | None, str]:
    """Convert a CMYK or Lab image. Returns it, its new profile and a note for the user."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    if image.mode == "LAB":
        return image.convert("RGB"), srgb.tobytes(), "Lab was converted to sRGB"
    if profile:
        try:
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
        except ImageCms.PyCMSError:
            pass
        else:
            assert converted is not None
            return converted, srgb.tobytes(), "CMYK was converted to sRGB through its profile"
    note = "CMYK was converted to RGB without a usable profile, so colours may shift"
    return image.convert("RGB"), None, note


def describes(profile: bytes, *, grey: bool) -> bool:
    """Whether this is an ICC profile for grey samples, or for RGB ones."""
    return profile[36:40] == b"acsp" and profile[16:20] == (b"GRAY" if grey else b"RGB ")


def needs_profile(metadata: Metadata) -> bool:
    """Whether the picture would look different without its ICC profile."""
    if not metadata.profile:
        return False
    try:
        return "srgb" not in ImageCms.getProfileDescription(io.BytesIO(metadata.profile)).lower()
    except ImageCms.PyCMSError:
        return True


def needs_colour_chunks(metadata: Metadata) -> bool:
    """Whether the picture would look different without the chunks that only PNG has."""
    chunks = metadata.colour_chunks
    # In PNG's order of precedence.
    if metadata.profile:
        return False
    if b"cICP" in chunks:
        return chunks[b"cICP"][:2] != bytes([1, 13])
    if b"sRGB" in chunks:
        return False
    return _differs(chunks.get(b"gAMA"), (_SRGB_GAMMA,)) or _differs(
        chunks.get(b"cHRM"), _SRGB_CHROMATICITIES
    )


def _differs(chunk: bytes | None, usual: tuple[int, ...]) -> bool:
    if chunk is None or len(chunk) != 4 * len(usual):
        return False
    values = struct.unpack(f">{len(usual)}I", chunk)
    return any(abs(value - expected) > 1000 for value, expected in zip(values, usual, strict=True))


def _with_colour_key(image: Image.Image, depth: int) -> Pixels:
    """Grey or RGB, where PNG and GIF can name one value as transparent."""
    key = image.info.get("transparency")
    if image.mode.startswith("I;16"):
        stored = np.asarray(image)[..., None]
        levels = np.arange(1 << 16) * 255 / ((1 << max(depth, 8)) - 1)
        samples = levels.round().clip(max=255).astype(np.uint8)[stored]
    else:
        samples = stored = _to_array(image)
        # Pillow brings the samples to 8 bits, and leaves the key as the file has it.
        if key is not None and depth != 8:
            key = np.array(key) >> 8 if depth == 16 else key * (255 // ((1 << depth) - 1))
    if key is None:
        return samples
    return np.dstack([samples, (stored != key).any(axis=2) * np.uint8(255)])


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
