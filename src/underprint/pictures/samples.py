"""Rearranging H×W×C samples. NumPy is slow over three bytes, so each pixel moves as one item."""

from collections.abc import Iterator

import numpy as np

from underprint.arrays import Pixels

_TILE = 256  # pixels a side, so that a quarter turn works in the cache
_SAMPLE_TILE = 128  # a whole number of any codec's blocks
_BAND = 1 << 18


def upright(samples: np.ndarray, orientation: int) -> np.ndarray:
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
    turned = np.empty((*view.shape, samples.shape[2]), samples.dtype)
    items = _as_items(turned)
    for top in range(0, view.shape[0], _TILE):
        for left in range(0, view.shape[1], _TILE):
            tile = np.s_[top : top + _TILE, left : left + _TILE]
            items[tile] = view[tile]
    return turned


def as_stored(samples: np.ndarray, orientation: int) -> np.ndarray:
    """The reverse of `upright`."""
    return upright(samples, {6: 8, 8: 6}.get(orientation, orientation))


def add_change(
    samples: np.ndarray, depth: int, levels: np.ndarray, random: np.random.Generator
) -> None:
    """Add 8-bit levels in place. Dither keeps a fraction of a step, and a zero stays one."""
    full = (1 << depth) - 1
    steps = levels * np.float32(full / 255)
    if levels.dtype.kind == "f" or full % 255:
        steps = np.floor(steps + 0.999 * random.random((*steps.shape[:2], 1), np.float32))
    samples[:] = (samples + steps).clip(0, full)


def at_depth(samples: np.ndarray, depth: int, wanted: int) -> np.ndarray:
    """Samples of `depth` bits, scaled to the `wanted` number."""
    if depth == wanted:
        return samples
    full = (1 << wanted) - 1
    levels = np.arange(1 << 16) * full / ((1 << depth) - 1)
    table = levels.round().clip(max=full).astype(np.uint8 if wanted == 8 else np.uint16)
    scaled = np.empty(samples.shape, table.dtype)
    for band in bands(samples):
        table.take(samples[band], out=scaled[band], mode="clip")
    return scaled


def bands(samples: np.ndarray) -> Iterator[slice]:
    """Of rows, few enough that working copies of them are small."""
    step = max(1, _BAND // samples[0].size)
    return (slice(top, top + step) for top in range(0, len(samples), step))


def tiles(samples: np.ndarray, side: int) -> np.ndarray:
    """A fair sample: `side` by `side` tiles from all over the picture, laid edge to edge."""
    for axis in (0, 1):
        if (count := samples.shape[axis] // _SAMPLE_TILE) > side:
            starts = ((np.arange(side) + 0.5) * count // side).astype(int) * _SAMPLE_TILE
            samples = samples.take(np.add.outer(starts, range(_SAMPLE_TILE)).ravel(), axis)
    return samples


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


def equal(first: np.ndarray, second: np.ndarray) -> bool:
    """`np.array_equal`, without its flag for every sample of the whole."""
    return first.shape == second.shape and all(
        np.array_equal(first[band], second[band]) for band in bands(first)
    )


def _as_items(samples: np.ndarray) -> np.ndarray:
    return samples.view(f"V{samples.shape[2] * samples.itemsize}")[..., 0]
