"""stamp_pdf."""

import os

import numpy as np

from underprint.api.arguments import as_bytes
from underprint.api.stamping import Folder, read, stamp
from underprint.arrays import Pixels
from underprint.errors import InputError, NothingFound
from underprint.pictures import Picture, PictureLike, check_quality
from underprint.stamping.pdf import as_pdf, naming
from underprint.stamping.pdf.report import StampedPdf
from underprint.stamping.pdf.writer import Stamper, write_pdf


def stamp_pdf(
    pdf: str | os.PathLike[str] | bytes,
    message: str | bytes,
    *,
    medium: str = "screen",
    key: str | None = None,
    mask: PictureLike | None = None,
    strength: float = 1.0,
    method: str | None = None,
    print_size: float | None = None,
    weights: Folder | None = None,
    metadata: str = "keep",
    quality: int | None = None,
    destroy_secret: bool = False,
) -> StampedPdf:
    """Stamp a message on each picture inside a PDF. Text, drawings and structure stay.

    The options are those of `stamp`. For print, each picture is stamped for the size at which it
    is placed, so there is no `print_size`; and the only `mask` is "subject". `quality` is for the
    pictures that are JPEG files. The result has been read back, and lists the pictures that were
    `stamped` and those that were `skipped`.
    """
    check_quality("jpeg", quality)
    if print_size is not None:
        raise InputError(
            "each picture in a PDF is stamped for its size on the page; give no print size",
            about="print_size",
        )
    if mask is not None and not (isinstance(mask, str) and mask == "subject"):
        raise InputError(
            "one mask cannot fit every picture in a PDF; stamp them whole, or only their subjects",
            about="mask",
        )
    if (source := as_pdf(pdf)) is None:
        name = f"{pdf}: " if isinstance(pdf, str | os.PathLike) else ""
        raise InputError(f"{name}not a PDF that can be opened; give its path or its bytes")

    def stamp_one(picture: PictureLike, size: float | None) -> Picture:
        return stamp(
            picture,
            message,
            medium=medium,
            key=key,
            mask=mask,
            strength=strength,
            method=method,
            print_size=size,
            weights=weights,
            metadata=metadata,
            destroy_secret=destroy_secret,
        )

    def reads(pixels: Pixels) -> bool:
        try:
            found = read(pixels, key=key, method=method, weights=weights)
        except NothingFound:
            return False
        return found.message == as_bytes(message, "the message")

    # A fault in the options must end the job, where one in a picture only skips that picture.
    # `stamp` checks them first, so two unfit pictures get the same refusal only for such a fault.
    refusals = []
    for unfit in (b"", np.zeros((1, 1), np.uint8)):
        try:
            stamp_one(unfit, None)
        except InputError as error:
            refusals.append(error)
    if str(refusals[0]) == str(refusals[1]):
        raise refusals[0]
    with naming(source):
        return write_pdf(source, Stamper(stamp_one, reads, medium == "print", metadata, quality))
