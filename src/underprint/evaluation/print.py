"""The `print` protocol: the share of print stamps that read from one simulated photo."""

from underprint.channels.camera import photograph_print
from underprint.channels.halftone import Printer
from underprint.evaluation.protocols import Results, Study
from underprint.evaluation.stamps import Condition, Setting, measure

PRINTERS: tuple[Printer, ...] = ("laser", "inkjet", "mono")
SIZES = (1, 1.5, 2, 3, 5)  # cm; every stamp is the default one, made for 2
SETTINGS = {
    "32B": Setting("print"),
    "8B": Setting("print", message_bytes=8),
    "masked": Setting("print", half_masked=True),
}


def _condition(setting: Setting, printer: Printer, size: float) -> Condition:
    return Condition(setting, lambda rgb, rng: photograph_print(rgb, size, printer, rng).pixels)


def run(study: Study) -> Results:
    conditions = {
        f"{printer}-{size}cm-{name}": _condition(setting, printer, size)
        for name, setting in SETTINGS.items()
        for printer in PRINTERS
        for size in SIZES
    }
    return measure(study, conditions)
