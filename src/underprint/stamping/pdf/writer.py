"""Stamping the pictures inside a PDF. All else is written back as it was."""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pikepdf

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures import Picture, load, psnr, retouched
from underprint.stamping.masks import SMALLEST_SIDE
from underprint.stamping.method import PrintTooSmall
from underprint.stamping.pdf import Source, copies, viewing
from underprint.stamping.pdf.document import Document
from underprint.stamping.pdf.figures import Figure, find_figures, size_of
from underprint.stamping.pdf.objects import MALFORMED, is_image
from underprint.stamping.pdf.report import PdfPicture, StampedPdf, named_pages, notes_on
from underprint.stamping.pdf.stored import Stored, Version, as_picture, samples_of

GROWTH = 1.25  # times a print size that cannot hold the message: the next that is worth a try
MOST_DRIFT = 6  # levels by which the colours of an eighth by an eighth may differ, on average

StampAtSize = Callable[[Picture, float | None], Picture]


@dataclass(frozen=True)
class Stamper:
    stamp: Callable[[int, Picture, float | None], Picture]
    """Given a picture's number, itself and its print size. Raises InputError to skip it."""
    reads: Callable[[int, Pixels], bool]
    for_print: bool
    metadata: str
    quality: int | None
    """Of the pictures that are JPEG files."""


def write_pdf(source: Source, stamper: Stamper) -> StampedPdf:
    """Refuses a PDF in which no picture can be stamped."""
    with closing(Document(source)) as document, _opened(source) as pdf:
        page_count = document.page_count
        with _damage_refused():
            copies.refuse_signed(pdf)
            removed = copies.remove_copies(pdf, stamper.metadata)
            figures = find_figures(pdf, document.ask("user_units"))
        with _damage_refused((pikepdf.PikepdfError,)):
            outcomes = [
                _stamp(pdf, document, number, figure, stamper)
                for number, figure in enumerate(figures)
            ]
        stamped = tuple(outcome for outcome in outcomes if outcome.reason is None)
        skipped = tuple(outcome for outcome in outcomes if outcome.reason is not None)
        if not stamped:
            largest = sorted(skipped, key=lambda picture: -picture.width * picture.height)
            raise InputError(
                f"no picture in the PDF can be stamped; {notes_on(largest)[0]}"
                if skipped
                else "the PDF holds no pictures, and text and drawings take no stamp; "
                "export its pages as pictures, and stamp those"
            )
        data = _saved(pdf)
        document.open(data)
        written = (f for f, outcome in zip(figures, outcomes, strict=True) if not outcome.reason)
        wanted = {_digest(piece.image) for figure in written for piece in figure.pieces}
        with _opened(data) as saved:
            missing = wanted - {_digest(node) for node in saved.objects if is_image(node)}
        if missing or document.page_count != page_count:
            raise InputError("the stamped PDF read back wrongly; export the original again")
    is_lessened = isinstance(source, Path) and set(removed) & set(copies.IRREPLACEABLE)
    only_copy = Path(str(source)).absolute() if is_lessened else None
    return StampedPdf(data, stamped, skipped, tuple(removed), only_copy)


@contextmanager
def _damage_refused(
    faults: tuple[type[Exception], ...] = (*MALFORMED, RecursionError),
) -> Iterator[None]:
    try:
        yield
    except faults as error:
        raise InputError("the PDF is damaged; get a fresh copy, or export it again") from error


def _opened(source: Source) -> pikepdf.Pdf:
    with _damage_refused():
        return pikepdf.open(io.BytesIO(source) if isinstance(source, bytes) else source)


def _saved(pdf: pikepdf.Pdf) -> bytes:
    """qpdf writes only the objects that are in use, so earlier revisions go."""
    file = io.BytesIO()
    with _damage_refused():
        pdf.save(
            file,
            encryption=pdf.is_encrypted,
            linearize=pdf.is_linearized,
            fix_metadata_version=False,
        )
    return file.getvalue()


def _digest(image: pikepdf.Object) -> bytes:
    return hashlib.sha256(image.read_raw_bytes()).digest()


def _stamp(
    pdf: pikepdf.Pdf, document: Document, number: int, figure: Figure, stamper: Stamper
) -> PdfPicture:
    """Put the stamped picture in its original's place, or say why not."""
    outcome = PdfPicture(
        tuple(sorted({page for page, _ in figure.placed})), *figure.size, number=number
    )
    if min(figure.size) < SMALLEST_SIDE:
        return replace(outcome, reason=f"too small, at under {SMALLEST_SIDE} pixels on a side")
    sides = {side for _, side in figure.placed if stamper.for_print and side > 0}
    originals = [Version.of(piece.image) for piece in figure.pieces]
    try:
        stored, picture = _loaded(pdf, figure)
        before = viewing.decoded(document, figure)
        if (picture.colour == picture.colour[0, 0]).all():
            raise InputError("one flat colour, such as a shadow or a backdrop")
        alpha = viewing.opacity(document, figure, [part.masks for part in stored])
        stamped = _stamped_as_shown(picture, alpha, sides, partial(stamper.stamp, number))
        versions = _versions(figure, stored, stamped, stamper)
        for piece, version in zip(figure.pieces, versions, strict=True):
            version.put(piece.image)
        after = viewing.decoded(document, figure)
        if _drift(before, after) > MOST_DRIFT:
            raise InputError("its colours would have changed")
        if not stamper.reads(number, after):
            raise InputError("the stamp did not read back; use a shorter message or more strength")
    except InputError as error:
        for piece, original in zip(figure.pieces, originals, strict=True):
            original.put(piece.image)
        return replace(outcome, reason=error.cause)
    notes = _notes_on_size(figure, stamped.report["print_size"])
    notes += dict.fromkeys(note for part in stored for note in part.notes)
    notes += (note for note in stamped.notes if note not in picture.notes)
    told = {name: stamped.report[name] for name in ("print_size", "visibility", "look", "area")}
    return replace(outcome, psnr=psnr(before, after), notes=tuple(notes), **told)


def _stamped_as_placed(picture: Picture, sides: set[float], stamp: StampAtSize) -> Picture:
    """For the smallest place that holds the message, since a stamp reads at any larger one.

    If none does, it is for the usual size: the picture still reads from the PDF itself.
    """
    least = 0.0
    for side in sorted(sides):
        if side < least:
            continue
        try:
            return stamp(picture, side)
        except PrintTooSmall as refusal:
            least = refusal.least
        except InputError as refusal:
            if refusal.about != "message":
                raise
            least = min(GROWTH * side, max(sides))
    return stamp(picture, None)


def _notes_on_size(figure: Figure, size: float | None) -> list[str]:
    pages = sorted({page for page, side in figure.placed if size and side < size})
    if not pages:
        return []
    return [
        f"made for {size:g} cm or more, so too small to read from paper on {named_pages(pages)}"
    ]


def _loaded(pdf: pikepdf.Pdf, figure: Figure) -> tuple[list[Stored], Picture]:
    try:
        stored = [Stored(pdf, piece.image) for piece in figure.pieces]
        if len(stored) == 1 and stored[0].is_jpeg:
            return stored, load(stored[0].jpeg)
        if len({(part.samples.dtype, part.samples.shape[2]) for part in stored}) > 1:
            raise InputError("made of strips that differ in depth or channels")
        first = stored[0].samples
        whole = np.empty((*figure.size[::-1], first.shape[2]), first.dtype)
        for window, part in zip(_windows(figure), stored, strict=True):
            whole[window] = part.samples
    except (*MALFORMED, OSError, SyntaxError, imagecodecs.Jpeg2kError) as error:
        raise InputError("damaged, or stored in a rare way") from error
    return stored, as_picture(whole, stored[0].space.profile)


def _windows(figure: Figure) -> Iterator[tuple[slice, slice]]:
    for image, left, top in figure.pieces:
        width, height = size_of(image)
        yield slice(top, top + height), slice(left, left + width)


def _stamped_as_shown(
    picture: Picture, alpha: Pixels | None, sides: set[float], stamp: StampAtSize
) -> Picture:
    """The strength is set for what shows through the masks, which stay as they are."""
    if alpha is None:
        return _stamped_as_placed(picture, sides, stamp)
    try:
        stamped = _stamped_as_placed(replace(picture, alpha=alpha), sides, stamp)
        return replace(stamped, alpha=None, original=picture)
    except InputError:  # the stored picture is whole, and can still be taken out of the file
        stamped = _stamped_as_placed(picture, sides, stamp)
    note = "so little of it shows that its stamp reads only from the PDF itself"
    return replace(stamped, notes=(*stamped.notes, note))


def _versions(
    figure: Figure, stored: list[Stored], stamped: Picture, stamper: Stamper
) -> Iterator[Version]:
    samples = None
    for window, part in zip(_windows(figure), stored, strict=True):
        if not part.is_jpeg:
            samples = samples_of(stamped) if samples is None else samples
            yield part.with_samples(samples[window])
            continue
        share = stamped
        if len(stored) > 1:
            strip = load(part.jpeg)
            share = retouched(strip, strip.with_colour(stamped.colour[window]), stamper.metadata)
        yield part.with_jpeg(share.encode("jpeg", quality=stamper.quality))


def _drift(before: Pixels, after: Pixels) -> float:
    """A stamp averages out over a part this large, and a misread colour space does not."""
    coarse = [cv2.resize(rgb, (8, 8), interpolation=cv2.INTER_AREA) for rgb in (before, after)]
    return float(cv2.absdiff(*coarse).mean())
