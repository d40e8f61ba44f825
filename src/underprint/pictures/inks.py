"""CMYK: how inks show in sRGB, and the change of ink that shows as a given change there."""

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures.colour import to_srgb
from underprint.pictures.fidelity import ENOUGH_KEPT, kept_share
from underprint.pictures.samples import add_change, at_depth, bands, tiles

# The amounts of each ink at which the response is measured. The two ends are a bare and a solid
# plate, which a printer wants left so: pure black text must not gain three more inks.
_NODES = np.array([0, 16, 48, 80, 112, 144, 176, 208, 240, 255])
_NODE_OF = np.concatenate([[0], 1 + np.arange(1, 255) // 32, [len(_NODES) - 1]])
_PROBE = 16  # levels of ink either way
_DAMPING = 0.01  # so that no ink changes much where it hardly shows
_MOST_GAIN = 1.6


def shown(inks: Pixels, profile: bytes | None) -> tuple[Pixels, bool]:
    """H×W×4 inks in sRGB, and whether the profile could be used for that."""
    rgb = np.empty((*inks.shape[:2], 3), np.uint8)
    managed = None
    for band in bands(inks):
        if profile and (managed := to_srgb(inks[band], profile)) is not None:
            rgb[band] = managed
        else:
            bare = 255 - inks[band].astype(np.uint16)
            rgb[band] = (bare[..., :3] * bare[..., 3:] + 127) // 255
    return rgb, managed is not None


def retouch(samples: np.ndarray, depth: int, profile: bytes | None, change: np.ndarray) -> None:
    """Change H×W×4 inks, and no alpha after them, so that they show with this change of RGB."""

    def apply(inks: np.ndarray, wanted: np.ndarray, table: Floats) -> None:
        random = np.random.default_rng(0)
        for band in bands(inks):
            nodes = _NODE_OF[at_depth(inks[band], depth, 8)] @ len(_NODES) ** np.arange(3, -1, -1)
            levels = np.einsum("...ic,...c->...i", table[nodes], wanted[band].astype(np.float32))
            add_change(inks[band], depth, levels, random)

    inks = samples[..., :4]
    wanted, before = tiles(change, 4), tiles(inks, 4)
    rgb = shown(at_depth(before, depth, 8), profile)[0].astype(np.int16)
    for spare_ends in (True, False):
        table, trial = _inverse_responses(profile, spare_ends), before.copy()
        apply(trial, wanted, table)
        kept = kept_share(rgb, rgb + wanted, shown(at_depth(trial, depth, 8), profile)[0])
        if kept * _MOST_GAIN >= ENOUGH_KEPT:
            break
    apply(inks, change, table * np.float32(1 / np.clip(kept, 1 / _MOST_GAIN, 1)))


def _inverse_responses(profile: bytes | None, spare_ends: bool) -> Floats:
    """(nodes, 4, 3): the least change of ink for a level of red, green or blue."""
    nodes = np.stack(np.meshgrid(*[_NODES] * 4, indexing="ij"), -1).reshape(-1, 1, 4)
    more, less = ((nodes + sign * _PROBE * np.eye(4, dtype=int)).clip(0, 255) for sign in (1, -1))
    lighter, darker = (shown(inks.astype(np.uint8), profile)[0] for inks in (less, more))
    response = (darker - lighter.astype(float)) / (more - less).sum(axis=2, keepdims=True)
    freedom = np.where(nodes.mT % 255 == 0, 0 if spare_ends else 0.3, 1)
    weighted = response * freedom
    inverse = weighted @ np.linalg.inv(response.mT @ weighted + _DAMPING * np.eye(3))
    return inverse.astype(np.float32)
