"""How close two pictures are."""

import math

import numpy as np

from underprint.arrays import Pixels
from underprint.pictures.samples import bands, tiles

ENOUGH_KEPT = 0.88
"""The share of a retouch that a file should keep."""

# Small enough to stay in the cache, and for 32-bit integers to hold the sum of squares.
_CHUNK = 1 << 15


def psnr(a: Pixels, b: Pixels, alpha: Pixels | None = None) -> float:
    """Peak signal-to-noise ratio in dB, or infinite. Pixels whose `alpha` is 0 do not count."""
    if a.shape != b.shape:
        raise ValueError(f"cannot compare shapes {a.shape} and {b.shape}")
    if alpha is None:
        squared_error, count = _squared_error(a, b), a.size
    else:
        masks = ((band, alpha[band] > 0) for band in bands(a))
        squared_error = sum(_squared_error(a[band][mask], b[band][mask]) for band, mask in masks)
        count = np.count_nonzero(alpha) * a[0, 0].size
    return 10 * math.log10(255**2 * count / squared_error) if squared_error else math.inf


def kept_share(original: np.ndarray, retouched: np.ndarray, saved: np.ndarray) -> float:
    """How much of the change from `original` to `retouched` is in `saved`, by projection.

    Each pixel is held to the change in its neighbours, so that dither does not count.
    """
    before = tiles(original, 6).astype(np.float32)
    wanted, found = (tiles(samples, 6) - before for samples in (retouched, saved))
    wanted, found = np.broadcast_arrays(wanted, found)
    around = wanted[:-2, 1:-1] + wanted[2:, 1:-1] + wanted[1:-1, :-2] + wanted[1:-1, 2:]
    whole, kept = (float(np.sum(around * change[1:-1, 1:-1])) for change in (wanted, found))
    return kept / whole if whole > 0 else 1


def _squared_error(a: Pixels, b: Pixels) -> int:
    first, second = a.reshape(-1), b.reshape(-1)
    total = 0
    for start in range(0, a.size, _CHUNK):
        span = slice(start, start + _CHUNK)
        error = np.subtract(first[span], second[span], dtype=np.int32)
        total += int(np.einsum("i,i", error, error))
    return total
