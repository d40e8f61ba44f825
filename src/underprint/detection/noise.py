"""The noise that each colour channel has to itself, which is the only kind that embedding adds."""

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.cells import by_cell, cell_means, is_grey, neighbourhoods, unclipped

_QUIETEST = 0.25  # the share of cells that counts
_SHARED = 1.0  # squared levels, added to every covariance so that none is near zero


def noise_floor(colour: Pixels) -> float:
    """In squared levels: its variance in the quietest channel, where the picture is quietest.

    A grey picture has no channels to compare, so its fine detail counts as noise.
    """
    clear, *channels = by_cell(colour[..., :1] if is_grey(colour) else colour, _variances)
    variances = np.stack(channels)
    # Choosing cells by their own figure would choose the luckiest.
    loudness = neighbourhoods(np.abs(variances).sum(0))
    usable = clear > 0 if clear.any() else np.ones(clear.shape, bool)
    quietest = usable & (loudness <= np.quantile(loudness[usable], _QUIETEST))
    return float(np.median(variances[:, quietest], 1).min())


def _variances(tile: Pixels) -> Floats:
    """Whether each cell is unclipped, then each channel's own variance."""
    planes = np.ascontiguousarray(tile.transpose(2, 0, 1), np.float32)
    finest = np.diff(np.diff(planes, 4, 1), 4, 2) / 70  # 70 is the filter's length
    own = cell_means(finest**2)
    if len(planes) == 3:
        # The scene is one factor in all three channels, and a channel's part in it follows from
        # the three covariances (Spearman's tetrad). `across[c]` is that of the other two.
        across = cell_means(finest[[1, 2, 0]] * finest[[2, 0, 1]]) + _SHARED
        own += _SHARED - across[[1, 2, 0]] * across[[2, 0, 1]] / np.maximum(across, _SHARED / 2)
    return np.concatenate([unclipped(planes)[None], own])
