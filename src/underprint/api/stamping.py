"""stamp and read."""

import math
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from underprint.api.arguments import as_bytes, check_credential
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError, NothingFound, Remedy
from underprint.pictures import Picture, PictureLike, check_policy, load, retouched
from underprint.stamping import MEDIA, Reading, Stamp, stamp_method
from underprint.stamping.collecting import gather
from underprint.stamping.earlier import find_earlier
from underprint.stamping.masks import subject_areas, usable_area
from underprint.stamping.method import STRENGTHS
from underprint.stamping.pdf import as_pdf
from underprint.stamping.registry import Readers, choose_method
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.stream import Stream
from underprint.stamping.writing import settle_print_size, write_on_subject, write_stamp
from underprint.threads import Pool

if TYPE_CHECKING:
    from underprint.stamping.pdf.reader import PdfReader

Folder = str | os.PathLike[str]


def stamp(
    picture: PictureLike,
    message: str | bytes,
    *,
    medium: str | None = None,
    key: str | None = None,
    mask: PictureLike | None = None,
    strength: float = 1.0,
    method: str | None = None,
    print_size: float | None = None,
    weights: Folder | None = None,
    metadata: str = "keep",
    destroy_secret: bool = False,
) -> Picture:
    """Stamp a message of up to 128 bytes on a picture, for the medium "screen" or "print".

    Without a `key`, anyone can read it. `mask` is a picture that is white where the stamp may go,
    or "subject" for the subject and its surroundings: half of the picture or more. The strength is
    chosen for this picture and then multiplied by `strength`. `print_size` is the print's short
    side in centimetres, and implies "print". The method is "modem", or the one that `weights` are
    for. `metadata` is "keep" (all but positions, serial numbers and previews), "all" (but previews)
    or "none".

    A picture is refused if it holds a hidden secret that shows without a password, unless
    `destroy_secret` is set. The result, and any file saved from it, has been read back; its
    `report` says how visible the stamp is.
    """
    folder = _folder(weights)
    stamper = stamp_method(choose_method(method, folder), folder)
    check_credential(key, "key")
    medium = _checked_medium(medium, strength, print_size)
    check_policy(metadata)
    text = as_bytes(message, "the message")
    if not 0 < len(text) <= stamper.seal.capacity:
        raise InputError(
            f"the message is {len(text)} bytes, and this stamp holds 1 to "
            f"{stamper.seal.capacity}; stamp a short identifier or link",
            about="message",
        )
    original = load(picture)
    is_subject = _is_subject(mask)
    area = usable_area(original, None if mask is None or is_subject else load(mask))
    facts = mask is not None, original.is_grey
    order = Stamp(text, stamp_key(key), medium, area, strength, print_size or 0, *facts)
    if not is_subject:
        settle_print_size(stamper, order)  # a quick refusal, before the searches
    write = write_on_subject if is_subject else write_stamp
    # Few pictures have a stamp or a secret, so the writing need not wait for those searches.
    with Pool(2) as pool:
        written = pool.submit(write, stamper, original, order, None)
        if not destroy_secret:
            looked = pool.submit(_check_no_secret, original)
        earlier = find_earlier(Scene(appearance(original)), order.key, Readers(None, folder))
        stamped = write(stamper, original, order, earlier) if earlier else written.result()
    if not destroy_secret:
        looked.result()
    return retouched(original, stamped, metadata)


def stamp_capacity(
    picture: PictureLike,
    *,
    medium: str | None = None,
    print_size: float | None = None,
    mask: PictureLike | None = None,
    method: str | None = None,
    weights: Folder | None = None,
) -> int:
    """The most bytes that `stamp` can put on this picture with these options.

    A print is taken to be as small as a 32-byte stamp allows, unless `print_size` says otherwise.
    """
    folder = _folder(weights)
    stamper = stamp_method(choose_method(method, folder), folder)
    medium, original = _checked_medium(medium, 1, print_size), load(picture)
    if _is_subject(mask):
        *_, area = subject_areas(original)  # `stamp` goes on to the widest if it must
    else:
        area = usable_area(original, None if mask is None else load(mask))
    facts = mask is not None, original.is_grey
    order = Stamp(b"?", stamp_key(None), medium, area, 1, print_size or 0, *facts)
    return stamper.capacity(original, replace(order, print_size=settle_print_size(stamper, order)))


def read(
    picture: PictureLike | list[PictureLike],
    *,
    key: str | None = None,
    method: str | None = None,
    weights: Folder | None = None,
) -> Reading:
    """Find a stamp in a picture, a screenshot, a photo of a page or a PDF, or raise NothingFound.

    A list of pictures is taken as frames of one print, whose evidence is pooled. `method` narrows
    the search.
    """
    if (pdf := as_pdf(picture)) is not None:
        reader = _pdf_reader(key, method, weights)
        with closing(reader.read(pdf)) as readings:
            reading, saw_unkeyed = next(readings, None), reader.saw_unkeyed
    else:
        frames = picture if isinstance(picture, list) else [picture]
        if not frames:
            raise InputError("the list of frames is empty; give at least one picture")
        scanner = Scanner(key, method, weights=weights)
        reading = next(filter(None, map(scanner.add, frames)), None)
        saw_unkeyed = scanner.saw_unkeyed
    if reading is None:
        raise nothing_found(key, saw_unkeyed)
    return reading


def read_all(
    picture: PictureLike,
    *,
    key: str | None = None,
    method: str | None = None,
    weights: Folder | None = None,
) -> list[Reading]:
    """Every stamp in a picture or a PDF, by page and then in reading order. It may be empty."""
    try:
        return read_all_or_raise(picture, key=key, method=method, weights=weights)
    except NothingFound:
        return []


def read_all_or_raise(
    picture: PictureLike,
    *,
    key: str | None = None,
    method: str | None = None,
    weights: Folder | None = None,
) -> list[Reading]:
    """The same, but with NothingFound in place of an empty list."""
    if (pdf := as_pdf(picture)) is not None:
        reader = _pdf_reader(key, method, weights)
        readings, saw_unkeyed = list(reader.read(pdf)), reader.saw_unkeyed
    else:
        readers, secret = _readers(key, method, weights)
        found = gather(readers, Scene(appearance(load(picture))), secret)
        readings, saw_unkeyed = found.in_reading_order(), found.saw_unkeyed
    if not readings:
        raise nothing_found(key, saw_unkeyed)
    return readings


def nothing_found(key: str | None, saw_unkeyed: bool) -> NothingFound:
    if saw_unkeyed:
        return NothingFound(
            "no stamp found under this key, only one with no key, which anyone could have made",
            remedy=Remedy.DROP_KEY,
        )
    return NothingFound(
        "no stamp found"
        + (" under this key" if key else "; one that was made with a key needs that key")
    )


class Scanner:
    """Reads a live stream of frames of one print, pooling their evidence in bounded memory."""

    def __init__(
        self, key: str | None = None, method: str | None = None, *, weights: Folder | None = None
    ) -> None:
        self._stream = Stream(*_readers(key, method, weights))

    @property
    def saw_unkeyed(self) -> bool:
        """Whether a frame had a stamp with no key, though this scanner has a key."""
        return self._stream.saw_unkeyed

    def add(self, frame: PictureLike) -> Reading | None:
        """Search this frame, helped by the 32 before it. After a reading, the pool starts anew."""
        if as_pdf(frame) is not None:
            raise InputError("a PDF is not a frame of a print; read it by itself")
        return self._stream.add(Scene(appearance(load(frame))))


def _pdf_reader(key: str | None, method: str | None, weights: Folder | None) -> "PdfReader":
    from underprint.stamping.pdf.reader import PdfReader

    return PdfReader(*_readers(key, method, weights))


def _check_no_secret(picture: Picture) -> None:
    from underprint.hiding.presence import check_no_secret  # which `read` need not wait for

    check_no_secret(picture, remedy=Remedy.DESTROY_SECRET)


def _is_subject(mask: PictureLike | None) -> bool:
    return isinstance(mask, str) and mask == "subject"


def _readers(key: str | None, method: str | None, weights: Folder | None) -> tuple[Readers, bytes]:
    check_credential(key, "key")
    return Readers(method, _folder(weights)), stamp_key(key)


def _folder(weights: Folder | None) -> Path | None:
    return None if weights is None else Path(weights)


def _checked_medium(medium: str | None, strength: float, print_size: float | None) -> str:
    if medium is None:
        medium = "screen" if print_size is None else "print"
    if medium not in MEDIA:
        raise InputError(
            f"no medium is called {medium!r}; use {' or '.join(MEDIA)}", about="medium"
        )
    if not isinstance(strength, int | float) or not STRENGTHS[0] <= strength <= STRENGTHS[1]:
        raise InputError(
            "the strength is {!r}; use {} to {}".format(strength, *STRENGTHS), about="strength"
        )
    if print_size is None:
        return medium
    if medium != "print":
        raise InputError(
            "a print size is given for a screen stamp; stamp for print, or drop it",
            about="print_size",
        )
    if not isinstance(print_size, int | float) or not 0 < print_size < math.inf:
        raise InputError(
            f"the print size is {print_size!r}; give its short side in centimetres",
            about="print_size",
        )
    return medium
