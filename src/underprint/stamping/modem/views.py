"""Where to look for a stamp, and at what scale: the likeliest and cheapest first."""

from collections.abc import Iterator
from typing import NamedTuple

from underprint.arrays import Floats
from underprint.stamping.geometry import sides
from underprint.stamping.modem.tile import COARSE, FINE, screen_chips
from underprint.stamping.scene import Scene


class Look(NamedTuple):
    """It finds stamps that have from about 0.6 to 1.15 times its `chips` on the short side."""

    medium: str
    quad: Floats
    chips: float


def first_looks(scene: Scene) -> list[Look]:
    """The picture as it was stamped, cropped or shrunk, with or without a mask."""
    whole = scene.outline
    looks = [_screen(whole), _print(whole), _screen(whole, 0.62), _print(whole, 1.6)]
    return [*looks, _screen(whole, 1.7)] if looks[0].chips < 0.85 * FINE else looks


def all_looks(scene: Scene) -> Iterator[Look]:
    yield from first_looks(scene)
    whole, likeliest, others = scene.outline, scene.quads[:4], scene.quads[4:]
    yield from (_print(quad) for quad in likeliest)
    yield from (_print(quad, 0.8) for quad in likeliest)  # a short message
    yield from (_print(quad, 1.5) for quad in likeliest)  # under a mask, or for a larger print
    yield from (_screen(quad, 1.05) for quad in likeliest)
    yield Look("screen", whole, 1.55 * FINE)  # turned on a larger canvas, or framed
    yield from (_print(quad) for quad in others)
    yield from (_screen(whole, 0.4), _print(whole, 0.62))
    yield from (_screen(quad, 1.7) for quad in likeliest if screen_chips(sides(quad).min()) < FINE)
    yield from (_print(quad, 2.3) for quad in likeliest)
    yield Look("screen", whole, 2.4 * FINE)
    yield from (_screen(quad, 1.05) for quad in others)


def looks_at(quad: Floats) -> list[Look]:
    """One of the pictures on a page or a screen."""
    looks = [_print(quad), _print(quad, 0.8), _print(quad, 1.6), _screen(quad, 1.05)]
    return [*looks, _screen(quad, 1.7)] if looks[-1].chips < 0.85 * FINE else looks


def _screen(quad: Floats, zoom: float = 1) -> Look:
    return Look("screen", quad, zoom * screen_chips(sides(quad).min()))


def _print(quad: Floats, zoom: float = 1) -> Look:
    return Look("print", quad, zoom * COARSE)
