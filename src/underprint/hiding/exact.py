"""A picture's exact colour samples as a small file, with nothing else in it."""

import io

import numpy as np

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures import Picture, jpeg, load

_WEBP_MAX_SIDE, _WEBP_MAX_PIXELS = 16383, 170_000_000
_TRIAL_PIXELS = 1 << 18
_TRIAL_BAND = 16  # rows


def exact_colour(picture: Picture, limit: int) -> bytes | None:
    """A file of at most `limit` bytes that decodes to `picture.colour`, if one can be had."""
    # No lossless coding of a JPEG's pixels comes near the size of the JPEG itself.
    if picture.source and jpeg.is_jpeg(picture.source):
        bare = jpeg.bare(picture.source)
        if len(bare) <= limit and _decodes_to(bare, picture.colour):
            return bare
    return lossless_file(picture.colour, limit)


def lossless_file(samples: Pixels, limit: int) -> bytes | None:
    """H×W×C as WebP or PNG, if at most `limit` bytes. WebP turns grey into three equal channels."""
    height, width = samples.shape[:2]
    if (stride := height * width // _TRIAL_PIXELS) > 2:
        bands = samples[np.arange(height) // _TRIAL_BAND % stride == 0]
        if len(_encode(bands)) * height / len(bands) > 1.5 * limit:
            return None
    data = _encode(samples)
    return data if len(data) <= limit else None


def _encode(samples: Pixels) -> bytes:
    image, file = Picture(samples).to_pil(), io.BytesIO()
    if max(image.size) > _WEBP_MAX_SIDE or image.width * image.height > _WEBP_MAX_PIXELS:
        image.save(file, "PNG")
    else:
        image.save(file, "WEBP", lossless=True, method=1, quality=25)  # here quality is effort
    return file.getvalue()


def _decodes_to(data: bytes, colour: Pixels) -> bool:
    try:
        return np.array_equal(load(data).colour, colour)
    except InputError:
        return False
