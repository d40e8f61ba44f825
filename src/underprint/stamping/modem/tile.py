"""The tile of 64×64 chips that repeats across a stamp: four copies of a codeword, plus a pilot."""

from functools import cache, lru_cache

import numpy as np

from underprint.arrays import Bits, Floats, Indices
from underprint.coding.keys import keystream, permutation
from underprint.coding.stamp_seal import STEP, Seal
from underprint.stamping.geometry import Size

TILE = 64
COARSE, FINE = 50, 128  # chips along a picture's short side: for a small print, and for a screen
SEAL = Seal(length=1024, capacity=32)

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
    bit_of_chip, signs = _layout(key)
    return (1 - 2.0 * codeword[bit_of_chip]) * signs


def is_short(message: bytes) -> bool:
    return len(message) <= STEP


def modulate(message: bytes, key: bytes) -> Floats:
    """The unit-power tile for a message."""
    # A short message's code outlasts the reader's search, unless the pilot gets more power.
    share = 0.25 if is_short(message) else 0.12
    data = data_chips(SEAL.encode(message, key), key)
    return np.sqrt(1 - share) * data + np.sqrt(share) * pilot()[..., 0]


def repeat(tile: Floats, size: Size) -> Floats:
    """Cover a field of `size` chips, from the top left."""
    return np.pad(tile, [(0, size[1]), (0, size[0])], "wrap")[: size[1], : size[0]]


def pool_evidence(field: Floats, key: bytes, origin: Size = (0, 0)) -> Floats:
    """Sum the estimates of each code bit's chips; the field starts at chip `origin`."""
    rows = (np.arange(field.shape[0]) + origin[1]) % TILE
    columns = (np.arange(field.shape[1]) + origin[0]) % TILE
    tile = np.bincount((rows[:, None] * TILE + columns).ravel(), field.ravel(), TILE * TILE)
    waves = pilot()[..., 0].ravel()
    tile = tile - waves * np.mean(tile * waves)
    bit_of_chip, signs = _layout(key)
    return np.bincount(bit_of_chip.ravel(), tile * signs.ravel(), SEAL.length).astype(float)


@lru_cache(maxsize=16)
def _layout(key: bytes) -> tuple[Indices, Floats]:
    """Each chip's code bit and sign. Every quarter of the tile holds the whole codeword."""
    half = TILE // 2
    quarters = [permutation(key, f"stamp order {i}", half**2).reshape(half, -1) for i in range(4)]
    flips = np.unpackbits(np.frombuffer(keystream(key, "stamp signs", TILE**2 // 8), np.uint8))
    return np.block([quarters[:2], quarters[2:]]), 1 - 2.0 * flips.reshape(TILE, TILE)
