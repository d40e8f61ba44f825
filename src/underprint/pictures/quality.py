"""The least quality at which a lossy format keeps a retouch, found on a sample of the picture."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from underprint.arrays import Pixels
from underprint.pictures.fidelity import ENOUGH_KEPT, kept_share, psnr
from underprint.pictures.reading import load
from underprint.pictures.samples import add_change, tiles

_QUALITIES = (40, 50, 60, 68, 75, 80, 84, 87, 90, 92, 94, 96, 98, 99)
_FRESH = 84  # the least for a picture that was in another format
_AIM = ENOUGH_KEPT + 0.03
_USUAL_GROWTH, _MOST_GROWTH = 1.45, 1.9
_UNSEEN = 46  # dB, of a second loss
_LEAST_KEPT = 0.55  # below which a stronger retouch would arrive as blotches


class _Trial(NamedTuple):
    kept: float
    growth: float
    psnr: float


def settings(
    before: Pixels, after: Pixels, encode: Callable[[Pixels, int], bytes], old_size: int | None
) -> Iterator[tuple[int, float]]:
    """Each quality to try, with a gain for the retouch. `old_size` is that of a file like these.

    The first keeps the retouch and is no lower than the source's own. It is higher while a second
    loss would show and the file is not much larger. If keeping the retouch would double the file,
    the quality is lower, and the retouch is raised by what it loses there.
    """
    plain, marked = tiles(before, 4), tiles(after, 4)

    @cache
    def trial(quality: int, gain: float = 1) -> _Trial:
        samples = plain.copy()
        levels = np.subtract(marked, plain, dtype=np.float32) * gain
        add_change(samples, 8, levels, np.random.default_rng(0))
        data = encode(samples, quality)
        saved = load(data).colour[..., : plain.shape[2]]
        growth = len(data) * before.size / plain.size / old_size if old_size else _USUAL_GROWTH
        return _Trial(kept_share(plain, marked, saved), growth, psnr(samples, saved))

    def is_enough(quality: int) -> bool:
        kept, growth, fidelity = trial(quality)
        return kept >= _AIM and growth >= (1 if fidelity >= _UNSEEN else _USUAL_GROWTH)

    ladder = [quality for quality in _QUALITIES if old_size or quality >= _FRESH]
    rung = bisect_left(ladder, True, hi=len(ladder) - 1, key=is_enough)
    if trial(ladder[rung]).growth > _MOST_GROWTH:
        lower = bisect_left(ladder, _MOST_GROWTH, hi=rung, key=lambda q: trial(q).growth) - 1
        if lower >= 0 and (kept := trial(quality := ladder[lower]).kept) >= _LEAST_KEPT:
            gain = max(1, _AIM / kept)
            yield quality, max(1, gain * (_AIM + 0.02) / trial(quality, gain).kept)
    yield from ((quality, 1) for quality in ladder[rung : rung + 2] + ladder[rung + 3 :: 2])
    yield 100, 1
