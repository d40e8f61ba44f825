"""The header of a learned method's carrier, written in the brightness of scattered cells.

Each bit sets the sum of several 4×4 cells to one of two interleaved lattices (dither
modulation). It is added after the network, so it suits any model.
"""

import hashlib

import numpy as np

from underprint.arrays import Indices, Pixels
from underprint.hiding.picture.header import BITS, Header, seal
from underprint.hiding.scatter import scattered

CELL = 4
STEP = 96  # in the sum of a cell's 48 samples: two grey levels
MAX_COPIES = 7
MIN_SIDE = 64

_SPREAD_ORDER = np.array([0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5])  # Bayer's


def write_header(carrier: Pixels, header: Header) -> None:
    """Add the header to an H×W×3 carrier, in place."""
    cells, dither = _cells(carrier)
    bits = np.unpackbits(np.frombuffer(header.pack(seal(carrier, cells)), np.uint8))
    samples = carrier[cells].reshape(len(dither), CELL * CELL, 3).astype(np.int32)
    target = dither + np.resize(bits, len(dither)) * (STEP // 2)
    # In threes, so that whole pixels move and their colour stays.
    rise = (target - samples.sum((1, 2)) + 1) % STEP // 3 * 3
    up, up_cost = _steps(255 - samples, rise)
    down, down_cost = _steps(samples, STEP - rise)
    samples += np.where((up_cost <= down_cost)[:, None, None], up, -down)
    carrier[cells] = samples.reshape(-1, CELL, CELL, 3)


def read_header(carrier: Pixels) -> tuple[Header, bool] | None:
    """The header and whether the carrier is as it was written, or None if there is none."""
    if min(carrier.shape[:2]) < MIN_SIDE:
        return None
    cells, dither = _cells(carrier)
    sums = carrier[cells].sum((1, 2, 3), dtype=np.int32)
    votes = np.exp(2j * np.pi / STEP * (sums - dither)).reshape(-1, BITS).sum(0)
    # A change of brightness turns every vote alike. Their squares show the turn, up to a sign.
    bits = (votes * np.exp(-0.5j * np.angle((votes**2).sum()))).real < 0
    for data in (np.packbits(bits).tobytes(), np.packbits(~bits).tobytes()):
        if found := Header.unpack(data):
            return found[0], found[1] == seal(carrier, cells)
    return None


def _cells(carrier: Pixels) -> tuple[tuple[Indices, Indices], Indices]:
    """An index of (cells, 4, 4) pixels, and their dithers. Cell i holds bit i % BITS."""
    rows, columns = (side // CELL for side in carrier.shape[:2])
    total = rows * columns
    copies = min(MAX_COPIES, total // BITS, max(3, total // (4 * BITS)))
    row, column = np.divmod(scattered(total, copies * BITS), columns)
    within = np.arange(CELL)
    index = CELL * row[:, None, None] + within[:, None], CELL * column[:, None, None] + within
    stream = hashlib.shake_128(b"underprint learned header").digest(len(row))
    return index, np.frombuffer(stream, np.uint8).astype(np.int32) % STEP


def _steps(room: Indices, count: Indices) -> tuple[Indices, np.ndarray]:
    """Share `count` unit steps among each cell's samples, which have this much room to move.

    Returns the steps, (cells, 16, 3), and a cost that is infinite where they do not fit. No
    sample moves by more than 2, which always leaves one of the two directions open.
    """
    depth = np.array([1, 2])[:, None, None]
    room = room[:, None]
    tints = np.broadcast_to(room.min(3, keepdims=True) < depth, (len(room), 2, CELL * CELL, 3))
    price = np.where(room >= depth, 2 * depth - 1 + 8 * tints, np.inf)
    order = (16 * price + _SPREAD_ORDER[:, None]).reshape(len(room), -1).argsort(1, stable=True)
    taken = (order.argsort(1) < count[:, None]).reshape(price.shape)
    return taken.sum(1), np.where(taken, price, 0).sum((1, 2, 3))
