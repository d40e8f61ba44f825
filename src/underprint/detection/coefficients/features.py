"""What the detector sees of a JPEG: histograms of each mode, given each value's surroundings.

Luma is counted twice, as it is and after a crop by four pixels and a new compression, which
estimates the cover (Fridrich's calibration). Each band of modes gets its own row of features,
because an earlier compression marks every mode in another way, and a payload all in the same.
"""

import cv2
import numpy as np

from underprint.arrays import Floats, Indices
from underprint.detection.coefficients import counting
from underprint.detection.coefficients.counting import BY_FORECAST, BY_MISS, COUNTERS, LARGEST
from underprint.detection.coefficients.quantised import (
    COLUMN,
    ROW,
    Quantised,
    to_coefficients,
    to_samples,
)
from underprint.hiding.jpeg.spectrum import standard_steps
from underprint.hiding.scatter import scattered
from underprint.pictures.jpeg.dct import BASIS

# Where each band starts, in zigzag order.
_LUMA_BANDS = np.array([*range(28), 28, 36, 43, 49, 54])
_CHROMA_BANDS = np.array([*range(6), 6, 10, 15, 28])
FEATURES, BANDS = 154, len(_LUMA_BANDS) + len(_CHROMA_BANDS)
STANDARD_TABLES = np.array([standard_steps(quality, np.arange(64)) for quality in range(1, 101)])

_PATCH, _PATCHES = 32, 24  # a side in blocks; a larger picture is judged by so many
_TRAINED_BLOCKS = 3600  # more are scaled down to this, so size alone never adds confidence
_LARGEST_SIZE = 6
_PRIOR = 3  # added to each count


def is_standard(steps: Indices) -> bool:
    """Whether luma's table is one of libjpeg's."""
    return bool((steps[0] == STANDARD_TABLES).all(1).any())


def _nearness() -> Floats:
    """(64, 64): the weight of each AC magnitude in the context of each mode of its block."""
    squares = (ROW[:, None] - ROW) ** 2 + (COLUMN[:, None] - COLUMN) ** 2
    weights = np.where(squares, 1 / np.maximum(squares, 1) ** 1.5, 0)
    weights[0] = 0
    return (0.6 * weights / weights.sum(0)).astype(np.float32)


def _laplacian(samples: Floats) -> Floats:
    return np.asarray(cv2.Laplacian(samples, -1), np.float32)


_NEARNESS = _nearness()
_ROUGHNESS = np.array(
    [(_laplacian(np.pad(b.reshape(8, 8), 2)) ** 2).sum() for b in BASIS], np.float32
)


def features(jpeg: Quantised) -> Floats:
    """(features, BANDS). Luma must be at least four blocks each way."""
    return described(counted(jpeg), jpeg.steps)


def counted(jpeg: Quantised) -> Indices:
    """(3, 64, COUNTERS): of luma, of its calibration, and of chroma."""
    counts = np.zeros((3, 64, COUNTERS), np.int32)
    steps = jpeg.steps[0].astype(np.float32)
    for patch in _patches(jpeg.planes[0]):
        samples = _count_luma(patch, steps, counts[0])
        cropped = to_coefficients(samples[4:, 4:].clip(-128, 127))
        _count_luma(np.rint(cropped / steps).astype(np.int16), steps, counts[1])
    for plane in jpeg.planes[1:]:
        for patch in _patches(plane):
            values = patch[: max(24, len(patch) // 2)].copy()
            values[:, 1:, 0] -= values[:, :-1, 0].copy()
            _count_by_context(values, counts[2])
    return counts


def _patches(plane: Indices) -> list[Indices]:
    rows, columns, _ = plane.shape
    if rows * columns <= _PATCHES * _PATCH**2:
        return [plane]
    height = min(rows, _PATCH**2 // min(columns, _PATCH))
    width = min(columns, _PATCH**2 // height)
    places = scattered((rows // height) * (columns // width), _PATCHES)
    corners = np.column_stack(np.divmod(places, columns // width)) * (height, width)
    return [plane[top : top + height, left : left + width] for top, left in corners]


def _count_luma(patch: Indices, steps: Floats, counts: Indices) -> Floats:
    """Returns the patch's samples."""
    values, (rows, columns, _) = patch.copy(), patch.shape
    samples = to_samples(values * steps)
    # What each coefficient would be, were it alone free to make the Laplacian least.
    forecasts = values - to_coefficients(_laplacian(_laplacian(samples))) / (steps * _ROUGHNESS)
    expected = np.rint(forecasts[..., 0])
    values[..., 0] -= expected.astype(np.int16)
    forecasts[..., 0] -= expected
    _count_by_context(values, counts)
    counting.count_by_forecast(
        values, forecasts.astype(np.float32, copy=False), rows, columns, _scratch(), counts
    )
    return samples


def _count_by_context(values: Indices, counts: Indices) -> None:
    sizes = np.abs(values).clip(0, _LARGEST_SIZE).astype(np.float32)
    rows, columns, _ = values.shape
    within = sizes.reshape(-1, 64) @ _NEARNESS
    counting.count_by_context(values, sizes, within, rows, columns, _scratch(), counts)


def _scratch() -> Indices:
    return np.empty(128, np.int32)


def described(counts: Indices, steps: Indices) -> Floats:
    blocks = counts[:, 0, :BY_FORECAST].sum(1)
    scales = np.minimum(1, _TRAINED_BLOCKS / blocks.clip(1))
    scales[1] = scales[0] * blocks[0] / max(1, blocks[1])
    scaled = (counts * scales[:, None, None]).astype(np.float32)
    luma, calibrated = np.add.reduceat(scaled[:2], _LUMA_BANDS, axis=1)
    chroma = np.add.reduceat(scaled[2], _CHROMA_BANDS)
    own = np.vstack([luma, chroma])
    shape, estimate = _shape(own), _shape(np.vstack([calibrated, chroma]))
    log_steps = np.log(np.concatenate([steps[0, _LUMA_BANDS], steps[-1, _CHROMA_BANDS]]))
    parts = [
        shape,
        shape - estimate,
        _asymmetry(own),
        log_steps,
        np.full(BANDS, is_standard(steps)),
    ]
    return np.column_stack(parts).T.astype(np.float32)


def _shape(counts: Floats) -> Floats:
    """(bands, COUNTERS) -> the logarithms of each histogram's total, and of its bins' ratios."""
    signed = counts[:, :BY_FORECAST].reshape(BANDS, counting.CONTEXTS, -1)
    sizes = (signed[..., LARGEST:] + signed[..., LARGEST::-1]) / 2
    by_forecast = counts[:, BY_FORECAST:BY_MISS].reshape(BANDS, counting.FORECASTS, -1)
    histograms = sizes[..., :5], sizes.sum(1), by_forecast, counts[:, BY_MISS:]
    parts = [np.diff(np.log(histogram + _PRIOR)) for histogram in histograms]
    parts += [np.log(histogram.sum(2) + _PRIOR) for histogram in (signed, by_forecast)]
    return np.hstack([part.reshape(BANDS, -1) for part in parts])


def _asymmetry(counts: Floats) -> Floats:
    """How much commoner ±1 to ±3 are with one sign, in calm surroundings and in busy ones."""
    signed = counts[:, :BY_FORECAST].reshape(BANDS, counting.CONTEXTS, -1)
    logs = np.log(np.add.reduceat(signed, [0, 4], axis=1) + _PRIOR)
    sizes = np.arange(1, 4)
    return (logs[..., LARGEST + sizes] - logs[..., LARGEST - sizes]).reshape(BANDS, -1)
