"""Hide pictures and files in pictures, and stamp messages that survive edits and printing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from underprint.errors import InputError as InputError
from underprint.errors import NothingFound as NothingFound
from underprint.errors import UnderprintError as UnderprintError

if TYPE_CHECKING:
    from underprint.api.detection import detect as detect
    from underprint.api.hiding import capacity as capacity
    from underprint.api.hiding import hide as hide
    from underprint.api.hiding import reveal as reveal
    from underprint.api.stamping import Scanner as Scanner
    from underprint.api.stamping import read as read
    from underprint.api.stamping import read_all as read_all
    from underprint.api.stamping import stamp as stamp
    from underprint.api.styling import stylize as stylize
    from underprint.detection import Verdict as Verdict
    from underprint.hiding import Secret as Secret
    from underprint.pictures import Picture as Picture
    from underprint.stamping import Reading as Reading

# Each is imported on first use, so that `import underprint` costs next to nothing.
_HOMES = {
    "Picture": "pictures",
    "Reading": "stamping",
    "Scanner": "api.stamping",
    "Secret": "hiding",
    "Verdict": "detection",
    "capacity": "api.hiding",
    "detect": "api.detection",
    "hide": "api.hiding",
    "read": "api.stamping",
    "read_all": "api.stamping",
    "reveal": "api.hiding",
    "stamp": "api.stamping",
    "stylize": "api.styling",
}

__all__ = ["InputError", "NothingFound", "UnderprintError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
