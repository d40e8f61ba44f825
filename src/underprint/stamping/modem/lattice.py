"""Guess a stamp's scale, rotation, mirror and shear from the pilot's peaks in a spectrum.

A guess is a 2×2 matrix M that takes field coordinates to chips. It puts the pilot wave k, a row
vector in cycles per chip, at the frequency k·M of the field.
"""

from functools import lru_cache

import cv2
import numpy as np

from underprint.arrays import Floats, Indices
from underprint.stamping.modem.tile import PILOT_WAVES, TILE

WAVES = PILOT_WAVES / TILE
PEAKS = 40  # each may be a pilot wave of a turned or a stretched stamp
PAIRED_PEAKS = 14  # each two of the strongest may be pilot waves of any affine one
SCALES = (0.4, 1.5)  # chips per field sample
MOST_STRETCH = 2.1
NEAR_SCALES, MISJUDGED = (0.7, 1.3), 0.12  # and the most by which a tilt changes the aspect


def guess_lattices(field: Floats, count: int) -> tuple[list[Floats], list[Floats]]:
    """The likeliest distinct guesses that are upright, and those of any kind, each best first.

    M and −M look the same here.
    """
    power = _whitened_power(field)
    peaks = _strongest_peaks(power)
    guesses = np.concatenate([_from_single_peaks(peaks), _from_pairs(peaks[:PAIRED_PEAKS])])
    # One strong line, such as the pitch of text, must not outvote twelve faint ones.
    votes = 6 * np.log1p(power / 6)
    side = max(field.shape)
    upright = _best(_upright(*field.shape), votes, side, count // 2)
    return upright, _best(guesses, votes, side, count)


def _best(guesses: Floats, votes: Floats, side: int, count: int) -> list[Floats]:
    scores = _score(guesses, votes)
    chosen: list[Floats] = []
    leaders = np.flatnonzero(scores > 0.6 * scores.max(initial=0))
    rest = guesses[leaders[np.argsort(-scores[leaders])[: 12 * count]]]
    while len(rest) and len(chosen) < count:
        chosen.append(best := rest[0])
        gaps = np.minimum(abs(rest - best).max((1, 2)), abs(rest + best).max((1, 2)))
        rest = rest[gaps * side > 2.5]
    return chosen


@lru_cache(maxsize=64)
def _upright(height: int, width: int) -> Floats:
    """Every scale at each quarter turn, mirrored or not. These need no peak that stands out.

    Unturned, the aspect may be a little off too, as in a screen that is seen from one side.
    """
    turns = np.array([[[1, 0], [0, 1]], [[-1, 0], [0, 1]], [[0, 1], [-1, 0]], [[0, 1], [1, 0]]])
    even = np.multiply.outer(np.arange(*SCALES, 0.5 / max(height, width)), turns).reshape(-1, 2, 2)
    across, down = (np.arange(*NEAR_SCALES, 0.7 / side) for side in (width, height))
    x, y = np.nonzero(abs(np.log(across[:, None] / down)) < MISJUDGED)
    stretched = np.column_stack([across[x], down[y]])[:, :, None] * np.eye(2)
    return np.concatenate([even, stretched]).astype(np.float32)


def _whitened_power(field: Floats) -> Floats:
    """The twice-oversampled spectrum over its local mean; row 0, column 0 is frequency 0."""
    height, width = (cv2.getOptimalDFTSize(side) * 2 for side in field.shape)
    padded = np.zeros((height, width), np.float32)
    padded[: field.shape[0], : field.shape[1]] = field
    spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT, nonzeroRows=len(field))
    power = np.square(spectrum[..., 0]) + np.square(spectrum[..., 1])
    floor = cv2.blur(power, (width // 12 | 1, height // 12 | 1))
    return power / (floor + 0.1 * power.mean() + 1e-9)


def _strongest_peaks(power: Floats) -> Floats:
    """Frequencies of local maxima in the upper half plane: (n, 2), in cycles per sample."""
    height, width = power.shape
    half = power[: height // 2]
    y, x = np.nonzero((half == cv2.dilate(half, np.ones((3, 3), np.uint8))) & (half > 2))
    strongest = np.argsort(-half[y, x])[:PEAKS]
    y, x = y[strongest], x[strongest]

    def vertex(before: Floats, after: Floats) -> Floats:
        curvature = np.maximum(2 * power[y, x] - before - after, 1e-6)
        return np.clip((after - before) / (2 * curvature), -0.5, 0.5)

    fx = (x + vertex(power[y, x - 1], power[y, (x + 1) % width])) / width
    fy = (y + vertex(power[y - 1, x], power[y + 1, x])) / height
    return np.column_stack([fx - (fx > 0.5), fy])


def _from_single_peaks(peaks: Floats) -> Floats:
    """Similarities, mirrored or not, and stretches along the field's axes, turned or not."""
    peak, wave = peaks @ [1, 1j], WAVES @ [1, 1j]
    turn, mirrored = peak[:, None] / wave, peak[:, None] / wave.conj()
    straight, swapped = peaks[:, None] / WAVES, peaks[:, None] / WAVES[:, ::-1]
    zero = np.zeros(turn.shape)
    families = [
        [turn.real, turn.imag, -turn.imag, turn.real],
        [mirrored.real, mirrored.imag, mirrored.imag, -mirrored.real],
        [straight[..., 0], zero, zero, straight[..., 1]],
        [zero, swapped[..., 1], swapped[..., 0], zero],
    ]
    return np.moveaxis(np.array(families), 1, -1).reshape(-1, 2, 2)


def _pair_inverses() -> Floats:
    signed = np.concatenate([WAVES, -WAVES])
    pairs = np.array([[first, second] for first in WAVES for second in signed])
    sines = abs(np.linalg.det(pairs)) / np.linalg.norm(pairs, axis=2).prod(1)
    return np.linalg.inv(pairs[sines > 0.5])


_PAIR_INVERSES = _pair_inverses()


def _from_pairs(peaks: Floats) -> Floats:
    pairs = peaks[np.transpose(np.triu_indices(len(peaks), 1))]
    return np.tensordot(_PAIR_INVERSES, pairs, (2, 1)).swapaxes(1, 2).reshape(-1, 2, 2)


def _score(guesses: Floats, power: Floats) -> Floats:
    """The power at each guess's pilot frequencies, or 0 for an implausible guess."""
    terms = np.ascontiguousarray(guesses.transpose(1, 2, 0), np.float32)
    (a, b), (c, d) = terms
    area, squares = abs(a * d - b * c), a * a + b * b + c * c + d * d
    # squares / area is stretch + 1 / stretch.
    plausible = np.flatnonzero(
        (SCALES[0] ** 2 < area)
        & (area < SCALES[1] ** 2)
        & (squares <= (MOST_STRETCH + 1 / MOST_STRETCH) * area)
    )
    height, width = power.shape
    x, y = (
        _bins(WAVES.astype(np.float32) @ terms[:, axis].take(plausible, 1), side)
        for axis, side in enumerate((width, height))
    )
    heard = power.take(y * width + x, mode="wrap").sum(0)
    excess = squares[plausible] / area[plausible] - 2
    scores = np.zeros(len(guesses))
    scores[plausible] = heard - 5 * abs(excess) ** 0.5  # most stamps arrive unstretched
    return scores


def _bins(frequencies: Floats, count: int) -> Indices:
    cycles = frequencies + np.float32(0.5 / count)
    return ((cycles - np.floor(cycles)) * count).astype(np.int32)
