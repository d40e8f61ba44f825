"""Which marks make up a stamp, and what each must survive.

A screen stamp is one grey layer. A small print leaves little of fine grey detail, so a print stamp
is a coarse colour layer; where strength can be spared, a grey one serves black-and-white printers.
Each layer holds the whole message.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from underprint.arrays import Pixels
from underprint.stamping import trials
from underprint.stamping.method import SMALLEST_PRINT, Stamp
from underprint.stamping.modem import tile

SMALLEST_MONOCHROME = 3.0  # cm
SHORT_CHIPS = 44


@dataclass(frozen=True)
class Layer:
    medium: str
    """Whose networks draw and read it."""
    chips: float
    """Along the short side."""
    trial: Callable[[Pixels], Pixels]
    snr: float
    """The codeword's signal-to-noise ratio that is wanted after the trial."""
    levels: tuple[float, float, float]
    """The faintest, usual and strongest RMS of the change, in 8-bit steps, inside the mask."""


def plan_layers(stamp: Stamp, short_side: int, grey: bool) -> list[Layer]:
    """The layers in the order in which they go on. The last is the one that must read."""
    if stamp.medium == "screen":
        return [
            Layer("screen", tile.screen_chips(short_side), trials.reposted, 1300, (1.1, 1.5, 4))
        ]

    size, short = max(stamp.print_size, SMALLEST_PRINT), tile.is_short(stamp.message)

    def chips(at_smallest: float, size: float) -> float:
        return min(
            at_smallest * (size / SMALLEST_PRINT) ** 0.6, tile.screen_chips(1.5 * short_side)
        )

    def grey_layer(size: float, snr: float, levels: tuple[float, float, float]) -> Layer:
        trial = partial(trials.printed, size_cm=size, printer="mono")
        return Layer("screen", chips(80, size), trial, snr, levels)

    if grey:
        return [grey_layer(size, 2000, (1.5, 3.1, 7))]
    # A short message needs fewer chips, and coarser ones outlive a still smaller print.
    colour_chips = chips(SHORT_CHIPS if short else tile.COARSE, size)
    trial = partial(trials.printed, size_cm=size, printer="inkjet")
    colour = Layer("print", colour_chips, trial, 1000 if short else 2000, (1.6, 3.0, 7))
    if not short and size < SMALLEST_MONOCHROME:
        return [colour]
    return [
        grey_layer(max(size, SMALLEST_MONOCHROME), 800 if short else 1400, (1, 1.3, 2.5)),
        colour,
    ]
