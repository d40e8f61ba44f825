"""Trying a lattice on a real re-save, and reading the pixels that come of it.

The re-save's own rounding is bounded, but what clipping then adds depends on the scene.
"""

from functools import cached_property

import numpy as np

from underprint.arrays import Pixels, Trits
from underprint.hiding.jpeg.demodulation import SLIGHT_STRAIN, Received
from underprint.hiding.jpeg.lattice import EXTENTS, Lattice, find_lattice
from underprint.hiding.jpeg.modulation import finest_jpeg, with_trits
from underprint.hiding.jpeg.spectrum import QUALITIES, Spectrum
from underprint.hiding.scatter import scattered
from underprint.pictures import Metadata, Picture, jpeg, load
from underprint.pictures.writing import encode_jpeg

# By the number of re-saves. They leave room for encoders that are less exact, and for other pairs.
_CARRIER_STRAINS = {1: 0.55, 2: 0.42}
_SAMPLE_STRAIN = 0.48
_TILE = 32  # pixels: chroma is subsampled and smoothed across blocks
_SAMPLE_PIXELS = 1 << 17


def survives(carrier: Picture, lattice: Lattice, body: Trits, times: int) -> bool:
    """Whether the body reads with ease after the hardest re-save, or two."""
    written = np.concatenate([lattice.code.parity_of(body), body])
    for qualities in _hardest(lattice, times):
        copy = _resaved(carrier, qualities)
        received = Received(lattice, copy)
        if (found := received.strain(written)) > _CARRIER_STRAINS[times]:
            return False
        read = received.body()
        if read is None or not np.array_equal(read, body) or find_lattice(copy) != lattice:
            return False
        if found < SLIGHT_STRAIN:  # no other order of the same re-saves will be near the limit
            break
    return True


class Rehearsal:
    """Random trits in every band of a sample of the cover, so that the outcome never varies."""

    def __init__(self, cover: Picture, quality: int) -> None:
        self._cover, self._quality = cover, quality

    def passes(self, margin: int) -> bool:
        file = finest_jpeg(self._sample)
        lattice = Lattice(Spectrum(self._sample).size, self._quality, margin, len(EXTENTS) - 1)
        trits = np.random.default_rng(0).integers(0, 3, lattice.place_steps().shape, np.uint8)
        file = with_trits(file, trits, lattice)
        copy = _resaved(load(jpeg.write(file, Metadata())), _hardest(lattice, 1)[0])
        written = trits.ravel()[lattice.parity.start :]
        return Received(lattice, copy).strain(written) <= _SAMPLE_STRAIN

    @cached_property
    def _sample(self) -> Picture:
        colour = self._cover.colour
        return Picture(colour if colour[..., 0].size <= _SAMPLE_PIXELS else _mosaic(colour))


def _hardest(lattice: Lattice, times: int) -> list[tuple[int, ...]]:
    quality = lattice.quality
    nearby = min(quality + max(1, min(quality, 100 - quality) // 10), QUALITIES[-1])
    if times == 2:
        return [(quality, nearby), (nearby, quality)]
    # The narrowest lattice has the very steps of its quality, and only finer ones move it.
    return [(quality if lattice.margin else nearby,)]


def _resaved(picture: Picture, qualities: tuple[int, ...]) -> Spectrum:
    for quality in qualities:
        picture = load(encode_jpeg(Picture(picture.colour), quality, "4:2:0"))
    return Spectrum(picture)


def _mosaic(colour: Pixels) -> Pixels:
    """Tiles from all over the picture, side by side."""
    height, width = (min(_TILE, side // 8 * 8) for side in colour.shape[:2])
    rows, columns = len(colour) // height, colour.shape[1] // width
    corners = np.divmod(scattered(rows * columns, _SAMPLE_PIXELS // (height * width)), columns)
    rests = (colour[row * height :, column * width :] for row, column in zip(*corners, strict=True))
    return np.hstack([rest[:height, :width] for rest in rests])
