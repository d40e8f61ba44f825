"""The classical baseline: the secret's top four bits in place of the cover's low four."""

import numpy as np

from underprint.arrays import Indices, Pixels
from underprint.hiding.picture.header import BITS, READER_BYTES, Header, seal
from underprint.hiding.picture.layout import Layout
from underprint.hiding.picture.method import PictureMethod


class Lsb(PictureMethod):
    """The header takes the lowest bit of the first samples, since a sum would carry upwards."""

    name = "lsb"
    summary = "a full-size picture, in the cover's four low bits (a baseline); not encrypted"
    reader = bytes(READER_BYTES)

    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        stego = cover.copy()
        stego[layout.window] &= 0xF0
        stego[layout.window] |= secret >> 4
        return stego

    def extract(self, carrier: Pixels, layout: Layout) -> Pixels:
        return carrier[layout.window] << np.uint8(4)

    def write_header(self, stego: Pixels, header: Header) -> None:
        first = _first_samples(stego)
        data = header.pack(seal(stego, first))
        stego[first] = stego[first] & 0xFE | np.unpackbits(np.frombuffer(data, np.uint8))

    def read_header(self, carrier: Pixels) -> tuple[Header, bool] | None:
        if carrier.size < BITS:
            return None
        first = _first_samples(carrier)
        found = Header.unpack(np.packbits(carrier[first] & 1).tobytes())
        return found and (found[0], found[1] == seal(carrier, first))


def _first_samples(pixels: Pixels) -> tuple[Indices, ...]:
    return np.unravel_index(np.arange(BITS), pixels.shape)
