"""StegExpose's four estimates of the rate of LSB replacement, and their fusion (Boehm, 2014).

Each takes H×W×C samples, and is NaN where the picture leaves it undefined.
"""

import math
from statistics import fmean

import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.threads import map_on_cores

_PIECE = 1 << 16  # samples; small enough that every temporary stays in the cache
_CHECKPOINT = 1024
_FREEDOM = 127
_MOST_PIXELS = 1 << 20
_BAND = 16  # rows


def classical_scores(colour: Pixels) -> dict[str, float]:
    """The four estimates, from 0 to 1, and the mean of those that are defined."""
    colour = _sampled(colour)
    counted = np.sum(map_on_cores(_counts, _pieces(colour)), 0, float)
    pairs, groups = counted[..., :5], counted[..., 5:]
    estimates = {
        "primary_sets": _primary_sets(*pairs[0, 0]),
        "chi_square": _chi_square(colour.ravel()),
        "sample_pairs": _mean([_sample_pairs(*counts) for counts in pairs.sum(1)]),
        "rs": _mean([abs(_rs(*counts)) for counts in groups.reshape(-1, 4)]),
    }
    scores = {name: float(np.minimum(abs(value), 1)) for name, value in estimates.items()}
    return {**scores, "fusion": _mean(list(scores.values()))}


def _sampled(colour: Pixels) -> Pixels:
    """A large picture's bands of rows, evenly spaced from the first."""
    if (step := math.ceil(colour.shape[0] * colour.shape[1] / _MOST_PIXELS)) <= 1:
        return colour
    return colour[np.arange(len(colour)) // _BAND % step == 0]


def _mean(values: list[float]) -> float:
    return fmean([value for value in values if not math.isnan(value)] or [math.nan])


def _pieces(colour: Pixels) -> list[Pixels]:
    """Parts that start on even rows and columns, and overlap by one of each."""
    height, width = colour.shape[:2]
    columns = min(width + width % 2, _PIECE // 32)
    rows = _PIECE // columns & ~1
    return [
        colour[top : top + rows + 1, left : left + columns + 1]
        for top in range(0, height, rows)
        for left in range(0, width, columns)
    ]


def _counts(piece: Pixels) -> Indices:
    """(channels, 2, 9): five counts of pairs, then four of groups."""
    planes = piece.transpose(2, 0, 1).astype(np.int16, order="C")
    return np.array([np.hstack([_pair_counts(plane), _group_counts(plane)]) for plane in planes])


def _pair_counts(piece: np.ndarray) -> list[list[int]]:
    """Dumitrescu, Wu and Wang's P, X, Y, Z and W, for disjoint pairs across and then down.

    The row or column that a piece shares with the next is odd one out, and is left to that piece.
    """
    rows, columns = (side & ~1 for side in piece.shape)
    even = piece[:rows, :columns]
    counts = []
    for u, v in ((even[:, ::2].copy(), even[:, 1::2].copy()), (even[::2], even[1::2])):
        equal, close = np.count_nonzero(u == v), np.count_nonzero(u ^ v == 1)
        x = np.count_nonzero((v - u) * (1 - 2 * (v & 1)) > 0)
        counts.append([u.size, x, u.size - x - equal, equal, close])
    return np.array(counts).tolist()


def _primary_sets(pairs: float, x: float, y: float, z: float, w: float) -> float:
    return min(_roots((w + z) / 2, 2 * x - pairs, y - x), default=math.nan)


def _sample_pairs(pairs: float, x: float, y: float, z: float, w: float) -> float:
    if roots := _roots((w + z) / 2, 2 * x - pairs, y - x):
        return min(roots, key=abs)
    return (y - x) / (2 * x - pairs) if 2 * x != pairs else math.nan


def _roots(a: float, b: float, c: float) -> list[float]:
    if a == 0:
        return [-c / b] if b else []
    square = b * b - 4 * a * c
    return [(-b + sign * math.sqrt(square)) / (2 * a) for sign in (-1, 1)] if square >= 0 else []


def _group_counts(piece: np.ndarray) -> list[list[int]]:
    """Fridrich, Goljan and Du's regular less singular 2×2 groups, overlapping and then disjoint.

    Each is counted under the positive and the negative flip, before and after every lowest bit is
    inverted, and summed over the two diagonal masks.
    """
    inverted = piece ^ 1
    counts = np.zeros((2, 4), int)
    for state, (plain, flipped) in enumerate(((piece, inverted), (inverted, piece))):
        before = _roughness(plain, plain)
        for flip, changed in enumerate((flipped, 2 * plain - flipped)):
            for after in (_roughness(changed, plain), _roughness(plain, changed)):
                for layout, change in enumerate((rise := after - before, rise[::2, ::2].copy())):
                    regular, singular = np.count_nonzero(change > 0), np.count_nonzero(change < 0)
                    counts[layout, 2 * state + flip] += regular - singular
    return counts.tolist()


def _roughness(falling: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """The sum over each 2×2 group's edges, taking its two diagonals from different pictures."""
    a, b, c, d = falling[:-1, :-1], rising[:-1, 1:], rising[1:, :-1], falling[1:, 1:]
    return abs(a - b) + abs(a - c) + abs(d - b) + abs(d - c)


def _rs(d0: float, n0: float, d1: float, n1: float) -> float:
    roots = _roots(2 * (d1 + d0), n0 - n1 - d1 - 3 * d0, d0 - n0)
    z = min(roots, key=abs, default=math.nan)
    return z / (z - 0.5) if z != 0.5 else math.nan


def _chi_square(samples: Pixels) -> float:
    """Westfeld and Pfitzmann's p-value for ever longer runs from the first sample, averaged."""
    checkpoints = len(samples) // _CHECKPOINT - 1
    if checkpoints < 1:
        return math.nan
    runs = samples[: checkpoints * _CHECKPOINT].reshape(checkpoints, _CHECKPOINT)
    step = _PIECE // _CHECKPOINT
    seen, statistics = np.ones(256, int), []
    for start in range(0, checkpoints, step):
        part = runs[start : start + step]
        bins = part + 256 * np.arange(len(part))[:, None]
        counts = np.bincount(bins.ravel(), minlength=256 * len(part)).reshape(-1, 256)
        counts = seen + counts.cumsum(0)
        even, seen = counts[:, ::2], counts[-1]
        expected = (even + counts[:, 1::2]) // 2
        expected = expected * (even.sum(1) / expected.sum(1))[:, None]
        statistics.append(((even - expected) ** 2 / expected).sum(1))
    return float(_chi_square_tail(np.concatenate(statistics)).mean())


def _chi_square_tail(statistics: Floats) -> Floats:
    """The chance of a larger statistic, by summing the density; beyond 300 it is under 1e-15."""
    edges, step = np.linspace(0, 300, 3001, retstep=True)
    half, middles = _FREEDOM / 2, edges[1:] - step / 2
    density = np.exp((half - 1) * np.log(middles / 2) - middles / 2 - math.lgamma(half)) / 2
    return np.interp(statistics, edges[:-1], np.cumsum(step * density[::-1])[::-1], right=0)
