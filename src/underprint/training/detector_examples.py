"""The detector's examples: a clean crop with a random history, and the same crop with payloads."""

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection import histories, simulations
from underprint.detection.cells import PATCH, without_equal_channels
from underprint.detection.features import describe
from underprint.detection.weighted import Replacement
from underprint.hiding.costs import hill_levels
from underprint.training.data import Crops

CLEAN, MATCHING, REPLACEMENT, PICTURE = range(4)
_SOURCE_SIDE = 288  # what the smallest training photos have
# A grey picture's evidence lies in its quietest parts, so it needs more patches.
_STARTS = {False: np.array([0, 96]), True: np.array([0, 64, 128])}
_CHANGES = {False: (0.07, 0.5), True: (0.15, 0.45)}  # the share of samples that ±1 embedding moves


def examples(crops: Crops, rng: np.random.Generator, *, is_grey: bool) -> list[tuple[int, Floats]]:
    """Each one's class, and its (patches, features).

    All are made from one cover, so that a picture's source says nothing of its class.
    """
    starts = _STARTS[is_grey]
    side = int(starts[-1]) + PATCH
    cover = histories.aged(_scene(crops, rng, side), rng, is_grey=is_grey)
    made = [(CLEAN, cover)]
    if rng.random() < (0.9 if is_grey else 0.55):
        made.append((MATCHING, _matched(cover, rng)))
    if rng.random() < 0.15:
        made.append((REPLACEMENT, _replaced(cover, rng)))
    if rng.random() < (0.03 if is_grey else 0.55):
        made.append((PICTURE, _laden(cover, _scene(crops, rng, side), rng)))
    return [(kind, _described(pixels, starts)) for kind, pixels in made]


def _described(pixels: Pixels, starts: np.ndarray) -> Floats:
    pixels = without_equal_channels(pixels)
    return describe(pixels, Replacement.measure(pixels), starts, starts).astype(np.float16)


def _scene(crops: Crops, rng: np.random.Generator, side: int) -> Pixels:
    """At its own scale or shrunk, which also makes a lossy picture like a lossless one."""
    scale = 1 if rng.random() < 0.5 else rng.uniform(0.35, 0.75)
    crop = crops.draw(rng, 1, min(round(side / scale), _SOURCE_SIDE))[0]
    crop = crop.permute(*rng.permutation([1, 2]), 0).mul(255).round().byte().contiguous()
    scene = crop.numpy() if scale == 1 else histories.resized(crop.numpy(), scale, rng)
    return histories.filling(scene, side, side)


def _matched(cover: Pixels, rng: np.random.Generator) -> Pixels:
    is_grey = cover.shape[2] == 1
    low, high = _CHANGES[is_grey]
    share = 0.2 if rng.random() < 0.3 else low * (high / low) ** rng.random()
    if rng.random() < (0.95 if is_grey else 0.85):
        return simulations.plus_minus_one(cover, share, rng)
    ease = 2 ** (hill_levels(cover) / -4)
    chance = np.minimum(rng.uniform(0.25, 0.6) * ease / ease.mean(), 2 / 3)
    return simulations.plus_minus_one(cover, chance, rng)


def _replaced(cover: Pixels, rng: np.random.Generator) -> Pixels:
    if rng.random() < 0.3:
        return simulations.lsb_sequential(cover, min(1, rng.uniform(0.15, 1.5)), rng)
    return simulations.lsb_replacement(cover, 0.15 ** rng.random(), rng)


def _laden(cover: Pixels, secret: Pixels, rng: np.random.Generator) -> Pixels:
    is_grey = cover.shape[2] == 1
    if is_grey or rng.random() < 0.1:
        # A flat secret would only posterise the cover.
        secret = histories.rounded((secret - secret.mean()) * (50 / (secret.std() + 1)) + 128)
        bits = 4 if is_grey else int(rng.choice([2, 3, 4, 4, 4]))
        return simulations.low_bits(cover, histories.grey(secret) if is_grey else secret, bits)
    if rng.random() < 0.05:
        cover = histories.grey(cover).repeat(3, 2)
    return simulations.woven(cover, secret, rng)
