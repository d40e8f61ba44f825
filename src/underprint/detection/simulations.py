"""The changes that common ways of hiding make, with random bits for a payload.

A rate is in bits per sample.
"""

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.detection.histories import rounded


def lsb_replacement(cover: Pixels, rate: float, rng: np.random.Generator) -> Pixels:
    chosen = rng.random(cover.shape) < rate
    return np.where(chosen, cover & 254 | rng.integers(0, 2, cover.shape, np.uint8), cover)


def lsb_sequential(cover: Pixels, rate: float, rng: np.random.Generator) -> Pixels:
    """LSB replacement in every sample from the first, until the payload ends."""
    stego = cover.copy()
    used = stego.reshape(-1)[: round(rate * cover.size)]
    used[:] = lsb_replacement(used, 1, rng)
    return stego


def lsb_matching(cover: Pixels, rate: float, rng: np.random.Generator) -> Pixels:
    return plus_minus_one(cover, rate / 2, rng)


def plus_minus_one(cover: Pixels, chance: float | Floats, rng: np.random.Generator) -> Pixels:
    """Each sample moves up or down by 1 with this chance, which may be one for each sample."""
    draw = rng.random(cover.shape, np.float32)
    rises = (cover == 0) | ((2 * draw < chance) & (cover < 255))
    return np.where(draw < chance, np.where(rises, cover + 1, cover - 1), cover)


def low_bits(cover: Pixels, secret: Pixels, bits: int) -> Pixels:
    """The secret's top bits in place of the cover's lowest."""
    return (cover >> bits << bits | secret >> (8 - bits)).astype(np.uint8)


def woven(cover: Pixels, secret: Pixels, rng: np.random.Generator) -> Pixels:
    """What any picture network might do: a random linear code of each block of the secret.

    The code lies in a random part of the block's space, from which the cover may be cleared first.
    Both pictures are H×W×3, with sides that are multiples of 8.
    """
    side = int(rng.choice([2, 2, 4, 8]))
    shape = (cover.shape[0] // side, side, cover.shape[1] // side, side, 3)
    size = 3 * side * side
    host, guest = (p.reshape(shape).swapaxes(1, 2).reshape(-1, size) / 1 for p in (cover, secret))

    rank = min(48, int(rng.integers(3, size // 2 + 1)))
    patterns = rng.standard_normal((side * side, 3, rank))
    patterns -= patterns.mean(0)
    patterns -= rng.choice([0, 0.8, 1]) * patterns.mean(1, keepdims=True)  # mostly in colour
    basis = np.linalg.qr(patterns.reshape(size, -1))[0]
    guest -= rng.choice([128, guest.mean()])
    detail = guest - np.tile(guest.reshape(len(guest), -1, 3).mean(1), side * side)
    code = (guest + rng.uniform(0, 8) * detail) @ rng.standard_normal(basis.shape) @ basis.T
    code *= np.exp(rng.uniform(np.log(0.8), np.log(5))) / (np.sqrt(np.mean(code**2)) + 1e-6)
    stego = host - rng.choice([0, 0.7, 1]) * (host @ basis @ basis.T) + code
    return rounded(stego.reshape(shape[0], shape[2], side, side, 3).swapaxes(1, 2)).reshape(
        cover.shape
    )
