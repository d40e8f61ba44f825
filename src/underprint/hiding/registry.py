"""The hiding methods by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from pathlib import Path

from underprint.errors import InputError
from underprint.hiding.method import HidingMethod

DEFAULT_METHOD = "coded"


def _coded(weights: Path | None) -> HidingMethod:
    from underprint.hiding.coded import Coded

    if weights is not None:
        raise InputError("the coded method has no weights; name a learned method with --method")
    return Coded()


def _xception(weights: Path | None) -> HidingMethod:
    from underprint.hiding.learned import LearnedMethod

    summary = "a full-size picture, through a trained Xception network; not encrypted"
    return LearnedMethod("xception", summary, weights)


_FACTORIES: dict[str, Callable[[Path | None], HidingMethod]] = {
    "coded": _coded,
    "xception": _xception,
}


def hiding_method_names() -> tuple[str, ...]:
    """Every registered name, the default first."""
    return tuple(_FACTORIES)


def hiding_method(name: str, weights: Path | None = None) -> HidingMethod:
    """The method called `name`, with the model in the folder `weights` in place of its own."""
    if name not in _FACTORIES:
        raise InputError(f"no hiding method is called {name!r}; use {', '.join(_FACTORIES)}")
    return _FACTORIES[name](weights)
