"""Putting a stamp on a picture, no more visibly than that picture and that message need."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from underprint.arrays import Floats, Pixels
from underprint.coding.stamp_seal import STEP, USUAL, least_snr
from underprint.pictures import Picture
from underprint.stamping import trials
from underprint.stamping.canvas import Canvas
from underprint.stamping.level import Levels
from underprint.stamping.masks import open_share, without_backdrop
from underprint.stamping.method import Groundwork, Stamp, cannot_hold, rounded_size
from underprint.stamping.modem import tile
from underprint.stamping.modem.drawing import Drawing
from underprint.stamping.modem.layers import Layer, Trial, fine_only, plan_layers, print_sizes
from underprint.stamping.modem.networks import Networks
from underprint.stamping.residual import add_residuals

SAFE = 1.3  # times the least ratio: what a re-save must leave, and what `capacity` asks for
SHARED = 1.5  # times the least ratio: a level that leaves this serves the picture's other messages
ON_FLAT_COLOUR = 0.6  # the greatest level on a graphic
BACKDROP = 0.1  # the least share of pure white or black that is worth a fragile stamp
LAST_RESORTS = ((0.7, 0.7, 1.2), (1.4, 1.4, 3))  # levels, if the message is held no other way

FRAGILE = "this picture holds little, so its stamp may not survive shrinking or heavy edits"
ONLY_IN_COLOUR = "this picture's stamp will read only from a print in colour"


@dataclass(frozen=True)
class Mark:
    residuals: list[Floats]
    area: Pixels | None
    visibility: float
    notes: list[str]


def write(
    picture: Picture,
    stamp: Stamp,
    networks: Mapping[str, Networks],
    is_found: Callable[[Picture], bool],
) -> Picture:
    """A trial knows the grid, so a fragile mark must also pass `is_found`, the reader's search."""
    for mark in _marks(picture, stamp, networks):
        residuals = [residual * stamp.strength for residual in mark.residuals]
        colour = add_residuals(picture.colour, residuals, mark.area)
        stamped = picture.with_colour(colour, notes=mark.notes)
        if FRAGILE not in mark.notes or is_found(stamped):
            return replace(stamped, report={"visibility": mark.visibility * stamp.strength})
    raise cannot_hold(stamp)


def capacity(picture: Picture, stamp: Stamp, networks: Mapping[str, Networks]) -> int:
    """The longest message that `write` takes. `stamp` gives all but the message."""
    samples = [replace(stamp, message=bytes(size)) for size in range(tile.SEAL.capacity, 0, -STEP)]
    if stamp.medium == "print":
        samples = [s for s in samples if rounded_size(print_sizes(s)[0]) <= stamp.print_size]
    if long := [sample for sample in samples if len(sample.message) > USUAL]:
        # They all have one layer, so one trial serves them all.
        (layer,) = plan_layers(long[0], picture.colour.shape[:2])
        canvas = Canvas(picture, stamp.mask, layer.shown)
        drawing = Drawing(layer, canvas, long[0], networks[layer.medium])
        snr = drawing.snr(layer.trials[0], layer.levels[2])
        if held := [s for s in long if snr >= SAFE * least_snr(len(s.message))]:
            return len(held[0].message)
    usual = (sample for sample in samples if len(sample.message) <= USUAL)
    return next((len(s.message) for s in usual if any(_marks(picture, s, networks))), 0)


def _marks(picture: Picture, stamp: Stamp, networks: Mapping[str, Networks]) -> Iterator[Mark]:
    """Each way that holds the message, the best first. A pure backdrop is spared if it can be."""
    known = stamp.groundwork or Groundwork()
    rest = known.once("backdrop", stamp.mask, partial(without_backdrop, picture, stamp.mask))
    may_be_fragile = stamp.medium == "screen" and len(stamp.message) <= USUAL
    for area in [stamp.mask] if rest is None else [rest, stamp.mask]:
        marker = Marker(picture, area, stamp, networks)
        yield from marker.usual(may_be_fragile)
        spared = open_share(stamp.mask) - open_share(area)
        if may_be_fragile and not 0 < spared < BACKDROP:
            yield from marker.fine()
    for levels in LAST_RESORTS if may_be_fragile else ():
        yield from marker.fine(levels)


class Marker:
    """Draws on one area of a picture. Each method yields its mark only if that holds."""

    def __init__(
        self, picture: Picture, area: Pixels | None, stamp: Stamp, networks: Mapping[str, Networks]
    ) -> None:
        self._shape, self._area = picture.colour.shape[:2], area
        self._stamp, self._networks = stamp, networks
        self._picture, self._known = picture, stamp.groundwork or Groundwork()
        self._least = least_snr(len(stamp.message))

    def usual(self, may_be_fragile: bool) -> Iterator[Mark]:
        layers = plan_layers(self._stamp, self._shape)
        if may_be_fragile and self._canvas(layers[-1].shown).is_graphic:
            layers = [each.at_most(ON_FLAT_COLOUR) for each in layers]
            may_be_fragile = False  # a finer mark does as much, and shows less
        mark, snr, after = self._draw(layers)
        if snr >= self._least:
            yield mark
        elif may_be_fragile and after(Trial(trials.resaved, 0)) >= SAFE * self._least:
            yield replace(mark, notes=[FRAGILE])

    def fine(self, levels: Levels | None = None) -> Iterator[Mark]:
        layer = fine_only(self._stamp, self._shape)
        mark, snr, _ = self._draw([replace(layer, levels=levels or layer.levels)])
        if snr >= SAFE * self._least:
            yield replace(mark, notes=[FRAGILE])

    def _canvas(self, side: int) -> Canvas:
        work = partial(Canvas, self._picture, self._area, side)
        return self._known.once(("canvas", side), self._area, work)

    def _draw(self, layers: list[Layer]) -> tuple[Mark, float, "partial[float]"]:
        """The mark, and its last layer's ratio after the hardest trial and after any other."""
        stamp = self._stamp
        residuals: list[Floats] = []
        levels, notes, found = [], [], {}
        plan = len(stamp.message), *((each.chips, each.levels) for each in layers)
        settled: dict[int, tuple[float, float, float]] = self._known.once(plan, self._area, dict)
        for index, layer in enumerate(layers):
            networks, canvas = self._networks[layer.medium], self._canvas(layer.shown)
            scale, level, snr = settled.get(index, (0, 0, 0))
            drawing = Drawing(layer, canvas, stamp, networks, residuals, scale)
            if not scale:
                level, snr = drawing.choose_level()
            found[index] = drawing.scale, level, snr
            residuals.append(drawing.residual(level))
            levels.append(level)
            if stamp.medium == "print" and layer is not layers[-1] and snr < self._least:
                notes.append(ONLY_IN_COLOUR)
        if snr >= SHARED * self._least:
            settled |= found
        # Whoever asks for a fainter stamp accepts the risk, and a stronger one may save the day.
        after = partial(drawing.snr, level=level * max(stamp.strength, 1))
        if stamp.strength > 1:
            snr = max(snr, after(layer.trials[0]))
        return Mark(_merged(residuals), self._area, math.hypot(*levels), notes), snr, after


def _merged(residuals: list[Floats]) -> list[Floats]:
    """Layers of one size as one, which is then enlarged only once."""
    if len(residuals) == 2 and residuals[0].shape == residuals[1].shape:
        return [residuals[0] + residuals[1]]
    return residuals
