"""The `print` protocol: how well print stamps read from one simulated photo."""

from dataclasses import replace

from underprint.channels.camera import photograph_print
from underprint.channels.edits import Edit
from underprint.channels.halftone import Printer
from underprint.evaluation.contenders import contenders
from underprint.evaluation.results import Results
from underprint.evaluation.samples import backgrounds
from underprint.evaluation.stamp_plots import Place
from underprint.evaluation.stamps import Condition, Setting, measure
from underprint.evaluation.study import COMPARING, Study, select
from underprint.stamping import DEFAULT_METHOD, stamp_method_names

PRINTERS: tuple[Printer, ...] = ("laser", "inkjet", "mono")
SIZES = (1, 1.5, 2, 3, 4, 5)  # cm; every stamp is the default one, made for 2
SETTINGS = {
    "32B": Setting("print"),
    "8B": Setting("print", 8),
    "masked": Setting("print", mask="half"),
    "8B-masked": Setting("print", 8, "half"),
    "subject": Setting("print", mask="subject"),
    "8B-subject": Setting("print", 8, "subject"),
}
PORTRAIT = Setting("print", 112, paper=(3.5, 4.5))  # a passport photo
DOCSAFE = ("laser-[2345]cm-8B", "laser-[2345]cm-8B-subject")  # `--only docsafe`: the paper's test
NOTE = (
    "These prints and photos are simulated. Each is one uncropped photo of a page, "
    "and its size is the picture's short side, which the writer is not told. "
    "A portrait is cropped to 35×45 mm, and the writer is told that."
)
_AXIS = "Short side of the simulated print, cm"


def conditions(study: Study) -> dict[str, Condition]:
    desks = backgrounds(study)

    def photo(printer: Printer, size: float) -> Edit:
        return lambda rgb, rng: photograph_print(rgb, size, printer, rng, backgrounds=desks).pixels

    table = {
        f"{printer}-{size}cm-{stamp}": Condition(
            setting, photo(printer, size), Place(printer, _AXIS, size, stamp)
        )
        for stamp, setting in SETTINGS.items()
        for printer in PRINTERS
        for size in SIZES
    }
    for printer in ("laser", "inkjet"):
        table[f"{printer}-portrait-112B"] = Condition(PORTRAIT, photo(printer, PORTRAIT.print_size))
    return table | {"unstamped": Condition(Setting("print", 0), photo("laser", 3))}


def run(study: Study) -> Results:
    study.allow(*COMPARING, "conditions", "backgrounds")
    table = conditions(study)
    patterns = [p for one in study.conditions for p in (DOCSAFE if one == "docsafe" else [one])]
    chosen = {name: table[name] for name in select(patterns, table, "condition")}
    results = measure(study, contenders(study, stamp_method_names(), [DEFAULT_METHOD]), chosen)
    return replace(results, notes=[NOTE, *results.notes])
