"""The checks around every method's stamp: that it can be made, and that it is there after."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures import Guard, Picture, visible_psnr
from underprint.pictures.samples import equal
from underprint.stamping import visibility
from underprint.stamping.blas import one_blas_thread
from underprint.stamping.earlier import Earlier
from underprint.stamping.masks import open_share, subject_areas
from underprint.stamping.method import (
    Groundwork,
    PrintTooSmall,
    Stamp,
    StampMethod,
    byte_count,
    cannot_hold,
    rounded_size,
)
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.search import search


@one_blas_thread()
def write_stamp(
    method: StampMethod, original: Picture, stamp: Stamp, earlier: Earlier | None
) -> Picture:
    """The stamped picture, read back, with a guard that reads back any lossy file of it."""
    size = settle_print_size(method, stamp)
    stamp = replace(stamp, print_size=size, taken=earlier.bands if earlier else ())

    def reads_back(picture: Picture) -> bool:
        scene = Scene(appearance(picture))
        if earlier:
            earlier.check_kept(scene)
        return search(method, scene, stamp.key).message == stamp.message

    stamped = method.stamp(original, stamp)
    if not reads_back(stamped):
        raise cannot_hold(stamp)

    def check(saved: Picture) -> None:
        if not equal(saved.colour, stamped.colour) and not reads_back(saved):
            raise InputError(
                "the stamp did not read back from this format; save it as .png", about="format"
            )

    figure = round(float(stamped.report["visibility"]), 2)
    report = {
        "method": method.name,
        "medium": stamp.medium,
        "psnr": visible_psnr(original.colour, stamped.colour, original.alpha),
        "visibility": figure,
        "look": visibility.in_words(figure),
        "area": round(open_share(stamp.mask), 2),
        "print_size": stamp.print_size if stamp.medium == "print" else None,
    }
    notes = (*stamped.notes, *(["this picture also has an earlier stamp"] if earlier else []))
    return replace(stamped, guard=Guard(lossless=False, check=check), report=report, notes=notes)


def settle_print_size(method: StampMethod, stamp: Stamp) -> float:
    """The short side in cm that the stamp is made for. Refuses one that it cannot meet."""
    least, usual = map(rounded_size, method.print_sizes(stamp))
    if not stamp.print_size:
        return usual
    if stamp.print_size < least:
        masked = " on this part of the picture" if stamp.is_masked else ""
        refusal = PrintTooSmall(
            f"a stamp of {byte_count(len(stamp.message))}{masked} needs a print of {least:g} cm "
            f"or more, not {stamp.print_size:g}; print larger",
            about="print_size",
        )
        refusal.least = least
        raise refusal
    return stamp.print_size


def write_on_subject(
    method: StampMethod, original: Picture, stamp: Stamp, earlier: Earlier | None
) -> Picture:
    """The same, inside the narrowest of the subject's masks that holds the message."""
    refusal = None
    for area in _subject_areas(original, stamp.groundwork or Groundwork()):
        try:
            stamped = write_stamp(method, original, replace(stamp, mask=area), earlier)
        except InputError as error:
            refusal = error
            continue
        if refusal is None:
            return stamped
        note = "the subject cannot hold this message alone, so more of its surroundings are marked"
        return replace(stamped, notes=(*stamped.notes, note))
    assert refusal is not None
    raise refusal


def _subject_areas(original: Picture, known: Groundwork) -> Iterator[Pixels | None]:
    """The first, which most pictures take, is found once for all messages."""
    yield known.once("subject", None, lambda: next(subject_areas(original)))
    yield from islice(subject_areas(original), 1, None)
