"""Taking an original through the edits that a copy of it went through: tone, lighting and blur.

Each is fitted over the whole picture, so that none can explain a change in one place.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from underprint.arrays import Flags, Floats, Pixels
from underprint.channels.layout import scale_to
from underprint.verifying.planes import luma, smooth

SAMPLES = 4000
KNOTS = np.linspace(0, 255, 13, dtype=np.float32)  # of a tone curve
STIFFNESS, HUE_RIDGES = 1.0, (20, 20, 300, 300, 3000, 3000)
CELLS, WINDOW = 32, 13  # along the short side, and along the part that shares its lighting
GLARE = 24  # levels that no shadow takes away
RADIUS = 3  # pixels: of the blur


def imitate(original: Pixels, copy: Pixels, is_seen: Flags, *, is_lit: bool = True) -> Floats:
    """H×W×3: what the copy would be if nothing had been changed in any one place."""
    ours, theirs = original.astype(np.float32), copy.astype(np.float32)
    places = np.flatnonzero(is_seen)
    places = np.random.default_rng(0).choice(places, min(SAMPLES, len(places)), replace=False)
    # Blurred alike, the two differ little in sharpness, and a tone curve can be seen by itself.
    soft, target = smooth(ours, 1.5), smooth(theirs, 1.5)
    light = np.ones((1, 1, 1), np.float32)
    for _ in range(2 if is_lit else 1):
        unlit = (target + GLARE) / light - GLARE
        tone = Tone(soft.reshape(-1, 3)[places], unlit.reshape(-1, 3)[places])
        if is_lit:
            light = _lighting(luma(tone(soft)), luma(target), is_seen)
    toned = (tone(ours) + GLARE) * light - GLARE
    return np.clip(cv2.filter2D(toned, -1, _blur(luma(toned), luma(theirs), places)), 0, 255)


class Tone:
    """A curve on each channel and on the brightness, and a mix of hues. Fitted to (n, 3) pairs."""

    def __init__(self, before: Floats, after: Floats) -> None:
        grey, hues = (each[0] for each in _hues(before[None]))
        bends = np.diff(np.eye(len(KNOTS)), 2, axis=0)
        stiff = np.kron(np.eye(2), STIFFNESS * bends.T @ bends + 1e-3 * np.eye(len(KNOTS)))
        penalty = np.diag(np.r_[np.zeros(len(stiff)), HUE_RIDGES])
        penalty[: len(stiff), : len(stiff)] = stiff
        fits = [
            _robust_fit(np.c_[_hats(channel), _hats(grey), hues], wanted - channel, penalty)
            for channel, wanted in zip(before.T, after.T, strict=True)
        ]
        own, shared, self._mix = np.split(np.array(fits, "f4").T, [len(KNOTS), 2 * len(KNOTS)])
        levels = _hats(np.arange(256, dtype=np.float32))
        self._own, self._shared = (levels @ own)[None], levels @ shared

    def __call__(self, rgb: Floats) -> Floats:
        grey, hues = _hues(rgb)
        curves = cv2.LUT(cv2.convertScaleAbs(rgb), self._own)
        return rgb + curves + self._shared.take(cv2.convertScaleAbs(grey), 0) + hues @ self._mix


def _hues(rgb: Floats) -> tuple[Floats, Floats]:
    """The brightness; and red and blue against it, alone, by brightness, and unsigned."""
    grey = luma(rgb)
    red, blue, lightness = rgb[..., 0] - grey, rgb[..., 2] - grey, grey / 128 - 1
    return grey, np.dstack([red, blue, red * lightness, blue * lightness, abs(red), abs(blue)])


def _hats(levels: Floats) -> Floats:
    return np.maximum(1 - abs(levels[:, None] - KNOTS) / KNOTS[1], 0)


def _robust_fit(rows: Floats, wanted: Floats, penalty: Floats) -> Floats:
    """Least squares, reweighted so that rows which fit badly drop out."""
    weights = np.ones(len(rows), np.float32)
    for _ in range(3):
        weighted = rows.T * weights
        fit = np.linalg.solve(weighted @ rows + penalty, weighted @ wanted)
        errors = np.square(rows @ fit.astype(np.float32) - wanted)
        weights = 1 / (1 + errors / (9 * np.median(errors) + 4))
    return fit


def _lighting(ours: Floats, theirs: Floats, is_seen: Flags) -> Floats:
    """H×W×1. A median keeps a shadow's long edge, and leaves out a patch of another brightness."""
    height, width = ours.shape
    size = round(CELLS * width / min(height, width)), round(CELLS * height / min(height, width))
    seen = is_seen.astype(np.float32)
    ratio = np.log((theirs + GLARE) / (ours.clip(0) + GLARE))
    sums, shares = scale_to(ratio * seen, *size), scale_to(seen, *size)
    filled = (sums + 0.01 * smooth(sums, 3)) / (shares + 0.01 * smooth(shares, 3) + 1e-12)
    levels = np.rint(128 + 256 * filled).clip(0, 255).astype(np.uint8)
    field = smooth((cv2.medianBlur(levels, WINDOW).astype(np.float32) - 128) / 256, 0.7)
    return np.exp(scale_to(field, width, height))[..., None]


def _blur(ours: Floats, theirs: Floats, places: np.ndarray) -> Floats:
    """The kernel, of sum 1, that takes the one plane's detail to the other's."""
    side = 2 * RADIUS + 1
    y, x = np.unravel_index(places, ours.shape)
    ours, error = ours - smooth(ours, 4), theirs - ours - smooth(theirs - ours, 4)
    around = sliding_window_view(np.pad(ours, RADIUS, "reflect"), (side, side))[y, x]
    rows = around.reshape(len(y), -1) - ours[y, x, None]
    taps = _robust_fit(rows, error[y, x], 0.05 * len(y) * np.eye(side**2))
    taps[len(taps) // 2] += 1 - taps.sum()
    return taps.reshape(side, side).astype(np.float32)
