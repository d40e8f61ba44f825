"""The tile of 64×64 chips that repeats across a stamp: a codeword plus a pilot."""

from functools import cache, lru_cache

import numpy as np

from underprint.arrays import Bits, Floats, Indices
from underprint.coding.keys import keystream, permutation
from underprint.coding.stamp_seal import STEP, Seal
from underprint.stamping.geometry import Size

TILE = 64
COARSE, FINE = 50, 128  # chips along a picture's short side: for a small print, and for a screen
SEAL = Seal(length=TILE**2, capacity=32)

# The pilot is twelve waves: cycles per tile along x and y, and phases in sixteenths of a turn.
# No turn or mirror image of the set resembles it, and no shift correlates with it above 0.7.
PILOT_WAVES = np.array(
    [[20, 5], [28, 11], [25, 17], [13, 17], [10, 22], [5, 23],
     [-6, 26], [-14, 27], [-15, 20], [-20, 12], [-26, 10], [-29, 5]]
)  # fmt: skip
PILOT_PHASORS = np.exp(2j * np.pi / 16 * np.array([1, 1, 3, 8, 4, 1, 8, 14, 9, 11, 3, 6]))


def screen_chips(short_side: float) -> float:
    """The chips along a side of this many pixels: few enough to outlive halving and JPEG."""
    return min(max(short_side / 4.2, TILE), FINE)


@cache
def pilot(samples: int = 1) -> Floats:
    """The unit-power pilot and its slopes along x and y, at `samples` a chip: (side, side, 3)."""
    axis = (np.arange(TILE * samples) + 0.5) / samples
    omega = 2j * np.pi / TILE * PILOT_WAVES
    along_x, along_y = (np.exp(axis[:, None] * omega[:, i]) for i in range(2))
    planes = [(along_y * PILOT_PHASORS * gain) @ along_x.T for gain in (1, *omega.T)]
    return (np.dstack(planes).real * np.sqrt(2 / len(PILOT_WAVES))).astype(np.float32)


def data_chips(codeword: Bits, key: bytes) -> Floats:
    """A codeword as a tile of ±1."""
    bit_of_chip, signs = layout(key)
    return (1 - 2.0 * codeword[bit_of_chip]) * signs


def is_short(message: bytes) -> bool:
    return len(message) <= STEP


def modulate(message: bytes, key: bytes) -> Floats:
    """The unit-power tile for a message."""
    # A short message's code outlasts the reader's search, unless the pilot gets more power.
    share = 0.25 if is_short(message) else 0.12
    data = data_chips(SEAL.encode(message, key), key)
    return np.sqrt(1 - share) * data + np.sqrt(share) * pilot()[..., 0]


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
