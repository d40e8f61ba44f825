"""Making each recipient's copy of a file, with its records.

Nothing here opens a ledger or writes a file, and what goes in and out can be pickled. So workers
can do the stamping, while one coordinator records each `Copy` and then writes it.
"""

import hashlib
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underprint.api.master import Master, StampOptions
from underprint.coding.stamp_seal import stamp_key
from underprint.ledger.record import ID_BYTES, Record
from underprint.ledger.reference import make_reference
from underprint.ledger.store import Entry
from underprint.pictures import Picture, PictureLike, jpeg, load

if TYPE_CHECKING:
    from underprint.api.stamping_pdf import Pdf
    from underprint.stamping.pdf.report import StampedPdf


@dataclass(frozen=True)
class Recipient:
    label: str
    seed: bytes = field(repr=False)
    """From `Store.seed`."""


@dataclass(frozen=True)
class Copy:
    """One recipient's file, read back and not yet on record."""

    data: bytes = field(repr=False)
    entries: tuple[Entry, ...] = field(repr=False)
    notes: tuple[str, ...]
    report: Mapping[str, Any]
    manifest: bytes | None = field(default=None, repr=False)


def settings_of(options: StampOptions, quality: int | None) -> str:
    """A digest of all that makes one copy of a file differ from another, but the id."""
    mask = options.mask
    settings = [
        options.settled_medium(),
        options.stamper().name,
        options.folder and str(options.folder.absolute()),
        mask if mask is None or options.on_subject else digest_of(load(mask)),
        float(options.strength),
        float(options.print_size or 0),
        options.metadata,
        options.credentials and options.credentials.fingerprint,
        quality,
        options.signer and options.signer.public_key().public_bytes_raw().hex(),
    ]
    return hmac.digest(stamp_key(options.key), json.dumps(settings).encode(), "sha256")[:8].hex()


def digest_of(source: Picture | Path | bytes) -> str:
    """The SHA-256 of a file, or of the samples of a picture that came from none."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(source, Picture):
        source = source.source or repr(source).encode() + source.samples.tobytes()
    return hashlib.sha256(source).hexdigest()


class _Copier:
    def __init__(
        self, digest: str, file: str | None, options: StampOptions, quality: int | None
    ) -> None:
        self._digest, self._file, self._quality = digest, file, quality
        self._settings, self._has_key = settings_of(options, quality), options.key is not None
        self._references: dict[tuple[int, bool], bytes] = {}

    def _id(self, recipient: Recipient, number: int) -> bytes:
        """For the picture with this number in the file."""
        copy = f"{self._digest} {self._settings} {number}"
        return hmac.digest(recipient.seed, copy.encode(), "sha256")[:ID_BYTES]

    def _entry(
        self, recipient: Recipient, number: int, original: Picture, stamped: Picture
    ) -> Entry:
        height, width = stamped.colour.shape[:2]
        record = Record(
            id=self._id(recipient, number),
            label=recipient.label,
            file=self._file,
            page=None,
            time=datetime.now(UTC).replace(microsecond=0),
            source_sha256=self._digest,
            width=width,
            height=height,
            medium=stamped.report["medium"],
            print_size=stamped.report["print_size"],
            method=stamped.report["method"],
            has_key=self._has_key,
            settings=self._settings,
        )
        if (shown := (number, original.alpha is None)) not in self._references:
            self._references[shown] = make_reference(original)
        return Entry(record, self._references[shown])


class PictureCopier(_Copier):
    def __init__(
        self,
        picture: PictureLike,
        file: str | None,
        options: StampOptions,
        format: str = "png",
        quality: int | None = None,
    ) -> None:
        self._master, self._format = Master(picture, options), format
        self.original = self._master.original
        super().__init__(digest_of(self.original), file, options, quality)

    def stamp(self, recipient: Recipient) -> tuple[Picture, Entry]:
        stamped = self._master.stamp(self._id(recipient, 0), is_id=True)
        return stamped, self._entry(recipient, 0, self.original, stamped)

    def copy(self, recipient: Recipient) -> Copy:
        if self._format == "jpeg" and self._quality is None:
            jpeg.read_ahead(self.original)
        stamped, entry = self.stamp(recipient)
        saved = stamped.export(self._format, quality=self._quality)
        return Copy(saved.data, (entry,), saved.notes, saved.report, saved.manifest)


class PdfCopier(_Copier):
    """Each picture in the PDF gets an id and a record of its own."""

    def __init__(
        self, pdf: "Pdf", file: str | None, options: StampOptions, quality: int | None = None
    ) -> None:
        from underprint.api.stamping_pdf import PdfMaster

        self._master = PdfMaster(pdf, options, quality)
        super().__init__(digest_of(self._master.source), file, options, quality)

    def stamp(self, recipient: Recipient) -> tuple["StampedPdf", tuple[Entry, ...]]:
        tried: dict[int, Entry] = {}

        def note(number: int, original: Picture, stamped: Picture) -> None:
            tried[number] = self._entry(recipient, number, original, stamped)

        pdf = self._master.stamp(lambda number: self._id(recipient, number), note)
        kept = ((tried[each.number], min(each.pages, default=None)) for each in pdf.stamped)
        return pdf, tuple(e._replace(record=replace(e.record, page=page)) for e, page in kept)

    def copy(self, recipient: Recipient) -> Copy:
        pdf, entries = self.stamp(recipient)
        return Copy(pdf.data, entries, pdf.notes, pdf.report)


def open_copier(
    source: Picture | Path | bytes,
    file: str | None,
    options: StampOptions,
    format: str,
    quality: int | None,
) -> PictureCopier | PdfCopier:
    """For copies in this format, which is "pdf" for a PDF. `file` is the name for the records."""
    if format == "pdf" and not isinstance(source, Picture):
        return PdfCopier(source, file, options, quality)
    picture = load(source)
    options.check_output(picture, format, quality)
    return PictureCopier(picture, file, options, format, quality)
