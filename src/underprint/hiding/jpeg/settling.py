"""Moving blocks onto the lattice so that they are still there once decoded, rounded and clipped.

Blocks are (blocks, C, 64): coefficients of grey or full-size YCbCr, with steps of 1.
"""

import numpy as np

from underprint.arrays import Flags, Floats, Indices, Trits
from underprint.hiding.jpeg.spectrum import LUMA
from underprint.pictures.jpeg.dct import BASIS

# How far a block that keeps failing is drawn back from black and white, in levels.
_MARGINS = 0, 0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 34, 48, 64, 96, 127
_TOLERANCE = 1.2  # four times what rounding the pixels does
_ITERATIONS = 6  # a block that needs more would be spoilt, and does better with a wider margin
_DITHER = 0.6
_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]], np.float32)
_FROM_RGB = np.linalg.inv(_TO_RGB)


def settle(
    cover: Indices, trits: Trits, steps: Floats, bands: Indices, units: Floats, headroom: int
) -> Indices:
    """Blocks near to `cover` whose bands are these multiples of their steps, modulo 3.

    `trits` and `steps` are (blocks, bands). Each band is rounded to its item of `units`, the file's
    own steps. With a `headroom`, every sample of a block that carries anything keeps about that
    many levels from black and white.
    """
    blocks = cover.astype(np.float32)
    blocks[:, 0, bands] = targets = _nearest(blocks[:, 0, bands], trits, steps, units)
    holds = _hold(blocks, targets, bands)
    if headroom:
        peaks = np.abs(_samples(blocks) + 0.5).max(axis=(1, 2))
        holds &= (peaks < 128 - headroom) | ~targets.any(axis=1)
    failed = np.flatnonzero(~holds)
    # Fresh rounding errors for each try.
    noise = np.random.default_rng(0)
    for margin in _MARGINS:
        if not len(failed):
            break
        limit = max(0, 127 - headroom - margin)
        start = _samples(cover[failed].astype(np.float32)).clip(-1 - limit, limit)
        targets = _nearest(_bands(start, bands), trits[failed], steps[failed], units)
        moved = _coefficients(_projected(start, targets, bands, 127 - headroom))
        moved[:, 0, 1:] += _DITHER * (2 * noise.random((len(failed), 63), np.float32) - 1)
        moved[:, 0, bands] = targets
        blocks[failed] = moved = np.rint(moved)
        failed = failed[~_hold(moved, targets, bands)]
    return blocks.astype(np.int16)


def _nearest(values: Floats, trits: Trits, steps: Floats, units: Floats) -> Floats:
    return units * np.rint(steps / units * (trits + 3 * np.rint((values / steps - trits) / 3)))


def _projected(start: Floats, targets: Floats, bands: Indices, limit: int) -> Floats:
    """The samples in range nearest to `start` that have these bands, by accelerated dual ascent."""
    patterns = BASIS[bands]
    # The change itself is grey. What clipping takes from it is made up where that costs least.
    start = start + ((targets - _bands(start, bands)) @ patterns)[:, None]
    direction = LUMA[:, None] / (LUMA @ LUMA) if start.shape[1] == 3 else np.float32(1)
    push = ahead = np.zeros_like(targets)
    for iteration in range(_ITERATIONS):
        samples = start + direction * (ahead @ patterns)[:, None]
        samples.clip(-1 - limit, limit, out=samples)
        earlier, push = push, ahead + targets - _bands(samples, bands)
        ahead = push + (push - earlier) * np.float32((iteration + 1) / (iteration + 3))
    return samples


def _hold(blocks: Floats, targets: Floats, bands: Indices) -> Flags:
    """Whether each block, decoded and transformed again as libjpeg does, is still on target."""
    planes = np.rint(blocks.reshape(-1, 64) @ BASIS).clip(-128, 127).reshape(blocks.shape)
    luma = np.rint(_luma(np.rint(_mixed(_TO_RGB, planes)).clip(-128, 127)))
    is_near = np.abs(luma @ BASIS[bands].T - targets) < _TOLERANCE
    # The file's own coefficients are read too, and they cannot go past black or white.
    return np.asarray((is_near & (np.abs(targets) < 1024)).all(axis=1))


def _samples(blocks: Floats) -> Floats:
    """Grey or RGB, less 128."""
    return _mixed(_TO_RGB, (blocks.reshape(-1, 64) @ BASIS).reshape(blocks.shape))


def _coefficients(samples: Floats) -> Floats:
    return (_mixed(_FROM_RGB, samples).reshape(-1, 64) @ BASIS.T).reshape(samples.shape)


def _bands(samples: Floats, bands: Indices) -> Floats:
    return _luma(samples) @ BASIS[bands].T


def _luma(samples: Floats) -> Floats:
    return samples[:, 0] if samples.shape[1] == 1 else LUMA @ samples


def _mixed(matrix: Floats, planes: Floats) -> Floats:
    return planes if planes.shape[1] == 1 else matrix @ planes
