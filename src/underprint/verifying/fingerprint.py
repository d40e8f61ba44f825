"""A few hundred bits that say what a picture looks like, region by region.

Each bit is the sign of a keyed random projection of a region's detail. The checker has the whole
value of each projection, so it can weigh a wrong sign by how wrong it is.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from underprint.arrays import Bits, Floats, Pixels
from underprint.coding.keys import keystream
from underprint.stamping.geometry import Size, between, box, rectangle
from underprint.stamping.scene import Scene
from underprint.verifying.planes import band, evened, luma

INSET = 0.04  # of each side: a print's edge is not the picture's
FINEST, COARSEST, EVENING = 1.2, 4, 3  # deviations, in a panel's samples
FLOOR = 0.3  # of a panel's contrast, under which detail is not raised to the rest's
MARGIN = 10  # samples that are filtered with the face's panel
DETAILED, WIPED = 0.55, 0.25  # a region's contrast, once evened


@dataclass(frozen=True)
class Panel:
    """A rectangle that is filtered as one, and cut into regions."""

    corners: Floats
    """In shares of the picture's width and height."""
    regions: Size
    samples: Size
    """Along each region."""
    turns: int
    """How many bits each region gets in one round of dealing."""
    margin: int = 0

    def details(self, picture: Scene) -> Floats:
        """(regions, samples), row by row."""
        size = np.multiply(self.regions, self.samples)
        inner = self.margin + rectangle(*size)
        width, height = (size + 2 * self.margin).tolist()
        seen = picture.render(between(inner, self.corners * picture.outline[2]), (width, height))
        detail = band(luma(seen), FINEST, COARSEST)
        inside = np.s_[self.margin : height - self.margin, self.margin : width - self.margin]
        even = evened(detail, EVENING, FLOOR * float(detail[inside].std()) + 0.2)[inside]
        (columns, rows), (across, down) = self.regions, self.samples
        return even.reshape(rows, down, columns, across).swapaxes(1, 2).reshape(rows * columns, -1)

    def boxes(self) -> list[Floats]:
        step = (self.corners[2] - self.corners[0]) / self.regions
        cells = product(range(self.regions[1]), range(self.regions[0]))
        return [self.corners[0] + step * np.add(rectangle(1, 1), (x, y)) for y, x in cells]


@dataclass(frozen=True)
class Region:
    corners: Floats
    """In shares of the picture's width and height."""
    is_face: bool
    mismatch: float
    """An estimate of 1 less the correlation with what was signed: about 1 for another picture."""


@dataclass(frozen=True)
class Fingerprinter:
    features: Floats | None
    """The corners of a square over the eyes, nose and mouth, in shares of the picture's sides."""
    length: int
    """In bits."""
    key: bytes

    def take(self, picture: Pixels) -> Bits:
        """For each region, whether it has detail, and then its signs."""
        parts = (np.r_[rms > DETAILED, values > 0] for rms, values in self.projections(picture))
        return np.concatenate(list(parts)).astype(np.uint8)

    def check(self, picture: Pixels, fingerprint: Bits) -> list[Region]:
        places = [(each, panel.margin > 0) for panel in self.panels for each in panel.boxes()]
        signed = self.split(fingerprint)
        regions = []
        for place, (rms, values), bits in zip(
            places, self.projections(picture), signed, strict=True
        ):
            # A bare region's signs are chance, and count only if something has come into it.
            wrong = abs(values) * ((values > 0) != bits[1:]) / (rms + 1e-6 if bits[0] else 1)
            is_wiped = bits[0] and rms < WIPED
            regions.append(Region(*place, 1 if is_wiped else np.sqrt(2 * np.pi) * wrong.mean()))
        return regions

    def split(self, fingerprint: Bits) -> list[Bits]:
        """By region."""
        return np.split(fingerprint, np.cumsum(self._shares)[:-1])

    def projections(self, picture: Pixels) -> list[tuple[float, Floats]]:
        """Each region's contrast, and its values, whose deviation is about that."""
        scene = Scene(picture)
        details = [row for panel in self.panels for row in panel.details(scene)]
        return [
            (float(np.sqrt(np.mean(row * row))), patterns @ row)
            for row, patterns in zip(details, self.patterns, strict=True)
        ]

    @cached_property
    def panels(self) -> list[Panel]:
        whole = box(np.full(2, INSET), np.full(2, 1 - INSET))
        if self.features is None:
            return [Panel(whole, (4, 4), (16, 16), 1)]
        return [
            Panel(self.features, (2, 3), (24, 16), 2, MARGIN),
            Panel(whole, (2, 3), (24, 20), 1),
        ]

    @cached_property
    def patterns(self) -> list[Floats]:
        """For each region: (signs, samples), each row of unit length."""
        sizes = [int(np.prod(panel.samples)) for panel in self.panels for _ in panel.boxes()]
        patterns = []
        for number, (share, size) in enumerate(zip(self._shares - 1, sizes, strict=True)):
            stream = keystream(self.key, f"fingerprint {number}", share * size // 8)
            signs = 1 - 2.0 * np.unpackbits(np.frombuffer(stream, np.uint8))
            patterns.append(signs.reshape(share, size) / np.sqrt(size))
        return patterns

    @cached_property
    def _shares(self) -> np.ndarray:
        """Each region's count of bits."""
        turns = [panel.turns for panel in self.panels for _ in panel.boxes()]
        return np.bincount(np.resize(np.repeat(np.arange(len(turns)), turns), self.length))
