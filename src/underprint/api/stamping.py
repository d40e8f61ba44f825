"""stamp and read."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from underprint.api.arguments import check_credential
from underprint.api.master import Folder, Master, StampOptions
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError, NothingFound, Remedy
from underprint.pictures import Picture, PictureLike, load
from underprint.stamping import DEFAULT_METHOD, Reading, Stamp
from underprint.stamping.collecting import gather
from underprint.stamping.masks import subject_areas, usable_area
from underprint.stamping.pdf import as_pdf
from underprint.stamping.registry import Readers
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.stream import Stream
from underprint.stamping.writing import settle_print_size
from underprint.verifying.readings import opened

if TYPE_CHECKING:
    from underprint.provenance import Credentials
    from underprint.stamping.modem import Modem
    from underprint.stamping.pdf.reader import PdfReader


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
    sign: str | os.PathLike[str] | bytes | None = None,
    credentials: "Credentials | None" = None,
) -> Picture:
    """Stamp a message of up to 128 bytes on a picture, for the medium "screen" or "print".

    Without a `key`, anyone can read it. `mask` is a picture that is white where the stamp may go,
    or "subject" for the subject and its surroundings: half of the picture or more. The strength is
    chosen for this picture and then multiplied by `strength`. `print_size` is the print's short
    side in centimetres, and implies "print". The method is "modem", or the one that `weights` are
    for. `metadata` is "keep" (all but positions, serial numbers and previews), "all" (but previews)
    or "none". With `credentials`, each file that is saved of it is signed with Content Credentials.
    `sign` is an issuer's private key, as a path or bytes: the stamp then holds up to 16 bytes, and
    a signature of the picture that `verify` checks. It too implies "print", unless told otherwise.

    A picture is refused if it holds a hidden secret that shows without a password, unless
    `destroy_secret` is set. The result, and any file saved from it, has been read back; its
    `report` says how visible the stamp is.
    """
    options = StampOptions(
        medium=medium,
        key=key,
        mask=mask,
        strength=strength,
        method=method,
        print_size=print_size,
        weights=weights,
        metadata=metadata,
        destroy_secret=destroy_secret,
        sign=sign,
        credentials=credentials,
    )
    text = options.checked_message(message)
    return Master(picture, options).stamp(text)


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
    options = StampOptions(
        medium=medium, print_size=print_size, mask=mask, method=method, weights=weights
    )
    stamper, medium, original = options.stamper(), options.settled_medium(), load(picture)
    if options.on_subject:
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
    original: PictureLike | None = None,
) -> Reading:
    """Find a stamp in a picture, a screenshot, a photo of a page or a PDF, or raise NothingFound.

    A list of pictures is taken as frames of one print, whose evidence is pooled. `method` narrows
    the search. With the unstamped `original`, a much smaller or poorer copy of it can be read.
    """
    if original is not None:
        if isinstance(picture, list):
            raise InputError("an original helps with one picture, and not with frames; give one")
        return read_all_or_raise(
            picture, key=key, method=method, weights=weights, original=original
        )[0]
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
    return opened(reading)


def read_all(
    picture: PictureLike,
    *,
    key: str | None = None,
    method: str | None = None,
    weights: Folder | None = None,
    original: PictureLike | None = None,
) -> list[Reading]:
    """Every stamp in a picture or a PDF, by page and then in reading order. It may be empty."""
    try:
        return read_all_or_raise(
            picture, key=key, method=method, weights=weights, original=original
        )
    except NothingFound:
        return []


def read_all_or_raise(
    picture: PictureLike,
    *,
    key: str | None = None,
    method: str | None = None,
    weights: Folder | None = None,
    original: PictureLike | None = None,
) -> list[Reading]:
    """The same, but with NothingFound in place of an empty list."""
    if (pdf := as_pdf(picture)) is None:
        master = None if original is None else original_scene(original)
        return readings_in(Scene(appearance(load(picture))), key, method, weights, master)
    if original is not None:
        raise InputError("an original helps with a picture, and not with a PDF; export the page")
    reader = _pdf_reader(key, method, weights)
    if readings := [*map(opened, reader.read(pdf))]:
        return readings
    raise nothing_found(key, reader.saw_unkeyed)


def readings_in(
    scene: Scene,
    key: str | None,
    method: str | None,
    weights: Folder | None,
    original: Scene | None,
) -> list[Reading]:
    """At least one. The original is called on only if the scene gives none by itself."""
    readers, secret = _readers(key, method, weights)
    found = gather(readers, scene, secret)
    if readings := [*map(opened, found.in_reading_order())]:
        return readings
    if original is not None and method in (None, DEFAULT_METHOD):
        from underprint.verifying.informed import read_informed

        if reading := read_informed(modem_of(weights), scene, original, secret):
            return [opened(reading)]
    raise nothing_found(key, found.saw_unkeyed)


def original_scene(original: PictureLike) -> Scene:
    try:
        return Scene(appearance(load(original)))
    except InputError as error:
        error.about = "original"
        raise


def modem_of(weights: Folder | None) -> "Modem":
    from underprint.stamping.modem import Modem

    readers = Readers(None, None if weights is None else Path(weights))
    return next(each for each in readers if isinstance(each, Modem))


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
        reading = self._stream.add(Scene(appearance(load(frame))))
        return reading and opened(reading)


def _pdf_reader(key: str | None, method: str | None, weights: Folder | None) -> "PdfReader":
    from underprint.stamping.pdf.reader import PdfReader

    return PdfReader(*_readers(key, method, weights))


def _readers(key: str | None, method: str | None, weights: Folder | None) -> tuple[Readers, bytes]:
    check_credential(key, "key")
    return Readers(method, None if weights is None else Path(weights)), stamp_key(key)
