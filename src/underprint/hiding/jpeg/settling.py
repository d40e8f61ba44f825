"""Moving blocks onto the lattice so that they are still there once decoded, rounded and clipped.

Blocks are (blocks, C, 64): coefficients of grey or full-size YCbCr, with steps of 1.
"""

import numpy as np

from underprint.arrays import Flags, Floats, Indices, Trits
from underprint.hiding.jpeg.lattice import LUMA, Lattice
from underprint.pictures.jpeg.dct import BASIS

# How far a block that keeps failing is drawn back from black and white, in levels.
_MARGINS = 0, 0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 34, 48, 64, 96, 127
_GUARD = 0.3  # for decoders that round a little differently
_ITERATIONS = 6  # a block that needs more would be spoilt, and does better with a wider margin
_DITHER = 0.6
_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]], np.float32)
_FROM_RGB = np.linalg.inv(_TO_RGB)


def settle(cover: Indices, trits: Trits, lattice: Lattice) -> Indices:
    """Blocks near to `cover` whose cells, modulo 3, are `trits`: (blocks, bands)."""
    blocks = cover.astype(np.float32)
    cells = _nearest_cells(blocks[:, 0, lattice.bands], trits, lattice)
    blocks[:, 0, lattice.bands] = _targets(cells, lattice)
    failed = np.flatnonzero(~_hold(blocks, cells, lattice))
    # Fresh rounding errors for each try.
    noise = np.random.default_rng(0)
    for margin in _MARGINS:
        if not len(failed):
            break
        start = _samples(cover[failed].astype(np.float32)).clip(margin - 128, 127 - margin)
        cells = _nearest_cells(_bands(start, lattice), trits[failed], lattice)
        targets = _targets(cells, lattice)
        moved = _coefficients(_projected(start, targets, lattice))
        moved[:, 0, 1:] += _DITHER * (2 * noise.random((len(failed), 63), np.float32) - 1)
        moved[:, 0, lattice.bands] = targets
        blocks[failed] = moved = np.rint(moved)
        failed = failed[~_hold(moved, cells, lattice)]
    return blocks.astype(np.int16)


def _nearest_cells(values: Floats, trits: Trits, lattice: Lattice) -> Indices:
    steps = lattice.steps.astype(np.float32)
    return (trits + 3 * np.rint((values / steps - trits) / 3)).astype(np.int16)


def _targets(cells: Indices, lattice: Lattice) -> Floats:
    """Whole numbers: each cell's multiple of the step, or the next if that is near an edge."""
    low, high = lattice.safe_range(cells)
    multiples = cells * lattice.steps.astype(np.float32)
    return multiples.clip(np.ceil(low + 1), np.floor(high - 1))


def _projected(start: Floats, targets: Floats, lattice: Lattice) -> Floats:
    """The samples in range nearest to `start` that have these bands, by accelerated dual ascent."""
    patterns = BASIS[lattice.bands]
    # The change itself is grey. What clipping takes from it is made up where that costs least.
    start = start + ((targets - _bands(start, lattice)) @ patterns)[:, None]
    direction = LUMA[:, None] / (LUMA @ LUMA) if start.shape[1] == 3 else np.float32(1)
    push = ahead = np.zeros_like(targets)
    for iteration in range(_ITERATIONS):
        samples = start + direction * (ahead @ patterns)[:, None]
        samples.clip(-128, 127, out=samples)
        earlier, push = push, ahead + targets - _bands(samples, lattice)
        ahead = push + (push - earlier) * np.float32((iteration + 1) / (iteration + 3))
    return samples


def _hold(blocks: Floats, cells: Indices, lattice: Lattice) -> Flags:
    """Whether each block, decoded and transformed again as libjpeg does, is safe in its cells."""
    planes = np.rint(blocks.reshape(-1, 64) @ BASIS).clip(-128, 127).reshape(blocks.shape)
    luma = np.rint(_luma(np.rint(_mixed(_TO_RGB, planes)).clip(-128, 127)))
    values = luma @ BASIS[lattice.bands].T
    low, high = lattice.safe_range(cells)
    # The file's own coefficients are read too, and they cannot go past black or white.
    storable = np.abs(blocks[:, 0, lattice.bands] + 0.5) < 1024
    return (storable & (low + _GUARD < values) & (values < high - _GUARD)).all(axis=1)


def _samples(blocks: Floats) -> Floats:
    """Grey or RGB, less 128."""
    return _mixed(_TO_RGB, (blocks.reshape(-1, 64) @ BASIS).reshape(blocks.shape))


def _coefficients(samples: Floats) -> Floats:
    return (_mixed(_FROM_RGB, samples).reshape(-1, 64) @ BASIS.T).reshape(samples.shape)


def _bands(samples: Floats, lattice: Lattice) -> Floats:
    return _luma(samples) @ BASIS[lattice.bands].T


def _luma(samples: Floats) -> Floats:
    return samples[:, 0] if samples.shape[1] == 1 else LUMA @ samples


def _mixed(matrix: Floats, planes: Floats) -> Floats:
    return planes if planes.shape[1] == 1 else matrix @ planes
