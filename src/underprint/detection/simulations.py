"""The changes that common ways of hiding make, with random bits for a payload.

A rate is in bits per sample.
"""

import cv2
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
    """What some picture network might make: the cover, plus a random code of the secret.

    Both pictures are H×W×3, with sides that are multiples of 8.
    """
    host = cover.astype(np.float32)
    guest = (secret - np.float32(rng.choice([128, 0, secret.mean()], p=[0.5, 0.2, 0.3]))) / 64
    encoders = _block_code, _carrier_code, _network_code, _scrambled_code
    encode = encoders[rng.choice(4, p=[0.3, 0.15, 0.35, 0.2])]
    code = encode(host / 64 - 2, guest, rng)
    # Training pushes a code where the squared error and the eye count least.
    if rng.random() < 0.7:
        code -= rng.uniform(0.7, 1) * cv2.GaussianBlur(code, (0, 0), rng.uniform(0.7, 3))
    code = np.asarray(cv2.transform(code, np.eye(3) - rng.choice([0, 0, 0.6, 0.9]) / 3), np.float32)
    code -= code.mean((0, 1))
    code *= 7 ** rng.random() / (code.std() + 1e-6)
    if rng.random() < 0.5:  # it may first clear the cover's own detail, or only that of its colour
        detail = host - cv2.GaussianBlur(host, (0, 0), rng.uniform(0.5, 1.5))
        host -= rng.random() * cv2.transform(detail, np.eye(3) - rng.integers(2) / 3)
    return rounded(host + code)


def _blocks(samples: Floats, side: int) -> Floats:
    """H×W×C -> H/side × W/side × side²C."""
    height, width = (length // side for length in samples.shape[:2])
    return samples.reshape(height, side, width, -1).swapaxes(1, 2).reshape(height, width, -1)


def _unblocked(blocks: Floats, side: int) -> Floats:
    height, width = blocks.shape[:2]
    return blocks.reshape(height, width, side, -1).swapaxes(1, 2).reshape(height * side, -1, 3)


def _block_code(_: Floats, guest: Floats, rng: np.random.Generator) -> Floats:
    """A linear map of each block, of low rank."""
    side = int(rng.choice([2, 2, 4, 4, 8]))
    size = 3 * side * side
    rank = min(48, int(rng.integers(3, size // 2 + 1)))
    patterns = rng.standard_normal((rank, side * side, 3), np.float32)
    patterns -= patterns.mean(1, keepdims=True)
    detail = guest - cv2.blur(guest, (side + 1, side + 1))
    blocks = _blocks(guest + rng.uniform(0, 8) * detail, side)
    code = blocks @ rng.standard_normal((size, rank), np.float32) @ patterns.reshape(rank, size)
    return _unblocked(code, side)


def _carrier_code(_: Floats, guest: Floats, rng: np.random.Generator) -> Floats:
    """Each of the secret's channels on a fine wave or two, in some direction of colour."""
    y, x = np.indices(guest.shape[:2], np.float32)
    code = np.zeros_like(guest)
    guest = guest + rng.uniform(0, 3) * (guest - cv2.blur(guest, (3, 3)))
    for index in range(rng.integers(3, 7)):
        down, across = (np.pi * rng.choice([0, 0.5, -0.5, 1, 1, 2 / 3], 2)).tolist()
        wave = np.cos(down * y + (across if down or across else np.pi) * x + rng.random())
        code += (wave * guest[..., index % 3])[..., None] * rng.standard_normal(3, np.float32)
    return code


def _scrambled_code(_: Floats, guest: Floats, rng: np.random.Generator) -> Floats:
    """A code that is as good as random, in the finest colour, and louder at the secret's edges."""
    code = rng.standard_normal(guest.shape, np.float32)
    for _pass in range(rng.integers(1, 4)):
        code -= cv2.GaussianBlur(code, (0, 0), rng.uniform(0.6, 1.2))
    detail = cv2.blur(np.abs(guest - cv2.blur(guest, (5, 5))), (5, 5))
    colour = np.eye(3) - rng.uniform(0.8, 1) / 3
    mixed = cv2.transform(code, colour @ (np.eye(3) + rng.normal(0, 0.3, (3, 3))))
    return np.asarray(mixed * (detail + rng.uniform(0.01, 0.3)), np.float32)


def _network_code(host: Floats, guest: Floats, rng: np.random.Generator) -> Floats:
    """Two random layers of convolutions on both pictures, at full size or in blocks."""
    side = int(rng.choice([1, 2, 2, 4]))
    guest = guest + rng.uniform(0, 6) * (guest - cv2.blur(guest, (3, 3)))
    layer = _blocks(np.dstack([guest, rng.uniform(0, 0.7) * host]), side)
    for width in (6 * side, 3 * side * side):
        spread = layer / (layer.std() + 1e-6) @ rng.standard_normal((layer.shape[2], width), "f4")
        taps = rng.standard_normal((width, 3, 3), np.float32)
        planes = [
            cv2.filter2D(*pair) for pair in zip(cv2.split(spread), [-1] * width, taps, strict=True)
        ]
        code = np.dstack(planes)
        layer = (
            np.maximum(code, code / 5)
            if rng.random() < 0.5
            else np.tanh(code / (code.std() + 1e-6))
        )
    return _unblocked(code, side)
