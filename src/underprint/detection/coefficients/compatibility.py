"""JPEG compatibility: a lossless picture that was once a JPEG must still be what one decodes to.

After Fridrich, Goljan and Du (2001). In colour there is a second test: a decoder reaches only one
RGB colour in four, and a change of one level mostly lands on the others.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Flags, Floats, Indices, Pixels
from underprint.detection.findings import Examination, Finding
from underprint.hiding.jpeg.spectrum import luma_of
from underprint.hiding.scatter import scattered
from underprint.pictures import Picture
from underprint.pictures.jpeg.dct import BASIS

_SUBJECT = "its agreement with the JPEG that it once was"
_TO_CHROMA = np.array([[-0.168736, 0.5], [-0.331264, -0.418688], [0.5, -0.081312]], np.float32)
_FROM_CHROMA = np.array([[0, -22554, 116130], [91881, -46802, 0]], np.int32)  # libjpeg's, × 65536
_BLOCKS, _FEWEST_BLOCKS, _WINDOWS = 5000, 64, 150
_MOST_STRAYS = 0.58  # of the pixels; a picture that never was a JPEG has 0.76
_FEWEST_CHANGED = 12  # blocks
_LARGE, _NOISE = 2.5, 0.45  # a coefficient that is surely not 0, and the error of any
_STEPS = np.arange(1, 160)
_LEAST_BEND = 7  # a change of one level adds 16 or more, less what is clipped


def examine_compatibility(picture: Picture) -> Examination | None:
    """None unless the picture shows that a JPEG decoder of libjpeg's accuracy made it."""
    colour = picture.colour
    if picture.metadata.storage.lossy or min(colour.shape[:2]) < 64:
        return None
    windows = _some(sliding_window_view(colour, (15, 15), axis=(0, 1))[::8, ::8], _WINDOWS)
    if (windows == windows[..., :1]).all():
        colour, windows = colour[..., :1], windows[..., :1]
    elif _strays(windows[_is_unclipped(windows)]).sum() > _MOST_STRAYS * windows[..., 0].size:
        return None
    top, left = _grid(windows)
    grid = sliding_window_view(colour[top:, left:], (8, 8), axis=(0, 1))[::8, ::8]
    blocks = _some(grid, _BLOCKS)
    blocks = blocks[_is_unclipped(blocks)].reshape(-1, 64, colour.shape[2])
    if len(blocks) < _FEWEST_BLOCKS:
        return None
    values = (luma_of(blocks) - 128) @ BASIS.T
    steps = _steps(values)
    if np.count_nonzero(steps > 1) < 5:
        return None
    nearest = np.where(np.abs(values) > _LARGE, values, 0)
    nearest = np.where(steps, np.rint(values / steps.clip(1)) * steps, nearest)
    errors = (values - nearest).astype(np.float32)
    is_grey = colour.shape[2] == 1
    count = _in_grey(errors, nearest, steps) if is_grey else _in_colour(blocks, errors)
    if count is None:
        return None
    if count == 0:
        return Examination(_SUBJECT)
    total = float(f"{count * grid[..., 0, 0, 0].size / len(blocks):.2g}")
    words = f"it was once a JPEG, and about {total:,.0f} pixels have since moved by one level"
    return Examination(
        _SUBJECT, (Finding("jpeg_incompatible", "the colour samples", words),), score=1
    )


def _some(windows: Pixels, count: int) -> Pixels:
    """(rows, columns, C, h, w) -> (count, h, w, C), spread over the picture."""
    rows, columns = windows.shape[:2]
    return windows[np.divmod(scattered(rows * columns, count), columns)].transpose(0, 2, 3, 1)


def _is_unclipped(blocks: Pixels) -> Flags:
    """With a level to spare, since a clipped sample may have been changed."""
    samples = blocks.reshape(len(blocks), -1)
    return np.asarray((samples.min(1) > 1) & (samples.max(1) < 254))


def _strays(pixels: Pixels) -> Flags:
    """Which of (..., 3) colours libjpeg never gives."""
    chroma = np.rint(pixels.reshape(-1, 3) @ _TO_CHROMA).astype(np.int32)
    offsets = (chroma[:, :1] * _FROM_CHROMA[0] + chroma[:, 1:] * _FROM_CHROMA[1] + 32768) >> 16
    lumas = pixels.reshape(-1, 3) - offsets
    return np.asarray((lumas[:, 0] != lumas[:, 1]) | (lumas[:, 1] != lumas[:, 2])).reshape(
        pixels.shape[:-1]
    )


def _grid(windows: Pixels) -> tuple[int, int]:
    """The offset at which most coefficients are 0."""
    blocks = sliding_window_view(luma_of(windows), (8, 8), axis=(1, 2))
    sizes = np.abs(blocks.reshape(-1, 64) @ BASIS[1:].T).clip(0, 1.5)
    return divmod(int(sizes.reshape(len(windows), 64, -1).sum((0, 2)).argmin()), 8)


def _steps(values: Floats) -> Indices:
    """The likeliest step of each mode, or 0 if too few of its values are large enough to say."""
    sizes = np.arange(4 * _LARGE + 1, 1024) / 4
    multiples = np.maximum(np.rint(sizes[:, None] / _STEPS), 1) * _STEPS
    fits = np.exp(-0.5 * ((sizes[:, None] - multiples) / _NOISE) ** 2) * _STEPS / (2.5 * _NOISE)
    odds = np.log(0.03 + 0.97 * fits)
    odds[:, 0] = 0.1  # a step of 1 explains anything, and is believed unless another does better
    quarters = np.rint(4 * np.abs(values)).astype(np.intp).clip(0, 1024).T
    counts = np.array(
        [np.bincount(mode, minlength=1025)[-1 - len(sizes) : -1] for mode in quarters]
    )
    return np.where(counts.sum(1) >= 8, _STEPS[(counts @ odds).argmax(1)], 0)


def _in_grey(errors: Floats, nearest: Floats, steps: Indices) -> int | None:
    """How many pixels were changed, if enough busy blocks are exact to vouch for the decoder."""
    if (steps == 1).any():
        return None
    residuals = np.abs(errors @ BASIS)
    worst, is_faint = residuals.max(1), np.abs(errors).max(1) < 1.5
    is_busy = np.count_nonzero(nearest, 1) >= 5
    exact = np.count_nonzero(is_busy & (worst < 0.65))
    if exact < max(_FEWEST_CHANGED, 0.03 * is_busy.sum()):
        return None
    is_changed = is_faint & (worst > 0.85) & (worst < 1.7)
    if is_changed.sum() < max(_FEWEST_CHANGED, 0.01 * len(errors)):
        return 0
    is_edited = (worst > 0.85) & ~is_changed
    if is_edited.sum() > 0.1 * is_changed.sum() or _is_filtered(
        errors[is_changed], nearest[is_changed]
    ):
        return None
    return int(np.count_nonzero(residuals[is_changed] > 0.65))


def _is_filtered(errors: Floats, values: Floats) -> bool:
    """Faint sharpening, smoothing or contrast moves each coefficient in proportion to itself."""
    signs = np.sign(values[:, 1:])
    return bool(abs((errors[:, 1:] * signs).sum()) > 4 * _NOISE * np.sqrt(np.abs(signs).sum()))


def _in_colour(blocks: Pixels, errors: Floats) -> int | None:
    """How many pixels were changed, or None if an edit or another decoder could have done it."""
    strays = _strays(blocks)
    shares = strays.mean(1)
    # An edit moves a block's luma further, or takes all of its pixels off the decoder's colours.
    is_edited = ((errors**2).mean(1) > 0.5) | (shares > 0.66)
    is_changed = (shares > 0) & ~is_edited
    if is_changed.sum() < _FEWEST_CHANGED:
        return None if is_edited.mean() > 0.5 else 0
    own, is_moved = strays[is_changed], np.abs(errors[is_changed] @ BASIS) > 0.8
    is_secret = (
        is_edited.sum() <= 0.15 * is_changed.sum()
        # A filter moves the three channels together, and so often to another of those colours.
        and (is_moved & ~own).sum() <= 0.25 * (is_moved & own).sum()
        and _stand_out(blocks[is_changed], own)
        and _are_rare(blocks, strays & is_changed[:, None])
    )
    return int(own.sum()) if is_secret else None


def _stand_out(blocks: Pixels, strays: Flags) -> bool:
    """A change at random makes a pixel's hue less like its neighbours'. Denoising does not."""
    samples = blocks.reshape(-1, 8, 8, 3).astype(np.int16)
    hues = samples[..., ::2] - samples[..., 1:2]
    around = hues[:, :-2, 1:-1] + hues[:, 2:, 1:-1] + hues[:, 1:-1, :-2] + hues[:, 1:-1, 2:]
    bends = ((4 * hues[:, 1:-1, 1:-1] - around).clip(-9, 9) ** 2).sum(3).astype(np.float32)
    bends -= bends.mean((1, 2), keepdims=True)
    inner = strays.reshape(-1, 8, 8)[:, 1:-1, 1:-1]
    weight = float((inner * (1 - inner.mean((1, 2), keepdims=True))).sum())
    return bool(bends[inner].sum() > _LEAST_BEND * weight)


def _are_rare(blocks: Pixels, strays: Flags) -> bool:
    """Another decoder or a tone curve always gives the same stray for a colour; a secret seldom."""
    codes = blocks.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    colours, counts = np.unique(codes, return_counts=True)
    near = codes[strays][:4000, None] + np.array([0, 1, -1, 1 << 8, -1 << 8, 1 << 16, -1 << 16])
    places = np.searchsorted(colours, near).clip(max=len(colours) - 1)
    often = np.where(colours[places] == near, counts[places], 0)
    own, others = often[:, 0] - 1, often[:, 1:].max(1)
    is_judged = own + others >= 3
    shares = own[is_judged] / (own + others)[is_judged]
    return bool(len(shares) >= _FEWEST_CHANGED and shares.mean() < 0.22)
