"""Signs in a cover's pixels that their exact values can be worked out, and a change seen."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Floats, Pixels
from underprint.hiding.jpeg.spectrum import luma_of
from underprint.hiding.scatter import scattered
from underprint.pictures.jpeg.dct import BASIS

_WINDOW = 15  # it has a block at each of the 64 places that a grid can take after a crop
_WINDOWS = 600
_SIGMAS = 6.0
_SPARSER = 0.02
_UNEVEN_CHROMA = 1.06
_PALETTE = 256


def was_compressed(colour: Pixels) -> bool:
    """Whether a JPEG or another lossy coder has left its grid of blocks, or halved the chroma."""
    if min(colour.shape[:2]) < _WINDOW:
        return False
    windows = sliding_window_view(colour, (_WINDOW, _WINDOW), axis=(0, 1))[::8, ::8]
    rows, columns = windows.shape[:2]
    sample = windows[np.divmod(scattered(rows * columns, _WINDOWS), columns)].transpose(0, 2, 3, 1)
    blocks = sliding_window_view(luma_of(sample), (8, 8), axis=(1, 2))
    sizes = np.abs(blocks.reshape(-1, 64) @ BASIS[1:].T).reshape(len(sample), 64, -1)
    return _has_whole_coefficients(sizes) or _has_sparse_grid(sizes) or _has_halved_chroma(sample)


def has_palette(colour: Pixels) -> bool:
    if colour.shape[2] == 1:
        return False
    pixels = colour.reshape(-1, 3)
    sample = pixels[scattered(len(pixels), 16 * _PALETTE)]
    return len(np.unique(sample @ (1 << np.array([0, 8, 16])))) <= _PALETTE


def is_flat(colour: Pixels) -> bool:
    rows = colour[:: max(1, len(colour) // 64)]
    return 2 * int((rows[:, 1:] == rows[:, :-1]).all(2).sum()) > rows[..., 0].size


def _has_whole_coefficients(sizes: Floats) -> bool:
    """A JPEG's are whole numbers at any quality, and rounding its pixels only blurs them.

    `sizes` are (windows, grids, 63) magnitudes. Small ones are near 0 in any smooth picture.
    """
    is_large = sizes > 2.5
    sums = (np.cos(2 * np.pi * sizes) * is_large).sum(axis=(0, 2))
    scores = sums / np.sqrt(is_large.sum(axis=(0, 2)).clip(1) / 2)
    return bool(scores.max() - np.median(scores) > _SIGMAS)


def _has_sparse_grid(sizes: Floats) -> bool:
    """Any coder zeroes small coefficients, which shows even after an inexact decoder."""
    logs = np.log1p(sizes).mean(axis=2)
    gaps = logs.mean(axis=1, keepdims=True) - logs
    means = gaps.mean(axis=0)
    errors = gaps.std(axis=0) / np.sqrt(len(gaps))
    return bool(((means > _SIGMAS * errors) & (means > _SPARSER * logs.mean())).any())


def _has_halved_chroma(windows: Pixels) -> bool:
    """Chroma that was enlarged bends more at every other pixel."""
    if windows.shape[3] == 1:
        return False
    chroma = windows[..., ::2].astype(np.int16) - windows[..., 1:2]
    for axis in 1, 2:
        bends = np.abs(np.diff(chroma, 3, axis)).swapaxes(0, axis)
        low, high = sorted((bends[::2].mean(), bends[1::2].mean()))
        if high > _UNEVEN_CHROMA * low:
            return True
    return False
