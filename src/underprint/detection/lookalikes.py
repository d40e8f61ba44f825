"""Cells that the network may take for a payload, though none would have left them so.

Each function takes (3, H, W) signed samples with their margin, and marks whole cells.
"""

import numpy as np

from underprint.arrays import Flags, Indices
from underprint.detection.cells import CELL, MARGIN, cell_means, unclipped

_BLOCKY = 0.4  # the steps in colour within pairs of pixels, over those between pairs
_STIPPLED = 0.4  # the share of pixels that repeat exactly
_RARE = 0.003  # of neighbours; changing a fifth of the samples parts 2% by two levels
_INNER = slice(MARGIN, -MARGIN)


def has_blocky_colour(planes: Indices) -> Flags:
    """Colour that changes only every second pixel, as HEIC and video decoders leave it."""
    colour = planes[0] - planes[2]
    blocky = []
    for plane in (colour, colour.T):
        steps = np.abs(plane[_shifted(1), _INNER] - plane[_INNER, _INNER])
        by_phase = steps.reshape(-1, CELL // 2, 2, steps.shape[1]).sum(1)
        sums = by_phase.reshape(len(by_phase), 2, -1, CELL).sum(3)
        blocky.append(sums.min(1) < _BLOCKY * sums.max(1))
    return blocky[0] & blocky[1].T


def is_stippled(planes: Indices) -> Flags:
    """An exact chequer of two colours, as in old toolbars."""
    samples = planes[:, _INNER, _INNER]
    repeats = [(samples == planes[:, _shifted(1), _shifted(side)]).all(0) for side in (-1, 1)]
    alternates = (samples != planes[:, _INNER, _shifted(1)]).any(0)
    return cell_means(repeats[0] & repeats[1] & alternates) > _STIPPLED


def is_dithered(planes: Indices) -> Flags:
    """A gradient, rounded either way. Changes of ±1 would put some neighbours two levels apart."""
    steps = np.abs(planes[:, _shifted(1), _INNER] - planes[:, _INNER, _INNER])
    return (cell_means(steps > 1).mean(0) < _RARE) & unclipped(planes)


def _shifted(offset: int) -> slice:
    return slice(MARGIN + offset, offset - MARGIN)
