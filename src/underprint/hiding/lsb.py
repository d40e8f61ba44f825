"""The classical baseline: the secret's top four bits in place of the cover's low four."""

import numpy as np

from underprint.arrays import Indices, Pixels
from underprint.hiding.learned_header import BITS, Header, seal
from underprint.hiding.learned_layout import Layout
from underprint.hiding.picture_method import PictureMethod


class Lsb(PictureMethod):
    """The header takes the lowest bit of the first samples, since a sum would carry upwards."""

    name = "lsb"
    summary = "a full-size picture, in the cover's four low bits (a baseline); not encrypted"
    # The four bits always return, but cutting off the rest can take a dark secret from its sketch.
    must_resemble = False

    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        stego = cover.copy()
        stego[layout.window] = cover[layout.window] & 0xF0 | secret >> 4
        return stego

    def extract(self, carrier: Pixels, layout: Layout) -> Pixels:
        return carrier[layout.window] << np.uint8(4)

    def write_header(self, stego: Pixels, header: Header) -> None:
        first = _first_samples(stego)
        data = header.pack(seal(stego, first), self.name)
        stego[first] = stego[first] & 0xFE | np.unpackbits(np.frombuffer(data, np.uint8))

    def read_header(self, carrier: Pixels) -> tuple[Header, bool] | None:
        if carrier.size < BITS:
            return None
        first = _first_samples(carrier)
        found = Header.unpack(np.packbits(carrier[first] & 1).tobytes(), self.name)
        return found and (found[0], found[1] == seal(carrier, first))


def _first_samples(pixels: Pixels) -> tuple[Indices, ...]:
    return np.unravel_index(np.arange(BITS), pixels.shape)
