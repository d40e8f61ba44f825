"""Putting a stamp on a picture, no more visibly than that picture and that message need."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from underprint.arrays import Floats, Pixels
from underprint.coding.stamp_seal import STEP, USUAL, least_snr
from underprint.pictures import Picture
from underprint.stamping import trials
from underprint.stamping.canvas import Canvas
from underprint.stamping.level import choose_level
from underprint.stamping.masks import without_backdrop
from underprint.stamping.method import Stamp, cannot_hold, rounded_size
from underprint.stamping.modem import tile
from underprint.stamping.modem.drawing import Drawing
from underprint.stamping.modem.layers import Trial, plan_layers, print_sizes
from underprint.stamping.modem.networks import Networks
from underprint.stamping.residual import add_residuals

SAFE = 1.5  # times the least ratio: what must be left after a mere re-save
LAST_RESORT = 3  # times a layer's greatest level, for a picture that holds the message no other way
SURE = 1.25  # times the least ratio: what `capacity` asks for, so that any message will do

FRAGILE = "this picture holds little, so its stamp may not survive heavy edits"
ONLY_IN_COLOUR = "this picture's stamp will read only from a print in colour"


@dataclass(frozen=True)
class Mark:
    residuals: list[Floats]
    visibility: float
    notes: list[str]


def write(picture: Picture, stamp: Stamp, networks: Mapping[str, Networks]) -> Picture:
    areas = list(_areas(picture, stamp.mask))
    for area in areas:
        if mark := _mark(picture, area, stamp, networks, is_last_resort=area is areas[-1]):
            residuals = [residual * stamp.strength for residual in mark.residuals]
            stamped = picture.with_colour(
                add_residuals(picture.colour, residuals, area), notes=mark.notes
            )
            return replace(stamped, report={"visibility": mark.visibility * stamp.strength})
    raise cannot_hold(stamp)


def capacity(picture: Picture, stamp: Stamp, networks: Mapping[str, Networks]) -> int:
    """The longest message that passes its hardest trial. `stamp` gives all but the message."""
    sizes = [
        size
        for size in range(tile.SEAL.capacity, 0, -STEP)
        if stamp.medium == "screen"
        or rounded_size(print_sizes(replace(stamp, message=bytes(size)))[0]) <= stamp.print_size
    ]
    if long := [size for size in sizes if size > USUAL]:
        sample = replace(stamp, message=bytes(long[0]))
        (layer,) = plan_layers(sample, picture.colour.shape[:2])
        canvas = Canvas(picture, stamp.mask, layer.shown)
        drawing = Drawing(layer, canvas, sample, networks[layer.medium])
        snr = drawing.snr(layer.trials[0], layer.levels[2])
        if held := [size for size in long if snr >= SURE * least_snr(size)]:
            return held[0]
    samples = (replace(stamp, message=bytes(size)) for size in sizes if size <= USUAL)
    held_ = (s for s in samples if _mark(picture, s.mask, s, networks, is_last_resort=True))
    return next((len(sample.message) for sample in held_), 0)


def _areas(picture: Picture, mask: Pixels | None) -> Iterator[Pixels | None]:
    """Where the stamp may go: if possible, not on a pure white or black backdrop."""
    if (rest := without_backdrop(picture, mask)) is not None:
        yield rest
    yield mask


def _mark(
    picture: Picture,
    area: Pixels | None,
    stamp: Stamp,
    networks: Mapping[str, Networks],
    is_last_resort: bool,
) -> Mark | None:
    """The layers at their levels, or None if this area cannot hold the message."""
    canvas = cache(partial(Canvas, picture, area))
    least = least_snr(len(stamp.message))
    residuals: list[Floats] = []
    levels, notes = [], []
    *extras, main = plan_layers(stamp, picture.colour.shape[:2])
    for layer in extras:
        drawing = Drawing(layer, canvas(layer.shown), stamp, networks[layer.medium], residuals)
        level, snr = drawing.choose_level()
        if snr < least and stamp.medium == "print":
            notes.append(ONLY_IN_COLOUR)
        residuals.append(drawing.residual(level))
        levels.append(level)

    drawing = Drawing(main, canvas(main.shown), stamp, networks[main.medium], residuals)
    level, snr = drawing.choose_level()
    # Whoever asks for a fainter stamp accepts the risk, and a stronger one may save the day.
    boost = max(stamp.strength, 1)
    if snr < least and (boost == 1 or drawing.snr(main.trials[0], boost * level) < least):
        if stamp.medium == "print" or len(stamp.message) > USUAL:
            return None
        allowed = (level, level, level * (LAST_RESORT if is_last_resort else 1))
        mild = Trial(trials.resaved, 2 * SAFE * least)
        level, snr = choose_level(lambda at: drawing.snr(mild, boost * at), mild.snr, allowed)
        if snr < SAFE * least:
            return None
        notes.append(FRAGILE)
    residuals.append(drawing.residual(level))
    return Mark(_merged(residuals), math.hypot(level, *levels), notes)


def _merged(residuals: list[Floats]) -> list[Floats]:
    """Layers of one size as one, which is then enlarged only once."""
    if len(residuals) == 2 and residuals[0].shape == residuals[1].shape:
        return [residuals[0] + residuals[1]]
    return residuals
