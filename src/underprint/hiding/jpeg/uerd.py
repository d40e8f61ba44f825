"""What a ±1 change to a JPEG coefficient costs: UERD, blended with squared error as the rate rises.

Guo, Ni, Su, Tang and Shi, "Using statistical image model for JPEG steganography: uniform embedding
revisited", IEEE TIFS 2015. A class is a cost in quarter octaves, and a limit if there is one.
"""

from collections.abc import Callable

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding.chunks import chunks
from underprint.coding.distortion import CLASSES, Costs, Optimum, census, optimum, uniform_census
from underprint.hiding.jpeg.run import Run

_LEVELS, _PER_OCTAVE = 85, 4
_CANNOT_RISE, _CANNOT_FALL = _LEVELS, 2 * _LEVELS
_LARGEST = 1023  # that Huffman coding allows
_CALMS, _BUSIEST = 49, 2.0**13
_LEAST_PSNR = 38.0  # that an ideal code would leave, in the file's own components
_ADAPTIVE_ERROR = 0.73  # of that, since a real code makes more changes
_BLENDS = np.linspace(0, 1, 9)
_CODE_EFFICIENCY = 0.9


def _table() -> Floats:
    limit, level = np.divmod(np.arange(CLASSES), _LEVELS)
    cost = 2 ** (level / _PER_OCTAVE)
    rise, fall = (np.where(limit & bit, np.inf, cost) for bit in (1, 2))
    return np.column_stack([np.zeros(CLASSES), rise, fall])


TABLE = _table()


def calmness(plane: Indices, steps: Indices) -> Trits:
    """How far each block's energy, with its neighbours', is below the busiest, in quarter octaves.

    (rows, columns, 64) -> (rows, columns).
    """
    weights = np.append(0, steps[1:]).astype(np.float32)
    strips = (plane[rows] for rows in chunks(len(plane), plane[0].size))
    own = np.vstack([np.abs(strip, dtype=np.float32) @ weights for strip in strips])
    padded = np.pad(own, 1, "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    energy = 0.75 * own + 0.25 * (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:])
    octaves = np.log2(_BUSIEST / np.maximum(energy, 1))
    return np.rint(_PER_OCTAVE * octaves).clip(0, _CALMS - 1).astype(np.uint8)


def limited(run: Run) -> Floats:
    """How many of the run's coefficients have each limit, as a census of classes."""
    if max(run.jpeg.blocks.max(), -run.jpeg.blocks.min()) < _LARGEST:  # most files
        return uniform_census(run.size)
    return census(_limits(run.values(run.size)))


def most_bits(run: Run) -> int:
    """The payload at which even the least squared error starts to show."""
    counts = np.repeat([plane[..., 0].size for plane in run.planes], 64).reshape(-1, 64, 1)
    by_class, error = _census(run, _levels(run, blend=1)[..., :1], counts)
    ideal = optimum(TABLE, by_class, lambda ideal: error(ideal) >= 1)
    return int(_CODE_EFFICIENCY * ideal.bits)


def uerd_costs(run: Run, values: Indices, bits: int) -> Costs:
    """For the span of these `values`, as near to UERD as the error that it makes allows."""
    calm = [calmness(*pair).ravel() for pair in zip(run.planes, run.jpeg.steps, strict=True)]
    stretches = list(run.stretches(len(values)))
    shares = [np.bincount(blocks, minlength=_CALMS) / len(blocks) for blocks in calm]
    counts = np.zeros((*run.errors.shape, _CALMS))
    for component, place, at in stretches:
        counts[component, place] = shares[component] * (at.stop - at.start)

    for blend in _BLENDS:
        levels = _levels(run, blend)
        by_class, error = _census(run, levels, counts)
        ideal = optimum(TABLE, by_class, lambda ideal: ideal.bits >= bits)
        if error(ideal) <= _ADAPTIVE_ERROR:
            break
    classes = _limits(values)
    for component, place, at in stretches:
        classes[at] += levels[component, place].take(calm[component][: at.stop - at.start])
    return Costs(classes, TABLE)


def _census(
    run: Run, levels: Trits, counts: Floats | Indices
) -> tuple[Floats, Callable[[Optimum], float]]:
    """The size of each class, and an embedding's squared error as a share of the most allowed."""
    frame = run.jpeg.frame
    allowed = frame.width * frame.height * 255**2 / 10 ** (_LEAST_PSNR / 10)
    errors = np.bincount(levels.ravel(), (counts * run.errors[..., None]).ravel(), CLASSES)
    sizes = np.bincount(levels.ravel(), counts.ravel(), CLASSES).astype(np.float64)
    return sizes, lambda ideal: float(errors @ (1 - ideal.odds[:, 0]) / allowed)


def _levels(run: Run, blend: float) -> Trits:
    """(components, 64, calmness). At a `blend` of 0 they are UERD's, and at 1 the squared error."""
    steps = run.jpeg.steps.astype(np.float64)
    steps[:, 0] = steps[:, 1:3].mean(axis=1)
    uerd = _PER_OCTAVE * np.log2(steps)[..., None] + np.arange(_CALMS)
    levels = (1 - blend) * uerd + blend * _PER_OCTAVE * np.log2(run.errors)[..., None]
    return np.rint(levels - levels.min()).clip(max=_LEVELS - 1).astype(np.uint8)


def _limits(values: Indices) -> Trits:
    """The classes of the lowest cost, which say only what is forbidden."""
    classes = (values >= _LARGEST) * np.uint8(_CANNOT_RISE)
    classes += (values <= -_LARGEST) * np.uint8(_CANNOT_FALL)
    return classes
