"""stamp_pdf."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from underprint.api.master import Clearance, Folder, Master, StampOptions
from underprint.api.stamping import read
from underprint.arrays import Pixels
from underprint.errors import InputError, NothingFound
from underprint.pictures import Picture, PictureLike, check_quality
from underprint.stamping.pdf import as_pdf, naming
from underprint.stamping.pdf.report import StampedPdf
from underprint.stamping.pdf.writer import Stamper, write_pdf

Pdf = str | os.PathLike[str] | bytes


def stamp_pdf(
    pdf: Pdf,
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
    sign: str | os.PathLike[str] | bytes | None = None,
) -> StampedPdf:
    """Stamp a message on each picture inside a PDF. Text, drawings and structure stay.

    The options are those of `stamp`. For print, each picture is stamped for the size at which it
    is placed, so there is no `print_size`; and the only `mask` is "subject". `quality` is for the
    pictures that are JPEG files. The result has been read back, and lists the pictures that were
    `stamped` and those that were `skipped`.
    """
    _check_no_size(print_size)
    options = StampOptions(
        medium=medium,
        key=key,
        mask=mask,
        strength=strength,
        method=method,
        weights=weights,
        metadata=metadata,
        destroy_secret=destroy_secret,
        sign=sign,
    )
    master, text = PdfMaster(pdf, options, quality), options.checked_message(message)
    return master.stamp(lambda number: text)


class PdfMaster:
    """An unstamped PDF. Each picture is searched for an earlier stamp or secret only once."""

    def __init__(self, pdf: Pdf, options: StampOptions, quality: int | None) -> None:
        check_quality("jpeg", quality)
        _check_no_size(options.print_size)
        if options.mask is not None and not options.on_subject:
            raise InputError(
                "one mask cannot fit every picture in a PDF; "
                "stamp them whole, or only their subjects",
                about="mask",
            )
        if options.credentials is not None:
            raise InputError(
                "a PDF cannot be given Content Credentials; stamp it without", about="credentials"
            )
        if (source := as_pdf(pdf)) is None:
            name = f"{pdf}: " if isinstance(pdf, str | os.PathLike) else ""
            raise InputError(f"{name}not a PDF that can be opened; give its path or its bytes")
        self.source, self._options, self._quality = source, options, quality
        self._clearances: dict[tuple[int, bool], Clearance] = defaultdict(Clearance)

    def stamp(
        self,
        message_for: Callable[[int], bytes],
        on_stamped: Callable[[int, Picture, Picture], None] = lambda *_: None,
    ) -> StampedPdf:
        """Both are given a picture's number; `on_stamped` also the original and the stamped one."""
        options = self._options

        def stamp_one(number: int, picture: Picture, size: float | None) -> Picture:
            clearance = self._clearances[number, picture.alpha is None]
            master = Master(picture, replace(options, print_size=size), clearance)
            stamped = master.stamp(message_for(number))
            on_stamped(number, picture, stamped)
            return stamped

        def reads(number: int, pixels: Pixels) -> bool:
            try:
                found = read(
                    pixels, key=options.key, method=options.method, weights=options.weights
                )
            except NothingFound:
                return False
            return found.message == message_for(number)

        for_print = options.settled_medium() == "print"
        stamper = Stamper(stamp_one, reads, for_print, options.metadata, self._quality)
        with naming(self.source):
            return write_pdf(self.source, stamper)


def _check_no_size(print_size: float | None) -> None:
    if print_size is not None:
        raise InputError(
            "each picture in a PDF is stamped for its size on the page; give no print size",
            about="print_size",
        )
