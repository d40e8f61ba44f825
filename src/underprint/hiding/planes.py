"""Lossy coding of a picture to a size: its principal colour planes, each as a grey AVIF.

AVIF's own 8-bit colour conversion stops at 45 to 50 dB. Planes fitted to the picture avoid it,
and are worth over 1 dB at the same size.
"""

import io
import math
import struct
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from PIL import Image

from underprint.arrays import Floats, Pixels
from underprint.coding.chunks import chunks
from underprint.coding.deflate import deflate, inflate
from underprint.hiding.parts import open_part
from underprint.pictures.jpeg.dct import BASIS

_MAX_SIDE, _MAX_PIXELS = 32768, 170_000_000  # that libavif and Pillow will decode
_FINEST, _COARSEST = 1, 62  # of AV1's quantisers, 0 to 63
# A close fit to AV1's step for each quantiser.
_STEPS = np.array(
    [(7 + 4 * q) / 8 if q <= 24 else 13 * math.exp(0.07 * (q - 24)) for q in range(_COARSEST + 1)]
)
_UNIT = 4096  # of the colour matrix: so coarse that every sum is exact in a float32
_MAX_GAIN = 2  # stretching a faint plane further saves no more rounding error

# Quantiser steps are in levels of the picture's samples.
_GOOD_STEP = 4.4  # about 46 dB on a busy photo
_SMALL_PICTURE = 500_000  # pixels
_MAX_ENCODES = 6

_TILES = 2048  # of 8×8 pixels, from which sizes are predicted
_FILE_OVERHEAD = 120


def largest_scale(colour: Pixels) -> float:
    """The largest scale at which a picture's planes make valid AVIF files."""
    height, width = colour.shape[:2]
    return min(_MAX_SIDE / max(height, width), math.sqrt(_MAX_PIXELS / (height * width)))


def encode_planes(colour: Pixels, budget: int, limit: int) -> bytes | None:
    """About `budget` bytes, or up to `limit` if the picture needs them; None if it cannot fit."""
    planes = _Planes(colour)
    if planes.predicted_size(planes.coarsest) > 2 * limit:
        return None
    correction = 1.0  # of the prediction, by the last encode

    def step_for(size: float) -> float:
        return _finest_step(planes, lambda step: correction * planes.predicted_size(step) <= size)

    def aim() -> float:
        return max(step_for(limit * (1 - margin)), min(_GOOD_STEP, step_for(budget)))

    # Large pictures take seconds an encode, so they aim lower and settle sooner.
    pixels = colour.shape[0] * colour.shape[1]
    margin, tolerance = (0.005, 1.03) if pixels < _SMALL_PICTURE else (0.05, 1.3)
    step, best = aim(), None
    speed = 9 if pixels > 4 * _SMALL_PICTURE else 7
    for attempt in range(1, _MAX_ENCODES + 1):
        data = planes.encode(step, speed)
        correction = len(data) / planes.predicted_size(step)
        if len(data) <= limit:
            best, wanted = data, aim()
            if step <= wanted * tolerance and wanted <= step * 1.15:
                break
            step = wanted
        elif best or step >= planes.coarsest:
            break
        else:
            margin = min(2 * margin, 0.3)
            step = planes.coarsest if attempt == _MAX_ENCODES - 1 else aim()
    return best


def decode_planes(data: bytes, channels: int) -> Pixels:
    """H×W×channels. Raises ValueError, struct.error or InputError if `data` is malformed."""
    header = _header(channels)
    numbers, files = header.unpack_from(data), inflate(data[header.size :])
    mix = np.array(numbers[channels:], np.float32).reshape(channels + 1, channels) / _UNIT
    ends = np.cumsum([0, *numbers[:channels]])
    planes = [open_part(files[start:end], "AVIF").colour[..., 0] for start, end in pairwise(ends)]
    return _mixed(np.dstack(planes), mix[:-1], mix[-1])


def _header(channels: int) -> struct.Struct:
    """Each plane's size in bytes, then the matrix and the offset that turn planes into colours."""
    return struct.Struct(f">{channels}I{channels**2}h{channels}i")


class _Planes:
    """A picture along orthonormal colour axes, so that one step is best for every plane."""

    def __init__(self, colour: Pixels) -> None:
        self._colour = colour
        tiles = _sample_tiles(colour)
        self._axes = _principal_axes(tiles)
        self._energies, self._shares = _spectrum(tiles @ self._axes)
        self._low, high = _extent(colour, self._axes)
        self._full_gains = 255 / np.maximum(high - self._low, 255 / _MAX_GAIN)
        self.finest, self.coarsest = _STEPS[[_FINEST, _COARSEST]] / self._full_gains.min()

    def predicted_size(self, step: float) -> float:
        """In bytes. The curve is fitted to AV1 on photos, where it is good to about 5%."""
        bits = self._shares @ np.log2(1 + (15.4 * self._energies / step**2) ** 2.7) / 4
        return float(len(self._axes) * _FILE_OVERHEAD + self._colour.size * bits / 8)

    def encode(self, step: float, speed: int) -> bytes:
        # AV1's finest steps are 10 to 30% apart. Fading a plane reaches the ones between.
        quantisers = _STEPS.searchsorted(step * self._full_gains * 1.001) - 1
        gains = np.minimum(self._full_gains, _STEPS[quantisers] / step).astype(np.float32)
        planes = np.moveaxis(_mixed(self._colour, self._axes * gains, -self._low * gains), 2, 0)
        files = [_avif(*pair, speed) for pair in zip(planes, quantisers, strict=True)]
        matrix = np.rint(_UNIT * (self._axes / gains).T)
        # The offset makes up for the matrix's rounding, at the middle of each plane.
        offset = np.rint(_UNIT * self._axes @ (self._low + 128 / gains) - 128 * matrix.sum(axis=0))
        numbers = map(int, [*map(len, files), *matrix.ravel(), *offset])
        # The files start alike, which is 5% of a small picture.
        return _header(len(files)).pack(*numbers) + deflate(b"".join(files))


def _avif(plane: Pixels, quantiser: int, speed: int) -> bytes:
    file, quality = io.BytesIO(), round(100 - int(quantiser) * 100 / 63)
    Image.fromarray(plane).save(
        file, "AVIF", quality=quality, speed=speed, subsampling="4:0:0", advanced={"tune": "psnr"}
    )
    return file.getvalue()


def _finest_step(planes: _Planes, fits: Callable[[float], bool]) -> float:
    low, high = planes.finest, planes.coarsest
    for _ in range(12):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if fits(middle) else (middle, high)
    return high


def _sample_tiles(colour: Pixels) -> Floats:
    """(tiles, 8, 8, C), spread over the picture."""
    height, width = colour.shape[:2]
    down, across = -(-height // 8), -(-width // 8)
    count = min(_TILES, down * across)
    row, column = np.divmod(np.arange(count) * (down * across) // count, across)
    rows = np.minimum(8 * row[:, None, None] + np.arange(8)[:, None], height - 1)
    # The shift keeps the tiles from lining up in a few columns.
    columns = np.minimum(8 * ((column + row) % across)[:, None, None] + np.arange(8), width - 1)
    return colour[rows, columns].astype(np.float32)


def _principal_axes(tiles: Floats) -> Floats:
    """(C, C), orthonormal columns. Detail takes the bits, so they are fitted to differences."""
    detail = np.concatenate(
        [np.diff(tiles, axis=axis).reshape(-1, tiles.shape[3]) for axis in (1, 2)]
    )
    return np.linalg.eigh(detail.T @ detail)[1].astype(np.float32)


def _spectrum(tiles: Floats) -> tuple[Floats, Floats]:
    """A histogram of the tiles' squared cosine coefficients: the bins' values, and their shares."""
    energy = (np.moveaxis(tiles, 3, 1).reshape(-1, 64) @ BASIS.T) ** 2
    energy[:, 0] = energy[:, 1]  # the mean is predicted from the neighbours
    counts = np.bincount(np.rint(4 * np.log2(1 + 16 * energy)).astype(np.intp).ravel())
    return (2 ** (np.arange(len(counts)) / 4) - 1) / 16, counts / counts.sum()


def _extent(colour: Pixels, axes: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest value along each axis."""
    parts = (colour[rows].reshape(-1, len(axes)) for rows in chunks(len(colour), colour[0].size))
    strips = (axes.T @ part.T.astype(np.float32) for part in parts)
    lows, highs = zip(*((strip.min(axis=1), strip.max(axis=1)) for strip in strips), strict=True)
    return np.min(lows, axis=0), np.max(highs, axis=0)


def _mixed(colour: Pixels, matrix: Floats, offset: Floats) -> Pixels:
    """`colour @ matrix + offset`, rounded."""
    result = np.empty(colour.shape, np.uint8)
    for rows in chunks(len(colour), colour[0].size):
        values = colour[rows].reshape(-1, len(matrix)).astype(np.float32) @ matrix + offset
        result[rows] = np.rint(values).clip(0, 255).reshape(-1, *colour.shape[1:])
    return result
