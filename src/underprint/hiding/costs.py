"""What a ±1 change costs in each sample of a picture: HILL, tempered as the rate rises.

A sample's class is its cost in quarter octaves (0 to 63), plus a flag if it is 0 or 255.
"""

from itertools import product

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.coding.chunks import chunks
from underprint.coding.distortion import CLASSES, Costs, census, optimum
from underprint.threads import map_on_cores

_LEVELS = 64
_LEVELS_PER_OCTAVE = 4
_CANNOT_RISE, _CANNOT_FALL = 64, 128
_TILE = 320
_REACH = 9  # pixels that HILL's three filters span on each side

# Crowding changes into textures makes more of them. Once over 27% of samples would change (53.8
# dB), a detector finds them wherever they lie, and it is better to make fewer.
_MAX_ADAPTIVE_SHARE = 0.27
_TEMPERS = np.linspace(1, 0, 11)


def even_costs(samples: Pixels) -> Costs:
    """Every change costs 1, unless it would leave the range 0 to 255."""
    classes = np.empty_like(samples)
    for part in chunks(len(samples)):
        classes[part] = (samples[part] == 255) * np.uint8(_CANNOT_RISE)
        classes[part] += (samples[part] == 0) * np.uint8(_CANNOT_FALL)
    return Costs(classes, cost_table(temper=0))


def cost_table(temper: float) -> Floats:
    """The costs of each class, raised to the power `temper`."""
    classes = np.arange(CLASSES)
    cost = 2 ** (temper * (classes % _LEVELS) / _LEVELS_PER_OCTAVE)
    rise = np.where(classes & _CANNOT_RISE, np.inf, cost)
    fall = np.where(classes & _CANNOT_FALL, np.inf, cost)
    return np.column_stack([np.zeros(CLASSES), rise, fall])


def tempered_costs(even: Costs, levels: Pixels, bits: int) -> Costs:
    """Costs as near to HILL's `levels` as the number of changes for `bits` allows.

    This uses up `even`.
    """
    classes = np.bitwise_or(even.classes, levels, out=even.classes)
    counts = census(classes)
    for temper in _TEMPERS:
        table = cost_table(temper)
        changes = optimum(table, counts, lambda ideal: ideal.bits >= bits).changes
        if changes <= _MAX_ADAPTIVE_SHARE * len(classes):
            break
    return Costs(classes, table)


def hill_levels(colour: Pixels) -> Pixels:
    """HILL's cost of each sample, channel by channel, in quarter octaves: H×W×C -> H×W×C.

    Li, Wang, Huang and Li, "A new cost function for spatial image steganography", ICIP 2014.
    """
    levels = np.empty_like(colour)

    def fill(corner: tuple[int, ...]) -> None:
        top, left = corner
        above, before = min(top, _REACH), min(left, _REACH)
        around = colour[top - above : top + _TILE + _REACH, left - before : left + _TILE + _REACH]
        tile = _hill(around)[above : above + _TILE, before : before + _TILE]
        levels[top : top + _TILE, left : left + _TILE] = tile

    map_on_cores(fill, list(product(*(range(0, side, _TILE) for side in colour.shape[:2]))))
    return levels


def _hill(colour: Pixels) -> Pixels:
    import cv2  # only hiding needs it

    taps, edge = np.array([-1, 2, -1], np.float32), cv2.BORDER_REFLECT
    residual = np.abs(cv2.sepFilter2D(colour, cv2.CV_16S, taps, taps, borderType=edge))
    activity = np.asarray(cv2.boxFilter(residual, cv2.CV_32F, (3, 3), borderType=edge), np.float32)
    activity += np.float32(1e-4)
    # Level 0 is a mean residual of 256, which only drawings exceed.
    cost = cv2.blur(np.divide(256, activity, out=activity), (15, 15), borderType=edge)
    logs = cv2.log(cost.clip(1, 2 ** ((_LEVELS - 1) / _LEVELS_PER_OCTAVE), out=cost))
    levels = cv2.convertScaleAbs(logs, alpha=_LEVELS_PER_OCTAVE / np.log(2))
    return np.asarray(levels, np.uint8).reshape(colour.shape)
