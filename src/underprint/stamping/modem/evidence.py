"""From a field on the stamp's own grid to a soft value for each code bit."""

import cv2
import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import Size
from underprint.stamping.modem import tile

BLOCK = 2  # chips along a cell of the local averages
NEAR, WIDE = 1.0, 3.5  # blocks: the deviations of those averages
CONTRAST = 1.6  # a place is mostly marked or not, so its trust is pushed away from the mean


def pool_evidence(field: Floats, key: bytes, origin: Size = (0, 0)) -> Floats:
    """Sum the estimates of each code bit's chips; the field starts at chip `origin`."""
    size = field.shape[1], field.shape[0]
    waves = tile.repeat(tile.pilot(), size, origin)
    power = _blocks(field * field)
    trust = _enlarged(_trust(_blocks(field[..., None] * waves), power), size)
    # The pilot shows in a field wherever the chips do.
    shown = waves[..., 0] * trust * _enlarged(_smooth(power, NEAR), size)
    gain = np.sum(field * waves[..., 0]) / (np.sum(shown * waves[..., 0]) + 1e-9)
    bit_of_chip, signs = (tile.repeat(part, size, origin) for part in tile.layout(key))
    chips = (field - gain * shown) * trust * signs
    return np.bincount(bit_of_chip.ravel(), chips.ravel(), tile.SEAL.length).astype(float)


def _trust(products: Floats, power: Floats) -> Floats:
    """A weight about 1 for each block, from the field's products with the pilot and its slopes.

    To the demodulator, a masked part or a margin is much like a faint mark. The pilot tells them
    apart. Its slopes match nothing, so they show how much of the difference is chance.
    """
    local = _smooth(power, WIDE) + 1e-9
    scale = max(products[..., 0].sum() / (power.sum() + 1e-9), 1e-3) * tile.pilot().std((0, 1))
    excess = _smooth(products, WIDE) / (local[..., None] * scale) - (1, 0, 0)
    spread, *chance = np.average(np.square(excess), (0, 1), local)
    real = max(spread - np.mean(chance), 0)  # Wiener's rule
    trust = 1 + CONTRAST * real / (spread + 1e-9) * excess[..., 0]
    return np.clip(trust, 0, 1.1 * (1 + real))


def _blocks(planes: Floats) -> Floats:
    return np.asarray(cv2.resize(planes, None, None, 1 / BLOCK, 1 / BLOCK, cv2.INTER_AREA))


def _smooth(planes: Floats, deviation: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(planes, (0, 0), deviation, borderType=cv2.BORDER_CONSTANT))


def _enlarged(plane: Floats, size: Size) -> Floats:
    return np.asarray(cv2.resize(plane, size))
