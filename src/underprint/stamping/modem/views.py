"""Where to look for a stamp, and at what scale: the likeliest and cheapest first."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from underprint.arrays import Floats
from underprint.stamping.geometry import sides
from underprint.stamping.modem.tile import COARSE, FINE, screen_chips, thumbnail_chips
from underprint.stamping.scene import Scene

LARGE = 770  # pixels on the short side, from which a picture has two layers
FEWEST_PIXELS = 2.2  # to a chip: a finer stamp than the usual ones is not looked for with fewer
CROPPED_PIXELS = 3.15  # to a chip, or more, in a crop of a large photo


class Look(NamedTuple):
    """It finds stamps that have from about 0.6 to 1.15 times its `chips` on the short side."""

    medium: str
    quad: Floats
    chips: float
    is_offset: bool = False
    """By half a sample. A crop's chips may all lie between the samples, and be far fainter."""
    is_new: bool = False
    """Whether no stamp of format 1 needs it."""


def first_looks(scene: Scene) -> Iterator[Look]:
    """The picture as it was stamped, cropped or shrunk, with or without a mask."""
    whole = scene.outline
    first, *others = _screens(whole)
    yield from (first, _print(whole), *others)
    if min(look.chips for look in (first, *others)) > 0.72 * _screen(whole).chips:
        yield _screen(whole, 0.62)
    if sides(whole).min() < LARGE:
        yield first._replace(is_offset=True, is_new=True)
    yield _print(whole, 1.6)
    yield from _finer(whole, 1.65)  # turned on a larger canvas, framed, or a long message
    # A large picture's fine layer, or its long message.
    yield from (look._replace(is_new=True) for look in _finer(whole, 2.7))


def all_looks(scene: Scene) -> Iterator[Look]:
    first = first_looks(scene)
    yield from islice(first, 2)
    early = scene.rivals[:2] if scene.is_page else []
    yield from (_print(quad) for quad in early)  # the usual print, before any rarer case
    yield from first
    whole, likeliest, rivals = scene.outline, scene.quads[:4], scene.rivals
    yield from (_print(quad) for quad in likeliest[len(early) :])
    yield from (_print(quad, 1.5) for quad in rivals)  # under a mask, or for a larger print
    yield from (look for quad in rivals[:1] for look in _screens(quad))
    yield from (look for quad in scene.screens[:1] for look in _screens(quad))
    yield from _in_a_crop(whole)
    yield from (_print(quad, 0.8) for quad in rivals)  # a short message
    yield from (look for quad in (*rivals[1:2], *scene.screens[1:]) for look in _screens(quad))
    yield from (_screen(whole, 0.4), _print(whole, 0.62))
    yield from (look for quad in scene.screens[:1] for look in _finer(quad, 1.65))  # between bars
    yield from (_print(quad, 1.5) for quad in likeliest[len(rivals) :])
    yield from (_print(quad) for quad in (*scene.quads[4:], *scene.screens[:1]))
    yield from (_print(quad, 2.3) for quad in rivals)
    yield from (look for quad in rivals[2:] for look in _screens(quad))
    yield from (look for quad in rivals[:1] for look in _finer(quad, 1.65))


def looks_at(quad: Floats) -> list[Look]:
    """One of the pictures on a page or a screen."""
    return [_print(quad), _print(quad, 0.8), _print(quad, 1.6), *_screens(quad)]


def _screen(quad: Floats, zoom: float = 1) -> Look:
    return Look("screen", quad, zoom * screen_chips(*sorted(sides(quad))))


def _screens(quad: Floats) -> list[Look]:
    """The whole of a picture that was stamped at this size, at twice that, or when very large."""
    short, long = sorted(sides(quad))
    counts = (
        screen_chips(short, long),
        screen_chips(2 * short, 2 * long),
        thumbnail_chips(short, long),
    )
    looks: list[Look] = []
    for chips in counts[::-1] if short > LARGE else counts:
        if all(not 0.86 < chips / look.chips < 1.12 for look in looks):
            looks.append(Look("screen", quad, chips))
    return looks


def _finer(quad: Floats, zoom: float) -> list[Look]:
    chips = zoom * min(screen_chips(*sorted(2 * sides(quad))), FINE)
    most = sides(quad).min() / FEWEST_PIXELS
    return [Look("screen", quad, min(chips, most))] if most > 0.8 * chips else []


def _in_a_crop(quad: Floats) -> list[Look]:
    """Between the other scales, since in texture a fine layer is heard only near its own."""
    most = sides(quad).min() / CROPPED_PIXELS
    return [Look("screen", quad, chips, is_new=True) for chips in (166, 262) if chips < most]


def _print(quad: Floats, zoom: float = 1) -> Look:
    return Look("print", quad, zoom * COARSE)
