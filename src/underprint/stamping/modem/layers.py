"""Which marks make up a stamp, and what each must survive. Each layer holds the whole message.

A screen stamp is a grey layer that outlives a thumbnail and, on a large picture, a finer one for
tight crops. A small print leaves little of fine grey detail, so a print stamp is a coarse colour
layer; where strength can be spared, a grey one serves black-and-white printers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from underprint.arrays import Pixels
from underprint.channels.halftone import Printer
from underprint.coding.stamp_seal import USUAL, least_snr, sealed_bits
from underprint.stamping import trials
from underprint.stamping.canvas import shown_side
from underprint.stamping.level import Levels
from underprint.stamping.masks import print_zoom
from underprint.stamping.method import SMALLEST_PRINT, Band, Stamp
from underprint.stamping.modem import tile
from underprint.stamping.trials import TRIAL_SIDE

SMALLEST_SHORT_PRINT, SMALLEST_MONOCHROME = 1.5, 3.0  # cm
GREY_CHIPS = 80  # along the smallest print; a larger one gets more, as does a colour layer
APART = 1.45  # a ratio of pitches at which two marks hardly meet
FEWEST_CHIPS = 56  # on the short side of a mark that makes way
FINEST, FINEST_SHOWN = 3.0, 2.35  # pixels to a chip: in the file, and on a screenful of it
MOST_LONG, MOST_FINE = 2.7 * tile.FINE, 4 * tile.FINE  # chips on the short side
THUMBNAIL, WEB = 400, 1600  # pixels on the long side
# The pilot's share of the power, by networks: usually, and for a short message, whose code would
# otherwise outlast the reader's search. The screen's modulator favours the pilot's band.
PILOT_SHARES = {"screen": (0.09, 0.17), "print": (tile.PILOT_SHARE, 0.25)}
# And it favours the middle of that band, so the outer waves are sent louder to arrive alike.
EMPHASES = {"screen": (1.4, 0.8, 1.0, 1.4), "print": (1.0,)}


@dataclass(frozen=True)
class Trial:
    edit: Callable[[Pixels], Pixels]
    snr: float
    """The codeword's signal-to-noise ratio that is wanted after the edit."""
    of: Literal["whole", "halves", "spots"] = "whole"
    """Of the whole picture, of each half, or of most spots of one tile, as after a crop."""


@dataclass(frozen=True)
class Layer:
    medium: str
    """Whose networks draw and read it."""
    chips: float
    """Along the short side."""
    shown: int
    """The short side in pixels at which it is drawn and judged."""
    levels: Levels
    """The least, usual and greatest visibility."""
    trials: tuple[Trial, ...]
    """The hardest first."""
    tried: int = TRIAL_SIDE
    """The short side in pixels at which it goes into them."""
    modulator: str = "modulator"
    """Which of the medium's networks draws it. Each was trained for one size of chip."""
    boldness: float = 1
    """The power of the masking that shapes it. Blotches need more shelter than grain does."""
    louder_pilot: float = 1
    """A factor on the pilot's share, for a layer that must be found at any angle by itself."""

    def at_most(self, ceiling: float) -> "Layer":
        least, usual, greatest = (min(level, ceiling) for level in self.levels)
        return replace(self, levels=(least, usual, greatest))


def plan_layers(stamp: Stamp, shape: tuple[int, ...]) -> list[Layer]:
    """The layers in the order in which they go on. The last is the one that must read."""
    short, long = sorted(shape)
    if stamp.medium == "screen":
        layers = _for_screen(len(stamp.message), short, long)
    else:
        layers = _for_print(stamp, short, long)
    return [_clear_of(stamp.taken, layer, short) for layer in layers]


def fine_only(stamp: Stamp, shape: tuple[int, ...]) -> Layer:
    """For a picture too poor for the usual layers, such as a logo: it outlives a re-save."""
    short, long = sorted(shape)
    shown = shown_side(shape)
    chips = min(shown / FINEST, 1.65 * tile.screen_chips(2 * short, 2 * long))
    trial = Trial(trials.resaved, 2 * least_snr(len(stamp.message)))
    layer = Layer("screen", max(chips, tile.TILE), shown, (0.3, 0.5, 0.7), (trial,), shown, "fine")
    return _clear_of(stamp.taken, layer, short)


def print_sizes(stamp: Stamp) -> tuple[float, float]:
    """The smallest print that this stamp can be made for, and the one if none is named, in cm."""
    # The part that a mask leaves open needs as much paper as a whole picture.
    zoom = print_zoom(stamp.mask)
    length = sealed_bits(len(stamp.message)) / sealed_bits(USUAL)
    usual = zoom * SMALLEST_PRINT * max(length, 1) ** 0.44
    least = zoom * SMALLEST_SHORT_PRINT if tile.is_short(stamp.message) else usual
    return least, usual * (SMALLEST_MONOCHROME / SMALLEST_PRINT if stamp.is_grey else 1)


def _clear_of(taken: Sequence[Band], layer: Layer, short: int) -> Layer:
    """The layer with coarser or finer chips, if an earlier stamp would otherwise be drowned."""
    earlier = [short / band.pitch for band in taken if band.kind == layer.medium]

    def clearance(chips: float) -> float:
        return min([APART, *(1.01 * max(chips / each, each / chips) for each in earlier)])

    moved = (each * APART**way for way in (-1, 1) for each in earlier)
    fitting = (chips for chips in moved if chips >= FEWEST_CHIPS and 0.45 < chips / layer.chips < 2)
    return replace(layer, chips=max((layer.chips, *fitting), key=clearance))


def _for_screen(size: int, short: int, long: int) -> list[Layer]:
    shown = shown_side((short, long))
    chips = tile.screen_chips(short, long)
    if size > USUAL:
        web = round(min(shown, max(WEB * short / long, tile.TILE * tile.PIXELS_PER_CHIP)))
        chips = max(chips, min(web / FINEST, MOST_LONG))
        trial = Trial(partial(trials.reposted, side=web), 2 * least_snr(size))
        levels = (0.22, 0.45, 1.0)
        return [Layer("screen", chips, shown, levels, (trial,), web, "fine", louder_pilot=1.3)]

    # The pilot, and not the code, sets what the shortest messages need.
    snr, usual, greatest = (370.0, 0.42, 0.68) if size <= 8 else (540 + 9.0 * size, 0.55, 0.95)
    levels = (0.5 * usual, usual, greatest)
    if (finer := min(short / FINEST, shown / FINEST_SHOWN, MOST_FINE)) < 2 * chips:
        side = min(short / 2, max(THUMBNAIL * short / long, 2 * chips))
        repost = Trial(partial(trials.reposted, side=side), 0.9 * snr)
        tests = repost, Trial(trials.roughened, snr), Trial(np.asarray, 0.95 * snr, "halves")
        return [Layer("screen", chips, shown, levels, tests, boldness=1.25, louder_pilot=1.35)]

    # A thumbnail shows the whole picture, whose edges give the grid, so it needs less margin.
    chips = tile.thumbnail_chips(short, long)
    side = max(THUMBNAIL * short / long, 2 * chips)
    shrunk = (
        Trial(partial(trials.reposted, side=side), 0.72 * snr),
        Trial(trials.roughened, 0.9 * snr),
    )
    faint = (0.3 * usual, 0.45 * usual, 0.65 * greatest)
    cropped = Trial(trials.resaved, 0.36 * snr, "spots")
    firm = (*levels[:2], 1.15 * greatest)
    return [
        # Off its grid, a fine mark in texture is far fainter than its trial shows.
        Layer("screen", finer, shown, faint, (cropped,), shown, "fine", 1.2, louder_pilot=1.9),
        Layer("screen", chips, shown, firm, shrunk, modulator="coarse", boldness=1.2),
    ]


def _for_print(stamp: Stamp, short: int, long: int) -> list[Layer]:
    size, zoom = len(stamp.message), print_zoom(stamp.mask)

    def printed(printer: Printer, chips: float, cm: float, snr: float, levels: Levels) -> Layer:
        # A long message needs all the chips that the paper can hold; others grow sturdier too.
        growth = 0.85 if size > USUAL else 0.6
        chips *= zoom * max(cm / zoom / SMALLEST_PRINT, 1) ** growth
        shown = shown_side((short, long), cm)
        return Layer(
            "screen" if printer == "mono" else "print",
            min(chips, max(min(short / 2.8, tile.FINE), tile.TILE)),
            shown,
            levels,
            (Trial(partial(trials.printed, size_cm=cm, printer=printer), snr),),
        )

    cm = stamp.print_size
    if stamp.is_grey:
        snr = max(2 * least_snr(size), 600)
        return [printed("mono", 1.1 * GREY_CHIPS, cm, snr, levels=(0.4, 1.5, 6))]
    # A short message needs fewer chips, and coarser ones outlive a still smaller print.
    is_short = tile.is_short(stamp.message)
    chips, snr = (0.8 * tile.COARSE, 700.0) if is_short else (tile.COARSE, 1050.0)
    # An oblong has more chips than a square, and spends them on margin before faintness.
    # A masked picture needs more margin, as its pilot is harder to hear.
    snr = max(snr, 2 * least_snr(size)) * min(long / short, 1.5) ** 0.5 * zoom**0.3
    colour = printed("inkjet", chips, cm, snr, levels=(0.18, 0.3, 1.1))
    if size > USUAL or (not is_short and cm < SMALLEST_MONOCHROME):
        return [colour]
    snr = 600 if is_short else 1200
    return [printed("mono", GREY_CHIPS, max(cm, SMALLEST_MONOCHROME), snr, (0.3, 0.8, 1.5)), colour]
