"""The cosine transform of an 8×8 block."""

import numpy as np

from underprint.arrays import Floats


def _basis() -> Floats:
    cosines = np.cos(np.pi / 8 * np.outer(np.arange(8), np.arange(8) + 0.5)) / 2
    cosines[0] /= np.sqrt(2)
    row, column = np.divmod(np.arange(64), 8)
    zigzag = np.lexsort((np.where((row + column) % 2, row, column), row + column))
    return np.kron(cosines, cosines)[zigzag].astype(np.float32)


BASIS = _basis()
"""(64, 64): each coefficient's pattern of pixels, in zigzag order. It is orthonormal."""
