"""Data in a picture's alpha, and under its transparent pixels."""

import cv2
import numpy as np

from underprint.arrays import Flags, Pixels
from underprint.detection import contents
from underprint.detection.bit_planes import payload_at_start
from underprint.detection.contents import Content
from underprint.detection.findings import Examination, Finding
from underprint.pictures import Picture

_SUBJECT = "the transparency"
_NEARLY_OPAQUE = 240
_RUN = 128  # samples, along a row or a column
_FEWEST_SPECKS = 32
_FEWEST_COVERED = 64
_MOST_LOOKED_AT = 1 << 18  # pixels


def examine_transparency(picture: Picture) -> Examination | None:
    """None if there is no alpha."""
    if (alpha := picture.alpha) is None:
        return None
    if picture.is_opaque:
        return Examination(_SUBJECT)
    in_alpha, covered = _in_alpha(alpha, picture.metadata.storage.lossy), _covered(picture, alpha)
    findings = tuple(found for found in (in_alpha, covered) if isinstance(found, Finding))
    doubt = next((found for found in (in_alpha, covered) if isinstance(found, str)), None)
    return Examination(_SUBJECT, findings, doubt)


def _in_alpha(alpha: Pixels, is_lossy: bool) -> Finding | str | None:
    """A finding, a doubt or nothing."""
    looks_opaque = alpha.min() >= _NEARLY_OPAQUE
    is_noisy = _has_random_run(alpha) or _has_random_run(alpha[:, :8].T)
    if not is_lossy and (is_noisy or (looks_opaque and _is_speckled(alpha < alpha.max()))):
        # As far as the last sample that is not opaque, which is where such a message ends.
        varying = np.flatnonzero((alpha >= _NEARLY_OPAQUE) & (alpha < 255))
        data = np.packbits(alpha.ravel()[: varying[-1] // 8 * 8 + 8] & 1).tobytes()
        words = "the lowest bits of the transparency vary at random where it looks opaque"
        return Finding.holding("alpha_data", "bit 0 of alpha, row by row", words, data, "bin")
    inner = alpha[2:-2, 2:-2]
    if looks_opaque and inner.size and np.count_nonzero(inner < inner.max()) > inner.size / 200:
        return "Cannot tell: the transparency has a pattern too faint to see, as editors may leave."
    return None


def _has_random_run(alpha: Pixels) -> bool:
    """Nearly opaque, with lowest bits that match neither neighbour better than a coin would.

    The masks of programs that remove backgrounds are noisy too, but smoothly.
    """
    if len(alpha) < 2 or alpha.shape[1] < _RUN:
        alpha = alpha.ravel()[: alpha.size // _RUN * _RUN].reshape(-1, _RUN)
    rows = np.arange(0, len(alpha) - 1, 1 + len(alpha) // 512)
    width = alpha.shape[1] // _RUN * _RUN
    own, below = (alpha[at, :width].reshape(-1, _RUN) for at in (rows, rows + 1))
    pairs = (own[:, 1:], own[:, :-1]), (own[:, 2:], own[:, :-2]), (own, below)
    shares = np.array([((one ^ other) & 1).mean(1) for one, other in pairs])
    is_random = (np.abs(shares - 0.5) < 0.13).all(0) & (own.min(1) >= _NEARLY_OPAQUE)
    is_varied = (own.min(1) >= _NEARLY_OPAQUE) & (shares[0] > 0.05)
    return bool(is_random.any() and is_random.sum() >= 0.4 * is_varied.sum())


def _is_speckled(marked: Flags) -> bool:
    """Rounding in an editor marks lines and edges, and a sparse secret marks lone pixels."""
    around = cv2.boxFilter(marked.view(np.uint8), -1, (3, 3), normalize=False)
    lone = int(np.count_nonzero(marked & (around == 1)))
    return lone >= max(_FEWEST_SPECKS, 0.4 * np.count_nonzero(marked))


def _covered(picture: Picture, alpha: Pixels) -> Finding | str | None:
    is_covered = alpha == 0
    if np.count_nonzero(is_covered) < _FEWEST_COVERED:
        return None
    rows = int(np.searchsorted(np.count_nonzero(is_covered, 1).cumsum(), _MOST_LOOKED_AT)) + 1
    first = picture.colour[:rows][is_covered[:rows]]
    place = "the colours under the transparent pixels"
    if _content(first):
        content = _content(picture.colour[is_covered])
        if content:
            words = f"{content} lies under the transparent pixels"
            return Finding.holding("covered_data", place, words, content.data, content.suffix)
    step = 1 + int(np.sqrt(alpha.size / _MOST_LOOKED_AT))
    some = picture.colour[::step, ::step][is_covered[::step, ::step]]
    has_detail = (
        len(some) > 1 and (np.abs(np.diff(some.astype(np.int16), axis=0)) > 8).mean() > 0.02
    )
    if not has_detail or picture.metadata.storage.lossy:
        return None
    if is_covered.all():
        shown = Picture(picture.colour).encode("png")
        words = "a picture lies under a wholly transparent layer"
        return Finding.holding("covered_data", place, words, shown, "png")
    return "Cannot tell: a picture lies under the transparent pixels, as it does in many cut-outs."


def _content(pixels: Pixels) -> Content | None:
    """Of (count, C) pixels: their own bytes, or their lowest bits."""
    data = pixels.tobytes()
    for reading in (data, np.packbits(pixels & 1).tobytes()):
        if content := payload_at_start(reading):
            return content
    data = data.strip(b"\0").strip(b"\xff")
    steps = np.abs(np.diff(pixels[: len(data) // pixels.shape[1]].astype(np.int16), axis=0))
    is_noise = len(steps) >= _FEWEST_COVERED and steps.mean() > 60 and contents.is_random(data)
    return Content("random-looking data", "bin", data) if is_noise else None
