"""The hiding methods by name. Each is imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from underprint.errors import InputError
from underprint.hiding.method import HidingMethod

if TYPE_CHECKING:
    from underprint.styling import Style

DEFAULT_METHOD = "coded"


def _coded(weights: Path | None, style: Style | None = None) -> HidingMethod:
    from underprint.hiding.coded import Coded

    if weights is not None:
        raise _has_no_weights("coded")
    if style is None:
        return Coded()
    from underprint.hiding.grain import Grain

    return Grain(style)


def _learned(name: str, how: str) -> Callable[[Path | None], HidingMethod]:
    def build(weights: Path | None) -> HidingMethod:
        from underprint.hiding.picture.learned import LearnedMethod

        return LearnedMethod(name, f"a full-size picture, through {how}; not encrypted", weights)

    return build


def _stylestega(weights: Path | None, style: Style | None = None) -> HidingMethod:
    from underprint.hiding.picture.stylestega import StyleStega

    return StyleStega(weights, style)


def _lsb(weights: Path | None) -> HidingMethod:
    from underprint.hiding.picture.lsb import Lsb

    if weights is not None:
        raise _has_no_weights("lsb")
    return Lsb()


def _has_no_weights(name: str) -> InputError:
    return InputError(f"the {name} method has no weights; name a learned method", about="weights")


_STYLED = {"coded": _coded, "stylestega": _stylestega}
_FACTORIES: dict[str, Callable[[Path | None], HidingMethod]] = {
    "coded": _coded,
    "xception": _learned("xception", "a trained Xception network"),
    "stegavision": _learned("stegavision", "StegaVision's attention networks"),
    "stylestega": _stylestega,
    "hinet": _learned("hinet", "an invertible network (a baseline)"),
    "baluja": _learned("baluja", "Baluja's three networks (a baseline)"),
    "hidden": _learned("hidden", "HiDDeN's encoder and decoder (a baseline)"),
    "weng": _learned("weng", "WengNet's U-Net (a baseline)"),
    "pusnet": _learned("pusnet", "PUSNet's keyed denoiser (a baseline)"),
    "lsb": _lsb,
}


def hiding_method_names() -> tuple[str, ...]:
    """Every registered name, the default first."""
    return tuple(_FACTORIES)


def styled_method_names() -> tuple[str, ...]:
    """The methods that take a style."""
    return tuple(_STYLED)


def hiding_method(
    name: str, weights: Path | None = None, style: Style | None = None
) -> HidingMethod:
    """The method called `name`, with the model in the folder `weights` in place of its own.

    Given a `style`, its carriers are painted in it.
    """
    if name not in _FACTORIES:
        raise InputError(
            f"no hiding method is called {name!r}; use {', '.join(_FACTORIES)}", about="method"
        )
    if style is None:
        return _FACTORIES[name](weights)
    if name not in _STYLED:
        raise InputError(
            f"the {name} method cannot repaint; use the default method or stylestega", about="style"
        )
    return _STYLED[name](weights, style)
