"""Where a copy differs from its original by more than its edits and its noise explain."""

from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Flags, Floats, Pixels
from underprint.verifying.imitation import imitate
from underprint.verifying.planes import band, local_rms, luma, smooth

RIM = 4  # pixels at the edge of what is seen, where paper or a canvas bleeds in
FINE_BAND, COARSE_BAND = (0.9, 2.2), (2.2, 5)  # pixels: deviations
LOUDER = 0.3  # the share by which a place's detail may grow or fade
FADED, BLURRED = 0.15, 0.55  # the least that is kept of the coarse detail, and of the fine to that
FEATURELESS = 0.1  # levels of coarse detail
PURE = 6  # levels
FEWEST = 1500  # pixels
PATCH = 5  # pixels: the deviation of the window in which a change must stand out


@dataclass(frozen=True)
class Cue:
    """One kind of difference, in levels, and how much of it is forgiven."""

    least: float
    times_noise: float
    """The noise is the difference that most of the picture has."""
    of_detail: float
    """A share of the original's own contrast there."""
    noisiest: float
    """Above this, a change could hide in the noise."""


FINE, COARSE = Cue(0.7, 2.6, 0.22, 4.2), Cue(0.9, 3.5, 0.25, 1.8)
SHADE, COLOUR = Cue(6, 10, 0.5, 2.5), Cue(7, 8, 0.5, 3.0)


@dataclass(frozen=True)
class Difference:
    excess: Floats
    """H×W: over 1 where the copy was changed, and 0 where it is not seen."""
    likeness: float
    """The correlation of the two pictures' detail."""
    is_clear: bool
    """Whether the copy is sharp and clean enough for a change to show."""


def compare(original: Pixels, copy: Pixels, is_seen: Flags) -> Difference:
    """Of two pictures that lie exactly over each other, with a short side of about 256 pixels."""
    rim = np.ones((2 * RIM + 1,) * 2, np.uint8)
    inside = cv2.erode(is_seen.astype(np.uint8), rim, borderValue=0) > 0
    # Bare paper and clipped black have no noise, and say nothing of the rest's.
    telling = inside & (original.min(2) < 253) & (original.max(2) > 2)
    if telling.sum() < FEWEST:
        return Difference(np.zeros(inside.shape, np.float32), 1, False)
    expected = imitate(original, copy, inside)
    error = (copy - expected) * inside[..., None]
    grey, shade = luma(expected), luma(error)
    tint, colours = error - shade[..., None], expected - grey[..., None]
    measures = [
        (FINE, *_in_band(shade, expected, *FINE_BAND)),
        (COARSE, *_in_band(shade, expected, *COARSE_BAND)),
        (SHADE, abs(smooth(shade, PATCH)), _contrast(expected - smooth(expected, PATCH))),
        (COLOUR, _length(smooth(tint, PATCH)), _contrast(colours - smooth(colours, 2 * PATCH))),
    ]
    # Whoever fades or blurs the whole picture fades a change with it.
    kept = [_kept(luma(original), grey, inside, scales) for scales in (FINE_BAND, COARSE_BAND)]
    is_clear, contrast = kept[1] > FADED and kept[0] > BLURRED * kept[1], min(kept[1], 1)
    excess = np.zeros_like(grey)
    for cue, amount, detail in measures:
        noise = np.median(np.maximum(amount - cue.of_detail / 2 * detail, amount / 3)[telling])
        is_clear &= bool(noise < cue.noisiest * contrast**0.5)
        forgiven = cue.least * contrast**0.5 + cue.times_noise * noise + cue.of_detail * detail
        excess = np.maximum(excess, amount / (forgiven + 1e-3))
    ours, theirs = (_detail(luma(each), inside, COARSE_BAND) for each in (original, copy))
    if ours.std() < FEATURELESS:
        return Difference(excess * inside, 1, False)
    likeness = ours @ theirs / np.sqrt((ours @ ours) * (theirs @ theirs) + 1e-6)
    return Difference(excess * inside, float(likeness), is_clear)


def without_canvas(original: Pixels, copy: Pixels, is_seen: Flags) -> Flags:
    """Less the strips of pure white or black around a crop that was turned or padded."""
    kept = np.ones_like(is_seen)
    for fill in (0, 255):
        is_fill = (abs(copy.astype(np.int16) - fill).max(2) < PURE) | ~is_seen
        left, top, width, height = cv2.boundingRect((~is_fill).astype(np.uint8))
        inner = np.zeros_like(is_seen)
        inner[top : top + height, left : left + width] = True
        lost = original[is_seen & ~inner].astype(np.int16)
        if lost.size and abs(lost - fill).mean() > 4 * PURE:
            kept &= inner
    return is_seen & kept


def _detail(grey: Floats, inside: Flags, scales: tuple[float, float]) -> Floats:
    """Only of what is inside, so that the edge of that is no detail."""
    weights = inside.astype(np.float32)
    finer, coarser = (
        smooth(grey * weights, s)[inside] / smooth(weights, s)[inside] for s in scales
    )
    return finer - coarser


def _kept(before: Floats, after: Floats, inside: Flags, scales: tuple[float, float]) -> float:
    ours, theirs = (_detail(each, inside, scales) for each in (before, after))
    return float(theirs.std() / (ours.std() + 1e-6))


def _length(colours: Floats) -> Floats:
    return np.sqrt(np.einsum("ijk,ijk->ij", colours, colours))


def _contrast(detail: Floats) -> Floats:
    return local_rms(_length(detail), PATCH) / np.float32(3**0.5)


def _in_band(error: Floats, expected: Floats, *scales: float) -> tuple[Floats, Floats]:
    """The error's size and the picture's contrast. The same detail a little louder is no error."""
    detail = band(expected, *scales)
    wrong, right = band(error, *scales), luma(detail)
    shared, power = smooth(wrong * right, PATCH), smooth(right * right, PATCH)
    gain = np.clip(shared / (power + 1e-3), -LOUDER, LOUDER)
    rest = smooth(wrong * wrong, PATCH) - 2 * gain * shared + gain * gain * power
    return np.sqrt(rest.clip(0)), _contrast(detail)
