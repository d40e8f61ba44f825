"""Which lattice to use for a cover and a payload, and how much the cover holds."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from underprint.arrays import Floats
from underprint.coding import envelope, payload
from underprint.coding.distortion import Optimum, census, optimum, uniform_census
from underprint.coding.trits import bytes_in
from underprint.hiding.jpeg.lattice import BANDS, EXTENTS, MARGINS, Lattice
from underprint.hiding.jpeg.lattice_costs import TABLE, clipping_weights, lattice_costs
from underprint.hiding.jpeg.rehearsal import Rehearsal
from underprint.hiding.jpeg.spectrum import FEWEST_BLOCKS, Spectrum
from underprint.hiding.scatter import scattered
from underprint.pictures import Picture

_SAMPLE_BLOCKS = 2048
_CODE_EFFICIENCY = 0.99
_STORING_ERROR = 0.4  # mean squared, of a JPEG of quality 100

_FULL_PSNR = 34.6  # of the cover, about, at its capacity
_SPARE_PSNRS = 0, 39, 41, 42, 44, 46  # that the cover must keep, to get each margin unasked
_TWICE_FILL = 1 / 8  # up to this share of the capacity, a secret must outlast two re-saves
_TWICE_MARGIN = 3  # the narrowest that does
_CHOICE = 2.5  # with so many times the room that it needs, the embedding code can keep to texture


class Forecast:
    """Payload against error for one cover and quality, judged on a sample of its blocks."""

    def __init__(self, cover: Picture, quality: int) -> None:
        self._spectrum, self._quality = Spectrum(cover), quality
        self._rehearsal = Rehearsal(cover, quality)
        self._known: dict[int, list[_Option]] = {}

    @cached_property
    def capacity(self) -> int:
        """In bytes of content."""
        return self.room(_FULL_PSNR)

    def room(self, psnr: float) -> int:
        """The bytes of content that leave the cover at about this PSNR."""
        if self._spectrum.size < FEWEST_BLOCKS:
            return 0
        best = 0
        for option in reversed(self._options(self._narrowest)):
            if option.bound > best and (size := option.size_at(_error(psnr))) > best:
                best = max(best, min(size, option.room))
        return best

    def resaves(self, size: int) -> int:
        """How many re-saves in a row this much content must outlast."""
        return 2 if size <= _TWICE_FILL * self.capacity else 1

    def lattices(self, size: int) -> list[Lattice]:
        """For this much content: at the widest margin that the cover can spare, then wider."""
        least = max(self._narrowest, _TWICE_MARGIN if self.resaves(size) == 2 else 0)
        found: list[Lattice] = []
        for margin in reversed(range(len(MARGINS))):
            if (option := self._best(margin, size)) is not None:
                found.insert(0, option.lattice)
                if margin <= least or option.error_at(size) <= _error(_SPARE_PSNRS[margin]):
                    break
        return found

    def _best(self, margin: int, size: int) -> "_Option | None":
        options = self._options(margin)
        roomy = (option for option in options if option.holds(size))
        if (best := next(roomy, None)) is None:
            return None
        # Soon, rounding more places costs more than the choice among them saves.
        for option in roomy:
            if option.error_at(size) >= best.error_at(size):
                break
            best = option
        if best.lattice.rows < self._spectrum.size:
            return next((option for option in options if option.holds(_CHOICE * size)), best)
        return best

    @cached_property
    def _narrowest(self) -> int:
        """A cover with much pure white, black or colour needs a wider margin than most."""
        margins = range(len(MARGINS) - 1)
        return next(filter(self._rehearsal.passes, margins), len(margins))

    def _options(self, margin: int) -> list["_Option"]:
        """By ascending room."""
        if margin not in self._known:
            blocks = self._spectrum.size
            extents = (at for at, (_, rows) in enumerate(EXTENTS) if (rows or 0) < blocks)
            lattices = (Lattice(blocks, self._quality, margin, extent) for extent in extents)
            options = (_Option(lattice, *self._sample) for lattice in lattices)
            self._known[margin] = [option for option in options if option.bound]
        return self._known[margin]

    @cached_property
    def _sample(self) -> tuple[Floats, Floats]:
        numbers = scattered(self._spectrum.size, _SAMPLE_BLOCKS)
        return self._spectrum.values(BANDS, numbers).T, clipping_weights(self._spectrum, numbers)


def _error(psnr: float) -> float:
    return float(255**2 / 10 ** (psnr / 10))


class _Option:
    """One lattice, on the (bands, blocks) values of a sample. Errors are mean squares."""

    def __init__(self, lattice: Lattice, values: Floats, weights: Floats) -> None:
        self.lattice, self._values, self._weights = lattice, values[: len(lattice.bands)], weights
        self.bound = bytes_in(lattice.code.data_size)
        """At least the `room`, which takes far longer to find."""
        self._errors: dict[int, float] = {}
        self._scale = lattice.rows / len(weights)
        self._first = round(lattice.data.start / self._scale)

    @cached_property
    def room(self) -> int:
        return payload.room(TABLE, uniform_census(self.lattice.code.data_size))

    def holds(self, size: float) -> bool:
        return self.bound >= size and self.room >= size

    def size_at(self, error: float) -> int:
        return self._size(self._ideal(lambda ideal: self._error(ideal) >= error))

    def error_at(self, size: int) -> float:
        if size not in self._errors:
            self._errors[size] = self._error(self._ideal(lambda ideal: self._size(ideal) >= size))
        return self._errors[size]

    def _ideal(self, enough: Callable[[Optimum], bool]) -> Optimum:
        return optimum(TABLE, self._counts, enough)

    def _size(self, ideal: Optimum) -> int:
        return int(ideal.bits * _CODE_EFFICIENCY / 8) - envelope.OVERHEAD

    def _error(self, ideal: Optimum) -> float:
        total = self._rounding + ideal.cost * float(self.lattice.steps.min()) ** 2
        return _STORING_ERROR + total / (64 * self.lattice.blocks)

    @cached_property
    def _counts(self) -> Floats:
        classes = lattice_costs(self._values, self._weights, self.lattice).classes
        return self._scale * census(classes[self._first :])

    @cached_property
    def _rounding(self) -> float:
        """The squared error of an empty body. The pilot and the parity take any of three cells."""
        lattice = self.lattice
        cells = self._values / lattice.steps[:, None]
        errors = (cells - np.rint(cells)) ** 2
        errors.flat[: self._first] = 3 / 4
        pilot = 3 / 4 * lattice.pilot.stop * (lattice.pilot_step**2 - lattice.steps[0] ** 2)
        return float(self._scale * (lattice.steps**2 @ errors @ self._weights) + pilot)
