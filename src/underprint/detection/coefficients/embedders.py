"""The changes that other tools make to a JPEG's coefficients, simulated. None carries a message.

Each changes its `Quantised` in place.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from underprint.arrays import Floats, Indices
from underprint.coding.distortion import census, optimum
from underprint.detection.coefficients.quantised import Quantised, to_samples
from underprint.hiding.jpeg.uerd import calmness
from underprint.pictures.jpeg.dct import BASIS

_PER_OCTAVE = 4  # classes of cost
_TABLE = np.outer(2 ** (np.arange(256) / _PER_OCTAVE), (0, 1, 1))
_DAUBECHIES_8 = np.array(
    [
        [0.0544158422, 0.3128715909, 0.6756307363, 0.5853546837],
        [-0.0158291053, -0.2840155430, 0.0004724846, 0.1287474266],
        [-0.0173693010, -0.0440882539, 0.0139810279, 0.0087460940],
        [-0.0048703530, -0.0003917404, 0.0006754494, -0.0001174768],
    ]
).ravel()


@contextmanager
def _non_zero(jpeg: Quantised, first: int) -> Iterator[Indices]:
    """The values that are not 0, from this mode on. Changes to them are stored afterwards."""
    modes = [plane[..., first:] for plane in jpeg.planes]
    masks = [plane != 0 for plane in modes]
    parts = [plane[mask] for plane, mask in zip(modes, masks, strict=True)]
    yield (values := np.concatenate(parts))
    ends = np.cumsum([len(part) for part in parts])
    for plane, mask, part in zip(modes, masks, np.split(values, ends[:-1]), strict=True):
        plane[mask] = part


def _some(is_candidate: np.ndarray, count: float, rng: Generator) -> Indices:
    places = np.flatnonzero(is_candidate)
    return rng.choice(places, min(round(count), len(places)), replace=False, shuffle=False)


def steghide(jpeg: Quantised, share: float, rng: Generator) -> None:
    """At this share of its capacity. It swaps neighbouring values, nearly keeping the histogram."""
    changed = 0.172 * share  # it needs three coefficients for a bit, and half the bits fit already
    with _non_zero(jpeg, 0) as values:
        sizes = np.abs(values)
        ones, twos = sizes == 1, sizes == 2
        raised = changed * rng.uniform(0.58, 0.72) * ones.sum()
        lowered = min(raised * rng.uniform(0.7, 1), 4 * changed * twos.sum())
        odds = changed * np.array([0, 0, 0.05, 0.6, 1])[sizes.clip(0, 4)]
        moves = np.where(twos, 1, rng.choice((-1, 1), len(sizes))) * (rng.random(len(odds)) < odds)
        moves[_some(ones, raised, rng)] = 1
        moves[_some(twos, max(lowered, changed * twos.sum()), rng)] = -1
        values += (np.sign(values) * moves).astype(np.int16)


def outguess(jpeg: Quantised, share: float, rng: Generator) -> None:
    """At this share of its capacity. It replaces lowest bits, then restores the histogram."""
    with _non_zero(jpeg, 0) as values:
        places = values + 2048
        counts = np.bincount(places, minlength=4096).reshape(-1, 2)
        swaps = 0.18 * share * (counts.max(1) + rng.uniform(0, 0.5) * counts.min(1))
        odds = np.minimum(swaps, 0.9 * counts.min(1))[:, None] / counts.clip(1)
        values ^= rng.random(len(values)) < odds.ravel()[places]


def jsteg(jpeg: Quantised, share: float, rng: Generator, *, by_magnitude: bool = False) -> None:
    """Replace the lowest bits of this share of the values other than 0 and 1, scattered.

    Some later programs go `by_magnitude`, and so spare −1 too.
    """
    with _non_zero(jpeg, 1) as values:
        signs = np.sign(values) if by_magnitude else np.int16(1)
        flips = (rng.random(len(values)) < share / 2) & (signs * values != 1)
        values[:] = signs * (signs * values ^ flips)


def sequential_jsteg(jpeg: Quantised, share: float, rng: Generator) -> None:
    """As the first JSteg did, from the top of the picture down."""
    tops = [plane[: math.ceil(share * len(plane))] for plane in jpeg.planes]
    jsteg(Quantised(tops, jpeg.steps), 1, rng)


def nsf5(jpeg: Quantised, rate: float, rng: Generator) -> None:
    """Bits per non-zero AC coefficient, with an ideal code (Fridrich, Pevný and Kodovský, 2007)."""
    changed = np.linspace(1e-6, 0.5, 1000)
    entropies = -changed * np.log2(changed) - (1 - changed) * np.log2(1 - changed)
    with _non_zero(jpeg, 1) as values:
        _shrink(values, np.interp(rate, entropies, changed) * len(values), rng)


def f5(jpeg: Quantised, rate: float, rng: Generator) -> None:
    """The same with Hamming codes, and a new try when a value becomes 0 (Westfeld, 2001)."""
    with _non_zero(jpeg, 1) as values:
        lost = min(0.9, float((np.abs(values) == 1).sum()) / max(1, len(values)))
        bits = np.arange(1, 8)  # in each group
        changes = rate / bits * (1 - 0.5**bits) / (1 - lost)
        fits = rate / bits * (2**bits - 1) + lost * changes <= 1
        _shrink(values, changes[fits].min(initial=changes[0]) * len(values), rng)


def _shrink(values: Indices, count: float, rng: Generator) -> None:
    places = _some(values, count, rng)
    values[places] -= np.sign(values[places])


def uerd(jpeg: Quantised, rate: float, rng: Generator) -> None:
    """Bits per non-zero AC coefficient, with an ideal code."""
    levels = []
    for plane, steps in zip(jpeg.planes, jpeg.steps, strict=False):
        by_mode = np.rint(_PER_OCTAVE * np.log2(np.append(steps[1:3].mean(), steps[1:])))
        levels.append(calmness(plane, steps)[..., None] + by_mode.astype(np.uint8))
    _plus_minus_one(jpeg, levels, rate, rng)


def j_uniward(jpeg: Quantised, rate: float, rng: Generator) -> None:
    """The same, by the relative change of wavelets (Holub, Fridrich and Denemark, 2014)."""
    low = _DAUBECHIES_8[::-1]
    high = _DAUBECHIES_8 * (-1) ** np.arange(16)
    levels = []
    for plane, steps in zip(jpeg.planes, jpeg.steps, strict=False):
        samples = np.pad(to_samples(plane * steps.astype(np.float32)), 16, "symmetric")
        costs = np.zeros(plane.shape)
        for down, across in ((low, high), (high, low), (high, high)):
            ease = 1 / (np.abs(_filtered(samples, down, across)) + 2**-6)
            windows = sliding_window_view(ease, (24, 24))[8::8, 8::8][: len(plane), :-1]
            patterns = (np.pad(pattern.reshape(8, 8), 8) for pattern in BASIS)
            impacts = np.abs([_filtered(pattern, down, across) for pattern in patterns])
            costs += np.tensordot(windows, impacts, ((2, 3), (1, 2))) * steps
        levels.append(np.rint(_PER_OCTAVE * (np.log2(costs) + 8)).clip(0, 255).astype(np.uint8))
    _plus_minus_one(jpeg, levels, rate, rng)


def _filtered(samples: Floats, down: Floats, across: Floats) -> Floats:
    filtered = cv2.sepFilter2D(samples, -1, across, down, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(filtered, np.float32)


def _plus_minus_one(jpeg: Quantised, levels: list[Indices], rate: float, rng: Generator) -> None:
    bits = rate * jpeg.non_zero
    classes = np.concatenate([level.ravel() for level in levels], dtype=np.uint8)
    odds = optimum(_TABLE, census(classes), lambda ideal: ideal.bits >= bits).odds[:, 1]
    for plane, level in zip(jpeg.planes, levels, strict=True):
        draws, limits = rng.random(plane.shape, np.float32), odds.astype(np.float32)[level]
        plane += draws < limits
        plane -= 1 - draws < limits
