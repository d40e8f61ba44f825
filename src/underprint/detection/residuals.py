"""How a patch's samples differ from their neighbours, as the shares of some hundred classes.

The co-occurrences are those of SPAM (Pevný, Bas and Fridrich, 2010) and of the colour rich model
(Goljan, Fridrich and Cogranne, 2014). The other classes depend on how busy a neighbourhood is, so
that a few quiet pixels speak as clearly as a quiet patch.
"""

import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.detection.cells import PATCH
from underprint.native import kernel

_MOST = 63  # larger residuals share this one's class
_ERRORS = (1, 2, 3, 4, 6, 9, 16)  # of the prediction, in quarter levels
_ROUGHNESS = (1, 3, 6, 12, 28)  # of the four neighbours among themselves
_RANGES = (1, 2, 3, 5, 9)
_STEPS = (1, 2, 3, 4, 6, 10, 14, 19, 29, 36, 63)  # 16 and 32 stand out if low bits hold a picture
_CLASSES = np.stack(
    [np.digitize(np.arange(_MOST + 1), edges) for edges in (_ERRORS, _ROUGHNESS, _RANGES, _STEPS)]
).astype(np.uint8)
_ERROR, _ROUGH, _RANGE, _STEP = range(0, _CLASSES.size, _MOST + 1)
# Where each table begins, among a plane's counts.
_FIRSTS, _SECONDS, _PREDICTED, _PEAKS, _JUMPS, _COUNTS = 0, 125, 250, 298, 328, 340
_INSIDE = (PATCH - 4) ** 2


def _merger() -> Floats:
    """Counts -> shares. A run of three residuals is one class with its negative and its mirror."""
    runs = np.arange(125).reshape(5, 5, 5)
    alike = np.min([runs, 124 - runs, runs.T, 124 - runs.T], 0).ravel()
    classes = np.concatenate([alike, _SECONDS + alike, np.arange(_PREDICTED, _COUNTS)])
    return (classes[:, None] == np.unique(classes)).astype(np.float32) / _INSIDE


_MERGER = _merger()


def residual_shares(planes: Indices) -> Floats:
    """(..., 64, 64) contiguous int16 -> (..., classes)."""
    counts = np.zeros((planes.size // PATCH**2, _COUNTS), np.int32)
    _count_residuals(planes, len(counts), _CLASSES, counts)
    return (counts.astype(np.float32) @ _MERGER).reshape(*planes.shape[:-2], -1)


def tally(codes: Pixels, classes: int) -> Floats:
    """(..., n) contiguous codes, each under `classes` -> (..., classes) counts."""
    counts = np.zeros((*codes.shape[:-1], classes), np.int32)
    _tally(codes, codes.size // codes.shape[-1], codes.shape[-1], classes, counts)
    return counts.astype(np.float32)


@kernel
def _tally(codes: Pixels, rows: int, length: int, classes: int, counts: Indices) -> None:
    for row in range(rows):
        for at in range(row * length, (row + 1) * length):
            counts[row * classes + codes[at]] += 1


def _run(first: int, second: int, third: int) -> int:
    """Three residuals, each cut to ±2, as a number under 125."""
    return 25 * max(-2, min(first, 2)) + 5 * max(-2, min(second, 2)) + max(-2, min(third, 2)) + 62


@kernel
def _count_residuals(samples: Indices, planes: int, classes: Pixels, counts: Indices) -> None:
    for plane in range(planes):
        base = plane * _COUNTS
        for row in range(2, PATCH - 2):
            start = (plane * PATCH + row) * PATCH
            along = 1 if row & 2 else PATCH  # runs overlap so much that half of them will do
            for at in range(start + 2, start + PATCH - 2):
                centre = samples[at]
                a, b = samples[at - along] - samples[at - 2 * along], centre - samples[at - along]
                c, d = samples[at + along] - centre, samples[at + 2 * along] - samples[at + along]
                counts[base + _FIRSTS + _run(a, b, c)] += 1
                counts[base + _SECONDS + _run(b - a, c - b, d - c)] += 1
                counts[base + _JUMPS + classes[_STEP + min(abs(c), _MOST)]] += 1

                north, south = samples[at - PATCH], samples[at + PATCH]
                west, east = samples[at - 1], samples[at + 1]
                falling = samples[at - PATCH - 1] + samples[at + PATCH + 1]
                rising = samples[at - PATCH + 1] + samples[at + PATCH - 1]
                error = 4 * centre - 2 * (north + south + west + east) + falling + rising
                rough = 2 * abs(north + south - west - east) + abs(falling - rising)
                rough += abs(north - south) + abs(west - east)
                kind = 8 * classes[_ROUGH + min(rough, _MOST)]
                counts[base + _PREDICTED + kind + classes[_ERROR + min(abs(error), _MOST)]] += 1

                high = max(max(north, south), max(west, east))
                low = min(min(north, south), min(west, east))
                peak = max(-1, min(max(centre - high, low - centre), 3)) + 1
                counts[base + _PEAKS + 5 * classes[_RANGE + min(high - low, _MOST)] + peak] += 1
