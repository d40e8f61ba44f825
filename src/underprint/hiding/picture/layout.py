"""Fitting a secret of any size and shape to the part of a cover that a network can use."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.models.tiles import round_up
from underprint.pictures import Picture
from underprint.pictures.decoders import MAX_PIXELS
from underprint.threads import map_on_cores

Size = tuple[int, ...]  # height, width

# A header chooses the size that `reveal` enlarges to, so a small carrier must not ask for much.
_LONGEST_SIDE = 65_535
_FREE_PIXELS = 1 << 25
_MOST_GROWTH = 4
# There and back, Lanczos blurs even for a change of a few pixels, and the spectrum is 4 to 6 dB
# better. Beyond this ratio its gain is small and its ringing shows.
_SLIGHT = 0.8
_STRIP_PIXELS = 1 << 16


@dataclass(frozen=True)
class Layout:
    """Where a secret lies in its cover. Both ends work it out from the two sizes alone."""

    secret: Size
    """The size that it returns at."""
    stored: Size
    """Its size while hidden, before any turn."""
    turned: bool
    """Whether rows and columns are swapped, as for a portrait in a landscape."""
    area: Size
    """The top left part of the cover that carries it."""

    @classmethod
    def plan(cls, cover: Size, secret: Size, multiple: int) -> "Layout":
        # A partial block at the edge cannot carry its share, so only whole ones are used.
        rows, columns = (side - side % multiple for side in cover)
        upright = min(secret[0], rows), min(secret[1], columns)
        sideways = min(secret[0], columns), min(secret[1], rows)
        turned = sideways[0] * sideways[1] > upright[0] * upright[1]
        stored = sideways if turned else upright
        height, width = stored[::-1] if turned else stored
        return cls(secret, stored, turned, (round_up(height, multiple), round_up(width, multiple)))

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.area[0]), slice(self.area[1])

    def fit(self, secret: Pixels) -> Pixels:
        """The secret, H×W×3, at the size of `area`."""
        stored = resized(secret, self.stored)
        stored = stored.transpose(1, 0, 2) if self.turned else stored
        spare = (self.area[0] - stored.shape[0], self.area[1] - stored.shape[1], 0)
        return np.pad(stored, [(0, n) for n in spare], "symmetric") if any(spare) else stored

    def restore(self, fitted: Pixels) -> Pixels:
        """The inverse of `fit`."""
        stored = fitted.transpose(1, 0, 2) if self.turned else fitted
        return resized(stored[: self.stored[0], : self.stored[1]], self.secret)


def returned_size(secret: Size, cover: Size) -> Size:
    """The secret's own size, unless that is more than a header in this cover may ask for."""
    most = min(max(_FREE_PIXELS, _MOST_GROWTH * math.prod(cover)), MAX_PIXELS)
    height, width = (max(1, side) for side in secret)
    if height * width <= most and max(secret) <= _LONGEST_SIDE:
        return height, width
    scale = min(math.sqrt(most / (height * width)), _LONGEST_SIDE / max(secret))
    return max(1, int(height * scale)), max(1, int(width * scale))


def resized(pixels: Pixels, size: Size) -> Pixels:
    """H×W×C at another size, contiguous."""
    if any(min(a, b) < _SLIGHT * max(a, b) for a, b in zip(pixels.shape, size, strict=False)):
        image = Picture(pixels).to_pil().resize((size[1], size[0]), Image.Resampling.LANCZOS)
        return np.array(image).reshape(*size, -1)
    for axis, length in enumerate(size):
        if pixels.shape[axis] != length:
            pixels = _resampled(pixels, axis, length)
    return np.ascontiguousarray(pixels)


def _resampled(pixels: Pixels, axis: int, length: int) -> Pixels:
    """Change the length of one axis by cutting or padding each line's cosine spectrum."""
    old, kept = pixels.shape[axis], min(pixels.shape[axis], length)
    result = np.empty((*pixels.shape[:axis], length, *pixels.shape[axis + 1 :]), np.uint8)
    source, target = np.moveaxis(pixels, axis, 2), np.moveaxis(result, axis, 2)
    # The phase keeps the picture's edges in place, half a pixel outside the first sample.
    weights = length / old * np.exp(0.5j * np.pi * np.arange(kept) * (1 / length - 1 / old))
    weights, step = weights.astype(np.complex64), max(1, _STRIP_PIXELS // old)

    def resample(first: int) -> None:
        lines = source[first : first + step].astype(np.float32, order="C")
        spectrum = np.fft.rfft(np.concatenate([lines, lines[..., ::-1]], 2))[..., :kept]
        resampled = np.fft.irfft(spectrum * weights, 2 * length)[..., :length]
        target[first : first + step] = np.rint(resampled).clip(0, 255)

    map_on_cores(resample, range(0, len(source), step))
    return result
