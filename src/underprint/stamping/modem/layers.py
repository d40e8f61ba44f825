"""Which marks make up a stamp, and what each must survive.

A screen stamp is one grey layer. A small print leaves little of fine grey detail, so a print stamp
is a coarse colour layer; where strength can be spared, a grey one serves black-and-white printers.
Each layer holds the whole message.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from underprint.arrays import Pixels
from underprint.channels.halftone import Printer
from underprint.stamping import trials
from underprint.stamping.level import Levels
from underprint.stamping.masks import print_zoom
from underprint.stamping.method import SMALLEST_PRINT, Stamp
from underprint.stamping.modem import tile

SMALLEST_MONOCHROME = 3.0  # cm
GREY_CHIPS = 80  # along the smallest print; a larger one gets more, as does a colour layer


@dataclass(frozen=True)
class Layer:
    medium: str
    """Whose networks draw and read it."""
    chips: float
    """Along the short side."""
    trial: Callable[[Pixels], Pixels]
    snr: float
    """The codeword's signal-to-noise ratio that is wanted after the trial."""
    levels: Levels
    """The faintest, usual and strongest RMS of the change, in 8-bit steps, inside the mask."""


def plan_layers(stamp: Stamp, shape: tuple[int, ...], grey: bool) -> list[Layer]:
    """The layers in the order in which they go on. The last is the one that must read."""
    short_side, long_side = sorted(shape)
    if stamp.medium == "screen":
        chips = tile.screen_chips(short_side)
        return [Layer("screen", chips, trials.reposted, snr=1350, levels=(1.3, 1.5, 5))]

    # The part that a mask leaves open needs as many chips, and as much paper, as a whole picture.
    zoom = print_zoom(stamp.mask)
    size, short = max(stamp.print_size, SMALLEST_PRINT * zoom), tile.is_short(stamp.message)

    def printed(printer: Printer, chips: float, size: float, snr: float, levels: Levels) -> Layer:
        chips *= zoom * (size / zoom / SMALLEST_PRINT) ** 0.6
        return Layer(
            "screen" if printer == "mono" else "print",
            min(chips, tile.screen_chips(1.5 * short_side)),
            partial(trials.printed, size_cm=size, printer=printer),
            snr,
            levels,
        )

    if grey:
        return [printed("mono", GREY_CHIPS, size, snr=1800, levels=(1.5, 3, 7))]
    # A short message needs fewer chips, and coarser ones outlive a still smaller print.
    chips, snr, faintest = (0.8 * tile.COARSE, 405.0, 1.9) if short else (tile.COARSE, 770.0, 2.4)
    faintest *= zoom * (SMALLEST_PRINT * zoom / size) ** 0.5
    # An oblong has more chips than a square, and spends them on margin before faintness.
    # A masked picture needs more margin, as its pilot is harder to hear.
    snr *= min(long_side / short_side, 1.5) ** 0.8 * zoom**0.3
    colour = printed("inkjet", chips, size, snr, levels=(faintest, 3 * zoom, 7))
    if not short and stamp.print_size < SMALLEST_MONOCHROME:
        return [colour]
    size, snr = max(size, SMALLEST_MONOCHROME), 600 if short else 1200
    return [printed("mono", GREY_CHIPS, size, snr, levels=(1, 1.3, 2.5)), colour]
