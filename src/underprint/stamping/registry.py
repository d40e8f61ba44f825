"""The stamping methods by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from pathlib import Path

from underprint.errors import InputError
from underprint.stamping.method import StampMethod

DEFAULT_METHOD = "modem"


def _modem(weights: Path | None) -> StampMethod:
    from underprint.stamping.modem import Modem

    return Modem(weights)


_FACTORIES: dict[str, Callable[[Path | None], StampMethod]] = {"modem": _modem}


def stamp_method_names() -> tuple[str, ...]:
    """Every registered name, in the order in which a reader tries them."""
    return tuple(_FACTORIES)


def stamp_method(name: str, weights: Path | None = None) -> StampMethod:
    """The method called `name`, with the model in the folder `weights` in place of its own."""
    if name not in _FACTORIES:
        raise InputError(f"no stamping method is called {name!r}; use {', '.join(_FACTORIES)}")
    return _FACTORIES[name](weights)
