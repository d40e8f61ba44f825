"""The tile of 64×64 chips that repeats across a stamp: a codeword plus a pilot."""

from functools import cache, lru_cache

import numpy as np

from underprint.arrays import Bits, Floats, Indices
from underprint.coding.keys import keystream, permutation
from underprint.coding.stamp_seal import STEP, Seal
from underprint.stamping.geometry import Size

TILE = 64
COARSE, FINE = 50, 128  # chips along a picture's short side: for a small print, and for a screen
# Chips along the long side, so that a thumbnail has two pixels for each, or three if a finer layer
# is there to serve crops.
LONGEST, LONGEST_OF_TWO = 200, 132
PIXELS_PER_CHIP = 4
PILOT_SHARE = 0.12  # of the power
SEAL = Seal(length=TILE**2, capacity=128)

# The pilot is twelve waves: cycles per tile along x and y, and phases in sixteenths of a turn.
# No turn or mirror image of the set resembles it, and no shift correlates with it above 0.7.
PILOT_WAVES = np.array(
    [[20, 5], [28, 11], [25, 17], [13, 17], [10, 22], [5, 23],
     [-6, 26], [-14, 27], [-15, 20], [-20, 12], [-26, 10], [-29, 5]]
)  # fmt: skip
PILOT_PHASORS = np.exp(2j * np.pi / 16 * np.array([1, 1, 3, 8, 4, 1, 8, 14, 9, 11, 3, 6]))


def screen_chips(short_side: float, long_side: float) -> float:
    """The chips along a picture's short side: few enough to outlive halving, or a thumbnail."""
    return max(min(short_side / PIXELS_PER_CHIP, FINE, LONGEST * short_side / long_side), TILE)


def thumbnail_chips(short_side: float, long_side: float) -> float:
    """The chips along the short side in the coarser of a large picture's two layers."""
    return max(min(LONGEST_OF_TWO * short_side / long_side, 0.85 * FINE), TILE)


@cache
def pilot(samples: int = 1, emphasis: tuple[float, ...] = (1,)) -> Floats:
    """The unit-power pilot and its slopes along x and y, at `samples` a chip: (side, side, 3).

    `emphasis` weighs the waves, from the coarsest to the finest.
    """
    radii = np.hypot(*PILOT_WAVES.T)
    weights = np.interp(radii, np.linspace(radii.min(), radii.max(), len(emphasis)), emphasis)
    axis = (np.arange(TILE * samples) + 0.5) / samples
    omega = 2j * np.pi / TILE * PILOT_WAVES
    along_x, along_y = (np.exp(axis[:, None] * omega[:, i]) for i in range(2))
    planes = [(along_y * PILOT_PHASORS * weights * gain) @ along_x.T for gain in (1, *omega.T)]
    return (np.dstack(planes).real * np.sqrt(2 / len(PILOT_WAVES))).astype(np.float32)


def data_chips(codeword: Bits, key: bytes) -> Floats:
    """A codeword as a tile of ±1."""
    bit_of_chip, signs = layout(key)
    return (1 - 2.0 * codeword[bit_of_chip]) * signs


def is_short(message: bytes) -> bool:
    return len(message) <= STEP


def modulate(
    message: bytes, key: bytes, share: float = PILOT_SHARE, emphasis: tuple[float, ...] = (1,)
) -> Floats:
    """The unit-power tile for a message, with this share of it in the pilot."""
    data = data_chips(SEAL.encode(message, key), key)
    return np.sqrt(1 - share) * data + np.sqrt(share) * pilot(1, emphasis)[..., 0]


def repeat(tile: np.ndarray, size: Size, origin: Size = (0, 0)) -> np.ndarray:
    """Cover a field of `size` chips that starts at chip `origin`."""
    columns, rows = (np.arange(side) + start for side, start in zip(size, origin, strict=True))
    return tile.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")


@lru_cache(maxsize=16)
def layout(key: bytes) -> tuple[Indices, Floats]:
    """Each chip's code bit and sign. The order is random, so a crop erases bits at random."""
    order = permutation(key, "stamp order", TILE**2)
    flips = np.unpackbits(np.frombuffer(keystream(key, "stamp signs", TILE**2 // 8), np.uint8))
    return order.reshape(TILE, TILE), 1 - 2.0 * flips.reshape(TILE, TILE)
