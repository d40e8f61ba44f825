"""The stamping methods by name. Each is imported only when it is asked for."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from underprint.errors import InputError
from underprint.stamping.method import StampMethod

DEFAULT_METHOD = "modem"


def _modem(weights: Path | None) -> StampMethod:
    from underprint.stamping.modem import Modem

    return Modem(weights)


def _docsafe(name: str, weights: Path | None) -> StampMethod:
    from underprint.stamping.docsafe import DocSafe

    return DocSafe(name, weights)


_FACTORIES: dict[str, Callable[[Path | None], StampMethod]] = {
    "modem": _modem,
    **{name: partial(_docsafe, name) for name in ("docsafe-m1", "docsafe-m2", "docsafe-m3")},
}


def stamp_method_names() -> tuple[str, ...]:
    """Every registered name, in the order in which a reader tries them."""
    return tuple(_FACTORIES)


def stamp_method(name: str, weights: Path | None = None) -> StampMethod:
    """The method called `name`, with the model in the folder `weights` in place of its own."""
    if name not in _FACTORIES:
        raise InputError(
            f"no stamping method is called {name!r}; use {', '.join(_FACTORIES)}", about="method"
        )
    return _FACTORIES[name](weights)


def choose_method(name: str | None, weights: Path | None) -> str:
    """`name`, or else the method that the card in `weights` names, or else the default."""
    if name is not None or weights is None:
        return DEFAULT_METHOD if name is None else name

    from underprint.models.card import Card, method_of

    model = Card.read(weights).name
    if method := method_of(model, stamp_method_names()):
        return method
    raise InputError(f"{weights} holds a model for {model!r}; give one trained for stamps")


class Readers:
    """The method called `name`, or else all. Each but the first is loaded when its turn comes."""

    def __init__(self, name: str | None = None, weights: Path | None = None) -> None:
        first = choose_method(name, weights)
        self._names = [first] if name else list(dict.fromkeys([first, *_FACTORIES]))
        self._loaded = {first: stamp_method(first, weights)}

    def __iter__(self) -> Iterator[StampMethod]:
        for name in self._names:
            if name not in self._loaded:
                self._loaded[name] = stamp_method(name)
            yield self._loaded[name]
