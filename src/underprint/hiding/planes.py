"""Lossy coding of a picture to a size: its principal colour planes, as one grey AVIF.

AVIF's own 8-bit colour conversion stops at 45 to 50 dB. Planes fitted to the picture avoid it,
and are worth about 1 dB at the same size.
"""

import io
import math
import struct
from collections.abc import Callable

import numpy as np
from PIL import Image

from underprint.arrays import Floats, Pixels
from underprint.pictures import load

_MAX_SIDE, _MAX_SAMPLES = 32768, 170_000_000  # of what libavif and Pillow will decode
# Quantiser steps, in levels of the picture's samples.
_GOOD_STEP = 4.4  # about 46 dB on a busy photo
_FINEST, _COARSEST = 1, 56  # of AV1's quantisers, 0 to 63
_MAX_ENCODES = 6
_FILE_OVERHEAD = 400
_TILES = 2048  # of 8×8 pixels, from which sizes are predicted
_STRIP_PIXELS = 1 << 18
_SIZE = struct.Struct(">II")


def largest_scale(colour: Pixels) -> float:
    """The largest scale at which a picture's planes make a valid AVIF."""
    short, long = sorted(colour.shape[:2])
    side = max(long, short * colour.shape[2])
    return min(_MAX_SIDE / side, math.sqrt(_MAX_SAMPLES / colour.size))


def encode_planes(colour: Pixels, budget: int, limit: int) -> bytes | None:
    """About `budget` bytes, or up to `limit` if the picture needs them; None if it cannot fit."""
    tiles = _sample_tiles(colour)
    axes = _principal_axes(tiles)
    low, high = _extent(colour, axes)
    full_gain = min(1, 255 / max((high - low).max(), 1))
    finest, coarsest = _step(_FINEST) / full_gain, _step(_COARSEST) / full_gain
    predicted = _size_model(tiles @ axes, colour.size)
    if predicted(coarsest) > 2 * limit:
        return None
    correction = 1.0  # of the model, by the last encode

    def step_for(size: float) -> float:
        return _bisect(lambda step: correction * predicted(step) <= size, finest, coarsest)

    def aim(margin: float) -> float:
        return max(step_for(limit * (1 - margin)), min(_GOOD_STEP, step_for(budget)))

    # Large pictures take seconds an encode, so they aim lower and settle sooner.
    margin, tolerance = (0.01, 1.04) if colour.size < 4_000_000 else (0.05, 1.3)
    step, best = aim(margin), None
    for attempt in range(1, _MAX_ENCODES + 1):
        # AV1's finest steps are 10 to 30% apart. Fading the planes reaches the ones between.
        quantiser = max(q for q in range(_COARSEST + 1) if _step(q) <= step * full_gain * 1.001)
        data = _encode(colour, axes, low, min(full_gain, _step(quantiser) / step), quantiser)
        correction = len(data) / predicted(step)
        if len(data) > limit:
            if best or step >= coarsest:
                break
            margin *= 2
            step = coarsest if attempt == _MAX_ENCODES - 1 else aim(margin)
            continue
        best, wanted = data, aim(margin)
        if step <= wanted * tolerance and wanted <= step * 1.15:
            break
        step = wanted
    return best


def decode_planes(data: bytes, channels: int) -> Pixels:
    """H×W×channels. Raises ValueError or struct.error if the parts do not agree."""
    width, height = _SIZE.unpack_from(data)
    end = _SIZE.size + 4 * channels * (channels + 1)
    mix = np.frombuffer(data[_SIZE.size : end], ">f4").reshape(channels + 1, channels)
    if not (np.abs(mix) < 1e4).all():
        raise ValueError("the colour matrix is out of range")
    stack = load(data[end:]).colour[..., 0]
    planes = np.dstack(np.split(stack, channels, axis=0 if height <= width else 1))
    if planes.shape[:2] != (height, width):
        raise ValueError("the planes are of another size")
    return _mixed(planes, mix[:-1].astype(np.float32), mix[-1].astype(np.float32))


def _encode(colour: Pixels, axes: Floats, low: Floats, gain: float, quantiser: int) -> bytes:
    height, width = colour.shape[:2]
    planes = _mixed(colour, axes * np.float32(gain), -low * np.float32(gain))
    stack = np.concatenate(np.moveaxis(planes, 2, 0), axis=0 if height <= width else 1)
    file = io.BytesIO()
    Image.fromarray(stack).save(
        file,
        "AVIF",
        quality=round(100 - quantiser * 100 / 63),
        speed=6 if colour.size < 1_500_000 else 8 if colour.size < 6_000_000 else 9,
        subsampling="4:0:0",
        advanced={"tune": "psnr"},
    )
    mix = np.vstack([axes.T / gain, low @ axes.T]).astype(">f4")
    return _SIZE.pack(width, height) + mix.tobytes() + file.getvalue()


def _step(quantiser: int) -> float:
    """A close fit to AV1's table of steps."""
    return (7 + 4 * quantiser) / 8 if quantiser <= 24 else 13 * math.exp(0.07 * (quantiser - 24))


def _bisect(fits: Callable[[float], bool], low: float, high: float) -> float:
    """The finest step that fits, or `high`."""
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


def _size_model(tiles: Floats, samples: int) -> Callable[[float], float]:
    """Step -> bytes, from the tiles' cosine transforms. Within about 5% on photos."""
    cosines = np.cos(np.pi / 8 * np.outer(np.arange(8), np.arange(8) + 0.5)).astype(np.float32) / 2
    cosines[0] /= math.sqrt(2)
    energy = (cosines @ np.moveaxis(tiles, 3, 1) @ cosines.T).reshape(-1, 64) ** 2
    energy[:, 0] = energy[:, 1]  # the mean is predicted from the neighbours
    # A histogram in quarter octaves, because the model is called a hundred times.
    counts = np.bincount(np.rint(4 * np.log2(1 + 16 * energy)).astype(np.intp).ravel())
    energies, shares = (2 ** (np.arange(len(counts)) / 4) - 1) / 16, counts / counts.sum()

    def size(step: float) -> float:
        bits = np.log2(1 + (15.4 * energies / step**2) ** 2.7) / 4  # fitted to AV1 on photos
        return _FILE_OVERHEAD + samples * float(shares @ bits) / 8

    return size


def _extent(colour: Pixels, axes: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest value along each axis."""
    strips = (
        axes.T @ strip.reshape(-1, len(axes)).T.astype(np.float32) for strip in _strips(colour)
    )
    lows, highs = zip(*((strip.min(axis=1), strip.max(axis=1)) for strip in strips), strict=True)
    return np.min(lows, axis=0), np.max(highs, axis=0)


def _mixed(colour: Pixels, matrix: Floats, offset: Floats) -> Pixels:
    """`colour @ matrix + offset`, rounded."""
    result = np.empty(colour.shape, np.uint8)
    for strip, target in zip(_strips(colour), _strips(result), strict=True):
        values = strip.reshape(-1, len(matrix)).astype(np.float32) @ matrix + offset
        target[:] = np.rint(values).clip(0, 255).reshape(target.shape)
    return result


def _strips(colour: Pixels) -> list[Pixels]:
    rows = max(1, _STRIP_PIXELS // colour.shape[1])
    return [colour[top : top + rows] for top in range(0, len(colour), rows)]
