"""A patch's spectrum: its noise floor in each direction of colour, and whatever repeats in it."""

from itertools import combinations_with_replacement

import numpy as np

from underprint.arrays import Floats
from underprint.detection.cells import PATCH
from underprint.detection.residuals import tally

_FLOOR = 0.02  # squared levels: a quarter of the variance of rounding
_SIDE = PATCH // 8
_U, _V = np.indices((8, 8)).reshape(2, -1)
# Brightness and two colour differences, at right angles: ±1 changes add as much to each.
_OPPONENTS = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype("f4")
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_QUANTILES = [1, 6, 16, 32, 56]  # of a patch's 64 blocks


def _cosines(size: int) -> Floats:
    """The orthonormal DCT."""
    basis = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def _averager(*masks: np.ndarray) -> Floats:
    return np.stack([mask.ravel() / mask.sum() for mask in masks], 1).astype(np.float32)


def _bands(u: np.ndarray, v: np.ndarray) -> list[np.ndarray]:
    """Ten bands and the two ends of the spectrum, for frequencies from 0 to 7 in each direction."""
    low, high = np.minimum(u, v), np.maximum(u, v)
    squares = [
        (low // 2 == a) & (high // 2 == b) & (high > 0) for b in range(4) for a in range(b + 1)
    ]
    return [*squares, low == 7, (low == 0) & (high == 7)]


_BANDS = _averager(*_bands(_U, _V))
_IS_FINE = (_U + _V >= 10) & (np.minimum(_U, _V) >= 4)
_IS_MIDDLE = ~_IS_FINE & (_U + _V >= 7)
_IS_COARSE = (_U + _V >= 3) & (_U + _V < 7)
_ZONES = _averager(_IS_FINE, _IS_MIDDLE, _IS_COARSE)
_DCT = np.kron(_cosines(8), _cosines(8)).T.astype(np.float32, order="C")
# A quarter of a patch is also transformed whole, under a window that keeps peaks from leaking.
_HALF = PATCH // 2
_HANN = np.hanning(_HALF + 2)[1:-1]
_WINDOWED = _cosines(_HALF) * _HANN / np.sqrt(np.mean(_HANN**2))
_WINDOWED = (_WINDOWED - _WINDOWED.mean(1, keepdims=True) * (np.arange(_HALF) > 0)[:, None]).astype(
    "f4"
)
_FINER_BANDS = _averager(*_bands(*np.indices((_HALF, _HALF)) // (_HALF // 8)))
_PHASES = np.exp(2j * np.pi * np.outer(np.arange(8), [1, 2, 4]) / 8).astype(np.complex64)
_ONES = np.ones(PATCH, np.float32)
_SIZES = (1, 2, 3, 4, 6, 9, 14, 24)  # of a coefficient, in quarter levels
_SIZE_CLASSES = np.eye(len(_SIZES) + 1, dtype=np.float32)[np.digitize(np.arange(32), _SIZES)]


def spectral_features(patches: Floats) -> tuple[Floats, Floats]:
    """(n, C, 64, 64) -> (n, figures) of brightness, and (n, figures) of colour, none if grey."""
    count, channels = patches.shape[:2]
    blocks = patches.reshape(count, channels, _SIDE, 8, _SIDE, 8).swapaxes(3, 4)
    dct = (blocks.reshape(-1, 64) @ _DCT).reshape(count, channels, -1)
    if channels == 1:
        brightness = np.hstack([_of_planes(patches, dct)[:, 0], _lattice(dct)])
        return brightness, np.empty((count, 0), np.float32)
    planes = (_OPPONENTS @ patches.reshape(count, 3, -1)).reshape(patches.shape)
    figures = _of_planes(planes, _OPPONENTS @ dct)
    brightness = np.hstack([figures[:, 0], _lattice(_LUMA @ dct)])
    return brightness, np.hstack([figures[:, 1], figures[:, 2], _own_noise(dct)])


def _log(energy: Floats) -> Floats:
    return np.log(energy + np.float32(_FLOOR))


def _of_planes(planes: Floats, dct: Floats) -> Floats:
    """(n, C, figures)."""
    dct = dct.reshape(-1, _SIDE**2, 64)
    squares = dct * dct
    bands, zones = squares @ _BANDS, squares @ _ZONES
    # Blocks are chosen by other frequencies than the finest, whose luckiest would be too low.
    quiet = 1 / (zones[..., 1] + 0.1 * zones[..., 2] + 0.2) ** 2
    floor = (quiet[:, None] @ bands)[:, 0] / quiet.sum(1, keepdims=True)
    spread = np.sort(zones[..., 0])[:, _QUANTILES]

    # A network's blocks and a sensor's mosaic repeat every eight pixels; a scene seldom does.
    grid = dct.clip(-1, 1).reshape(-1, _SIDE, _SIDE, 64)
    across = np.einsum("nyxk,nyxk->nk", grid[:, :, 1:], grid[:, :, :-1]) @ _BANDS
    down = np.einsum("nyxk,nyxk->nk", grid[:, 1:], grid[:, :-1]) @ _BANDS
    repeats = np.minimum(across, down) / _SIDE**2

    flat = planes.reshape(-1, PATCH, PATCH)
    finer = _WINDOWED @ (flat.reshape(-1, _HALF) @ _WINDOWED.T).reshape(-1, _HALF, PATCH)
    finer = finer.reshape(len(flat), 2, _HALF, 2, _HALF)
    power = np.einsum("naybx,naybx->nyx", finer, finer).reshape(len(flat), -1) / 4
    typical = _log(power) @ _FINER_BANDS
    peaks = _log(power @ _FINER_BANDS) - typical

    figures = (
        _log(floor),
        _ONES @ _log(bands) / _SIDE**2,
        _log(spread),
        repeats,
        typical,
        peaks,
        _phases(flat),
    )
    return np.hstack(figures).reshape(*planes.shape[:2], -1)


def _phases(planes: Floats) -> Floats:
    """How unevenly the steps between rows, and between columns, fall on grids of 2, 4 and 8."""
    samples, figures = planes.ravel(), []
    for reach in (PATCH, 1):
        steps: Floats = np.zeros_like(samples)
        np.subtract(samples[reach:], samples[:-reach], out=steps[:-reach])
        steps = np.abs(steps, out=steps).clip(0, 8, out=steps).reshape(planes.shape)
        lines = _ONES @ steps if reach == 1 else steps @ _ONES
        by_phase = lines[:, : PATCH - 8].reshape(-1, _SIDE - 1, 8).mean(1) / PATCH
        figures.append(np.abs(np.log(by_phase + 0.05) @ _PHASES))
    return np.sqrt(np.hstack([np.minimum(*figures), np.maximum(*figures)]))


def _lattice(luma: Floats) -> Floats:
    """The sizes of the coefficients, which a decoded JPEG keeps near multiples of its steps."""
    sizes = np.minimum(np.abs(luma) * 4, 31).astype(np.uint8).reshape(len(luma), -1, 64)
    counts = [
        tally(np.ascontiguousarray(sizes[..., zone]).reshape(len(luma), -1), 32) / zone.sum()
        for zone in (_IS_FINE, _IS_MIDDLE, _IS_COARSE)
    ]
    return np.sqrt(np.hstack([count @ _SIZE_CLASSES for count in counts]))


def _own_noise(dct: Floats) -> Floats:
    """In each zone of the quiet blocks, the variance that the channels do not share."""
    dct = dct.reshape(len(dct), 3, -1, 64)
    loudness = (dct * dct) @ _ZONES[:, 1]
    quiet = 1 / (loudness.mean(1) + 0.3)
    quiet /= quiet.sum(1, keepdims=True)
    covariances = np.empty((len(dct), _ZONES.shape[1], 3, 3))
    for a, b in combinations_with_replacement(range(3), 2):
        by_zone = (quiet[:, None] @ (dct[:, a] * dct[:, b]))[:, 0] @ _ZONES
        covariances[..., a, b] = covariances[..., b, a] = by_zone
    values, vectors = np.linalg.eigh(covariances)
    values = np.maximum(values, 0) + _FLOOR
    unexplained = 1 / (vectors**2 / values[..., None, :]).sum(3)
    figures = values, unexplained, covariances.diagonal(0, 2, 3) + _FLOOR
    return np.log(np.concatenate(figures, 2)).reshape(len(dct), -1)
