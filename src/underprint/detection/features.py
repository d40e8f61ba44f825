"""The figures that describe a patch of 64×64 pixels to the learned detector."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Floats, Indices, Pixels
from underprint.detection.cells import CELL, PATCH
from underprint.detection.residuals import residual_shares, tally
from underprint.detection.spectra import spectral_features
from underprint.detection.weighted import Replacement
from underprint.threads import map_on_cores

SHARED_FEATURES, FEATURES = 291, 642  # a grey picture has only the first so many
_AT_ONCE = 12  # patches; what is worked on stays in the cache
# A level's count over that of the two beside it. ±1 changes in a fifth of the samples keep this
# from 1/8 to 4, whatever gaps and spikes a tone curve has left.
_RATIOS = (0.02, 0.08, 0.18, 0.3, 0.42, 0.6, 0.85, 1.3, 1.9, 3, 5.5, 20)


def describe(colour: Pixels, replacement: Replacement, tops: Indices, lefts: Indices) -> Floats:
    """(tops × lefts, FEATURES), for samples with one channel if they are grey."""
    rows, columns = (axis.ravel() for axis in np.meshgrid(tops, lefts, indexing="ij"))
    patches = sliding_window_view(colour, (PATCH, PATCH), (0, 1))
    features = np.zeros((len(rows), FEATURES), np.float32)
    parity = _parity(replacement, rows // CELL, columns // CELL)

    def fill(start: int) -> None:
        part = slice(start, start + _AT_ONCE)
        figures = _of_patches(np.ascontiguousarray(patches[rows[part], columns[part]]))
        figures = np.hstack([parity[part], figures])
        features[part, : figures.shape[1]] = figures

    map_on_cores(fill, range(0, len(rows), _AT_ONCE))
    return features


def _of_patches(patches: Pixels) -> Floats:
    """(n, C, 64, 64) -> (n, figures), those of colour last."""
    count, channels = patches.shape[:2]
    brightness, colour = spectral_features(patches.astype(np.float32))
    planes = patches.astype(np.int16)
    if channels == 3:
        planes[:, ::2] -= planes[:, 1:2]  # the scene mostly cancels between channels
    shares = residual_shares(planes)
    figures = [np.sqrt(shares[:, channels // 2]), brightness, _levels(patches)]
    if channels == 3:
        steps = np.diff(planes[:, ::2]).clip(-2, 2) + 2
        pairs = tally((5 * steps[:, 0] + steps[:, 1]).astype(np.uint8).reshape(count, -1), 25)
        together = (pairs + pairs[:, ::-1])[:, :13] / PATCH**2
        figures += [np.ones((count, 1)), np.sqrt(shares[:, ::2].mean(1)), np.sqrt(together), colour]
    return np.hstack(figures)


def _levels(patches: Pixels) -> Floats:
    """The histograms' gaps, spikes and clipped ends, all of which ±1 changes blur."""
    count, channels = patches.shape[:2]
    counts = tally(patches.reshape(count, channels, -1), 256)
    own, beside = counts[..., 1:-1], counts[..., :-2] + counts[..., 2:]
    mass = own + beside
    kinds = np.digitize((own + 0.25) / (beside + 0.5), _RATIOS)
    kinds += (len(_RATIOS) + 1) * np.arange(count)[:, None, None]
    weights = np.sqrt(mass) * (mass >= 24) / channels
    ratios = np.bincount(kinds.ravel(), weights.ravel(), count * (len(_RATIOS) + 1))
    ends = counts[..., :3] + counts[..., :-4:-1]
    ends = ends[np.arange(count), ends[..., 0].argmax(1)]
    roughness = (np.diff(counts, 4) ** 2 / (70 * counts[..., 2:-2] + 70)).sum(2)
    used = np.count_nonzero(counts, 2)
    roughness /= used + 1
    overall = roughness.min(1), roughness.max(1), used.mean(1)
    brightness = counts.mean(1) @ np.linspace(0, 1, 256) / PATCH**2
    logs = np.log1p(np.column_stack([ratios.reshape(count, -1), ends, *overall]))
    return np.column_stack([logs, brightness])


def _parity(replacement: Replacement, rows: Indices, columns: Indices) -> Floats:
    """What weighted stego makes of each patch's cells."""
    maps = np.stack([replacement.weights, replacement.rates, replacement.agreement])
    cells = sliding_window_view(maps, (PATCH // CELL,) * 2, (1, 2))[:, rows, columns]
    weights, rates, agreement = cells.reshape(3, len(rows), -1)
    total = weights.sum(1) + 1
    rate = (weights * rates).sum(1) / total
    scatter = (weights * (rates - rate[:, None]) ** 2).mean(1)
    sureness = np.arcsinh(rate * np.sqrt(total))
    figures = rate.clip(-1, 1.5), sureness, np.log(total), np.log1p(scatter), agreement.mean(1)
    return np.column_stack(figures)
