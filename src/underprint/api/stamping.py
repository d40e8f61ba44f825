"""stamp and read."""

import math
import os
from pathlib import Path

from underprint.api.arguments import as_bytes, check_credential
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError, NothingFound
from underprint.pictures import Picture, PictureLike, load
from underprint.stamping import (
    DEFAULT_METHOD,
    MEDIA,
    SMALLEST_PRINT,
    Reading,
    Stamp,
    StampMethod,
    stamp_method,
    stamp_method_names,
)
from underprint.stamping.masks import usable_area
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.writing import write_stamp

Folder = str | os.PathLike[str]
STRENGTHS = (0.25, 4)


def stamp(
    picture: PictureLike,
    message: str | bytes,
    *,
    medium: str = "screen",
    key: str | None = None,
    mask: PictureLike | None = None,
    strength: float = 1.0,
    method: str = DEFAULT_METHOD,
    print_size: float | None = None,
    weights: Folder | None = None,
) -> Picture:
    """Stamp a message of up to 32 bytes on a picture, for the medium "screen" or "print".

    Without a `key`, anyone can read it. `mask` is white where the stamp may go. The strength is
    chosen for this picture and then multiplied by `strength`. `print_size` is the print's short
    side in centimetres, if that will be over 2. The result, and any file saved from it, has been
    read back; its `report` has the PSNR.
    """
    stamper = _method(method, weights)
    check_credential(key, "key")
    _check_settings(medium, strength, print_size)
    text = as_bytes(message, "the message")
    if not 0 < len(text) <= stamper.capacity:
        raise InputError(
            f"the message is {len(text)} bytes, and a {method} stamp holds 1 to "
            f"{stamper.capacity}; stamp a short identifier or link"
        )
    original = load(picture)
    area = usable_area(original, None if mask is None else load(mask))
    order = Stamp(text, stamp_key(key), medium, area, strength, print_size or SMALLEST_PRINT)
    return write_stamp(stamper, original, order)


def read(
    picture: PictureLike | list[PictureLike],
    *,
    key: str | None = None,
    method: str | None = None,
    weights: Folder | None = None,
) -> Reading:
    """Find a stamp in a picture, a screenshot or a photo of a page, or raise NothingFound.

    A list of pictures is taken as frames of one print, whose evidence is pooled. `method` narrows
    the search.
    """
    check_credential(key, "key")
    readers = [_method(name, weights) for name in ([method] if method else stamp_method_names())]
    pictures = picture if isinstance(picture, list) else [picture]
    if not pictures:
        raise InputError("the list of frames is empty; give at least one picture")
    frames = [Scene(appearance(load(frame))) for frame in pictures]
    for reader in readers:
        if found := reader.read(frames, stamp_key(key)):
            message, corners, frame = found
            points = tuple((round(x, 1), round(y, 1)) for x, y in corners.tolist())
            return Reading(message, points, reader.name, frame)
    raise NothingFound("no stamp found" + (" under this key" if key else " that needs no key"))


def _method(name: str, weights: Folder | None) -> StampMethod:
    return stamp_method(name, None if weights is None else Path(weights))


def _check_settings(medium: str, strength: float, print_size: float | None) -> None:
    if medium not in MEDIA:
        raise InputError(f"no medium is called {medium!r}; use {' or '.join(MEDIA)}")
    if not isinstance(strength, int | float) or not STRENGTHS[0] <= strength <= STRENGTHS[1]:
        raise InputError("the strength is {!r}; use {} to {}".format(strength, *STRENGTHS))
    if print_size is None:
        return
    if medium != "print":
        raise InputError("a print size is given for a screen stamp; stamp for print, or drop it")
    if not isinstance(print_size, int | float) or not 0 < print_size < math.inf:
        raise InputError(f"the print size is {print_size!r}; give its short side in centimetres")
