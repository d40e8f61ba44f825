"""The low frequencies of a picture's luma, block by block, from its JPEG file or its pixels."""

import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.pictures import Picture
from underprint.pictures.jpeg import Jpeg
from underprint.pictures.jpeg.dct import BASIS

QUALITIES = range(20, 101)
FEWEST_BLOCKS = 128  # of a carrier that survives a re-save
# libjpeg's weights. With these, a pixel's sum is exact in a float32, on any machine.
LUMA = np.array([19595, 38470, 7471], np.float32) / 65536

# The standard luminance table, in zigzag order.
_STANDARD = np.array(
    [
        [16, 11, 12, 14, 12, 10, 16, 14, 13, 14, 18, 17, 16, 19, 24, 40],
        [26, 24, 22, 22, 24, 49, 35, 37, 29, 40, 58, 51, 61, 60, 57, 51],
        [56, 55, 64, 72, 92, 78, 64, 68, 87, 69, 55, 56, 80, 109, 81, 87],
        [95, 98, 103, 104, 103, 62, 77, 113, 121, 112, 100, 120, 92, 101, 103, 99],
    ]
).ravel()
_STRIP_BLOCKS = 4096


def standard_steps(quality: int, bands: Indices) -> Indices:
    """libjpeg's quantisation steps for these places in zigzag order."""
    scale = 5000 // quality if quality < 50 else 200 - 2 * quality
    return ((_STANDARD[bands] * scale + 50) // 100).clip(1, 255)


def luma_weights(channels: int) -> Floats:
    return LUMA if channels == 3 else np.ones(1, np.float32)


def luma_of(pixels: Indices) -> Floats:
    """(..., C) -> (...), rounded as libjpeg rounds it."""
    samples = pixels.reshape(-1, pixels.shape[-1]).astype(np.float32)
    luma = samples if samples.shape[1] == 1 else np.floor(samples @ LUMA + 0.5)
    return luma.reshape(pixels.shape[:-1])


class Spectrum:
    """A picture's whole blocks, row by row, which are transformed only when they are needed."""

    def __init__(self, picture: Picture, jpeg: Jpeg | None = None) -> None:
        """A JPEG's own coefficients are exact, while its pixels are rounded and clipped."""
        self._pixels = _whole_blocks(picture.colour)
        self._blocks: Indices = self._pixels
        self.steps: Floats | None = None
        """The file's, in zigzag order, or None if the values come from pixels."""
        if jpeg is not None and jpeg.has_luma:
            self.steps = jpeg.steps[0].astype(np.float32)
            self._blocks = jpeg.plane(0)[: jpeg.frame.height // 8, : jpeg.frame.width // 8]
        self.size = self._blocks.shape[0] * self._blocks.shape[1]

    def values(self, bands: Indices, numbers: Indices) -> Floats:
        """(blocks, bands): the coefficients as an encoder finds them."""
        strips = (_taken(self._blocks, strip) for strip in _strips(numbers))
        return np.vstack([self._bands(strip, bands) for strip in strips])

    def pixels(self, numbers: Indices) -> Pixels:
        """(blocks, 64, C)."""
        return np.asarray(_taken(self._pixels, numbers), np.uint8).reshape(len(numbers), 64, -1)

    def clipped(self, numbers: Indices, headroom: int) -> Floats:
        """The share of each block's luma that lies under `headroom` levels from black or white."""
        weights = np.tile(luma_weights(self._pixels.shape[4]), 64) / 64

        def shares(strip: Indices) -> Floats:
            samples = self.pixels(strip).reshape(len(strip), -1)
            return (samples + np.uint8(headroom) < 2 * headroom) @ weights  # it wraps at white

        return np.concatenate([shares(strip) for strip in _strips(numbers)])

    def _bands(self, blocks: Indices, bands: Indices) -> Floats:
        if self.steps is not None:
            return blocks[:, bands] * self.steps[bands]
        return (luma_of(blocks).reshape(-1, 64) - 128) @ BASIS[bands].T


def _whole_blocks(colour: Pixels) -> Pixels:
    """H×W×C -> (rows, columns, 8, 8, C), a view."""
    rows, columns = len(colour) // 8, colour.shape[1] // 8
    whole = colour[: 8 * rows, : 8 * columns]
    return whole.reshape(rows, 8, columns, 8, colour.shape[2]).swapaxes(1, 2)


def _strips(numbers: Indices) -> list[Indices]:
    return np.array_split(numbers, len(numbers) // _STRIP_BLOCKS + 1)


def _taken(blocks: Indices, numbers: Indices) -> Indices:
    return blocks[np.divmod(numbers, blocks.shape[1])]
