"""What each move on the lattice costs.

Every place in use is rounded to the lattice, changed or not, and a change is cheap for a value that
lay near the next cell. A class is a weight in third octaves, and where the value lay in its cell.
"""

import numpy as np

from underprint.arrays import Floats, Indices
from underprint.coding.distortion import CLASSES, FIXED, Costs
from underprint.hiding.jpeg.lattice import Lattice
from underprint.hiding.jpeg.spectrum import Spectrum

_LEVELS, _PER_OCTAVE, _OFFSETS = 36, 3, 7
_LEVEL, _OFFSET = np.divmod(np.arange(CLASSES), _OFFSETS)
_WEIGHT, _LEAN = 2 ** (_LEVEL / _PER_OCTAVE), (_OFFSET + 0.5) / _OFFSETS - 0.5
TABLE = _WEIGHT[:, None] * np.column_stack([0 * _LEAN, 1 - 2 * _LEAN, 1 + 2 * _LEAN])
TABLE[FIXED, 1:] = np.inf

_HEADROOM = 4  # levels
_CLIPPED_WEIGHT = 3.0  # a white block has to darken before it can carry anything


def lattice_costs(values: Floats, weights: Floats, lattice: Lattice) -> Costs:
    """For (bands, rows) values, flattened, from a weight of at least 1 for each row."""
    steps = lattice.steps[:, None]
    octaves = np.log2(weights, dtype=np.float32) + 2 * np.log2(steps / steps.min())
    levels = np.rint(_PER_OCTAVE * octaves).clip(max=_LEVELS - 1).astype(np.uint8)
    lean = values / steps - np.rint(values / steps)
    offsets = ((lean + 0.5) * _OFFSETS).clip(0, _OFFSETS - 1).astype(np.uint8)
    return Costs((levels * _OFFSETS + offsets).ravel(), TABLE)


def clipping_weights(spectrum: Spectrum, numbers: Indices) -> Floats:
    """How many times its own error a change makes in each of these blocks."""
    return 1 + (_CLIPPED_WEIGHT - 1) * spectrum.clipped(numbers, _HEADROOM) ** 2
