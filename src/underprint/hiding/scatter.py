"""An order of a picture's cells that needs no key and no sorting."""

import math

import numpy as np

from underprint.arrays import Indices


def scattered(total: int, count: int) -> Indices:
    """The first `count` of range(total), in an order of which every stretch is evenly spread."""
    stride = total * 618_034 // 1_000_000  # near the golden ratio
    while math.gcd(stride, total) != 1:
        stride += 1
    return np.arange(min(total, count), dtype=np.int64) * stride % total
