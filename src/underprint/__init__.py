"""Hide pictures and files in pictures, and stamp messages that survive edits and printing."""

from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING

from underprint.errors import InputError, NothingFound, UnderprintError
from underprint.forks import delaying_forks as _delaying_forks

if TYPE_CHECKING:
    from underprint.api.detection import detect
    from underprint.api.hiding import capacity, hide, reveal
    from underprint.api.stamping import Scanner, read, read_all, stamp, stamp_capacity
    from underprint.api.stamping_pdf import stamp_pdf
    from underprint.api.styling import stylize
    from underprint.api.verifying import keygen, verify
    from underprint.detection import Finding, Verdict
    from underprint.hiding import Secret
    from underprint.ledger import Ledger, Record
    from underprint.pictures import Picture
    from underprint.provenance import Credentials
    from underprint.stamping import Reading
    from underprint.stamping.pdf.report import StampedPdf
    from underprint.verifying.verification import Verification

# Each is imported on first use, so that `import underprint` costs next to nothing.
_HOMES = {
    "Credentials": "provenance",
    "Ledger": "ledger",
    "Picture": "pictures",
    "Reading": "stamping",
    "Record": "ledger",
    "Scanner": "api.stamping",
    "Secret": "hiding",
    "StampedPdf": "stamping.pdf.report",
    "Verdict": "detection",
    "Finding": "detection",
    "Verification": "verifying.verification",
    "capacity": "api.hiding",
    "detect": "api.detection",
    "hide": "api.hiding",
    "keygen": "api.verifying",
    "read": "api.stamping",
    "read_all": "api.stamping",
    "reveal": "api.hiding",
    "stamp": "api.stamping",
    "stamp_capacity": "api.stamping",
    "stamp_pdf": "api.stamping_pdf",
    "stylize": "api.styling",
    "verify": "api.verifying",
}

__all__ = [
    "Credentials",
    "Finding",
    "InputError",
    "Ledger",
    "NothingFound",
    "Picture",
    "Reading",
    "Record",
    "Scanner",
    "Secret",
    "StampedPdf",
    "UnderprintError",
    "Verdict",
    "Verification",
    "capacity",
    "detect",
    "hide",
    "keygen",
    "read",
    "read_all",
    "reveal",
    "stamp",
    "stamp_capacity",
    "stamp_pdf",
    "stylize",
    "verify",
]

if not TYPE_CHECKING:  # a checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _delaying_forks():
            export = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        if isinstance(export, FunctionType):
            export = _delaying_forks()(export)
            export.__module__ = __name__  # where pickle must find this very function
        return globals().setdefault(name, export)


def __dir__() -> list[str]:
    return sorted(__all__)
