"""How close two pictures are."""

import math

import numpy as np

from underprint.arrays import Pixels

# Small enough to stay in the cache, and for 32-bit integers to hold the sum of squares.
_CHUNK = 1 << 15


def psnr(a: Pixels, b: Pixels) -> float:
    """Peak signal-to-noise ratio over all samples, in dB; infinite for equal arrays."""
    if a.shape != b.shape:
        raise ValueError(f"cannot compare shapes {a.shape} and {b.shape}")
    first, second = a.reshape(-1), b.reshape(-1)
    squared_error = 0
    for start in range(0, a.size, _CHUNK):
        span = slice(start, start + _CHUNK)
        error = np.subtract(first[span], second[span], dtype=np.int32)
        squared_error += int(np.einsum("i,i", error, error))
    return 10 * math.log10(255**2 * a.size / squared_error) if squared_error else math.inf
