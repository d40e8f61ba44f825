"""Rearranging H×W×C samples. NumPy is slow over three bytes, so each pixel moves as one item."""

import numpy as np

from underprint.arrays import Pixels

_TILE = 256  # pixels a side, so that a quarter turn works in the cache
_BAND = 1 << 20


def upright(samples: Pixels, orientation: int) -> Pixels:
    """As a viewer shows them, for an EXIF orientation from 1 to 8."""
    if orientation == 1:
        return samples
    view = _as_items(samples)
    if orientation in (2, 3, 7, 8):
        view = view[:, ::-1]
    if orientation in (3, 4, 6, 7):
        view = view[::-1]
    if orientation >= 5:
        view = view.T
    turned = np.empty((*view.shape, samples.shape[2]), np.uint8)
    items = _as_items(turned)
    for top in range(0, view.shape[0], _TILE):
        for left in range(0, view.shape[1], _TILE):
            tile = np.s_[top : top + _TILE, left : left + _TILE]
            items[tile] = view[tile]
    return turned


def split_alpha(samples: Pixels) -> tuple[Pixels, Pixels | None]:
    """Contiguous H×W×1 or H×W×3 colour, and H×W alpha if there is any."""
    if samples.shape[2] % 2:
        return samples, None
    return _as_items(samples[..., :-1]).copy()[..., None].view(np.uint8), samples[..., -1].copy()


def join_alpha(colour: Pixels, alpha: Pixels) -> Pixels:
    samples = np.empty((*alpha.shape, colour.shape[2] + 1), np.uint8)
    _as_items(samples[..., :-1])[:] = _as_items(np.ascontiguousarray(colour))
    samples[..., -1] = alpha
    return samples


def equal(first: Pixels, second: Pixels) -> bool:
    """`np.array_equal`, without its flag for every sample of the whole."""
    step = max(1, _BAND // first[0].size)
    return first.shape == second.shape and all(
        np.array_equal(first[top : top + step], second[top : top + step])
        for top in range(0, len(first), step)
    )


def _as_items(samples: Pixels) -> np.ndarray:
    return samples.view(f"V{samples.shape[2]}")[..., 0]
