"""Fitting a secret of any size and shape to the part of a cover that a network can use."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.hiding.learned_tiles import round_up

Size = tuple[int, int]  # height, width

# There and back, Lanczos blurs even for a change of a few pixels, and the spectrum is 4 to 6 dB
# better. Beyond this ratio its gain is small and its ringing shows.
_SLIGHT = 0.8
_STRIP_PIXELS = 1 << 16


@dataclass(frozen=True)
class Layout:
    """Where a secret lies in its cover. Both ends work it out from the two sizes alone."""

    secret: Size
    stored: Size
    """The secret's size while hidden, before any turn."""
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
        stored = _resized(secret, self.stored)
        stored = stored.transpose(1, 0, 2) if self.turned else stored
        spare = (self.area[0] - stored.shape[0], self.area[1] - stored.shape[1], 0)
        return np.pad(stored, [(0, extra) for extra in spare], "symmetric")

    def restore(self, fitted: Pixels) -> Pixels:
        """The inverse of `fit`."""
        stored = fitted.transpose(1, 0, 2) if self.turned else fitted
        return _resized(stored[: self.stored[0], : self.stored[1]], self.secret)


def _resized(pixels: Pixels, size: Size) -> Pixels:
    if pixels.shape[:2] == size:
        return np.ascontiguousarray(pixels)
    if any(min(a, b) < _SLIGHT * max(a, b) for a, b in zip(pixels.shape, size, strict=False)):
        return np.array(Image.fromarray(pixels).resize(size[::-1], Image.Resampling.LANCZOS))
    columns = _with_width(pixels.transpose(1, 0, 2), size[0])
    return _with_width(columns.transpose(1, 0, 2), size[1])


def _with_width(pixels: Pixels, width: int) -> Pixels:
    """Resample each row by cutting or padding its cosine spectrum."""
    height, old, _ = pixels.shape
    if old == width:
        return np.ascontiguousarray(pixels)
    kept = min(old, width)
    # The phase keeps the picture's edges in place, half a pixel outside the first sample.
    weights = width / old * np.exp(0.5j * np.pi * np.arange(kept) * (1 / width - 1 / old))
    result, step = np.empty((height, width, 3), np.uint8), max(1, _STRIP_PIXELS // old)
    for top in range(0, height, step):
        rows = pixels[top : top + step].transpose(0, 2, 1).astype(np.float32)
        spectrum = np.fft.rfft(np.concatenate([rows, rows[..., ::-1]], 2))[..., :kept]
        resampled = np.fft.irfft(spectrum * weights.astype(np.complex64), 2 * width)[..., :width]
        result[top : top + step] = np.rint(resampled).clip(0, 255).transpose(0, 2, 1)
    return result
