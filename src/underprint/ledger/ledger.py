"""Stamping for a recipient, and naming the recipient of a stamp."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underprint.errors import InputError
from underprint.forks import delaying_forks
from underprint.ledger.labels import check_label
from underprint.ledger.record import Record
from underprint.ledger.store import Store, file_name

if TYPE_CHECKING:
    from underprint.api.master import StampOptions
    from underprint.api.stamping_pdf import Pdf
    from underprint.ledger.copies import PictureCopier
    from underprint.pictures import Picture, PictureLike, Saved
    from underprint.stamping import Reading
    from underprint.stamping.pdf.report import StampedPdf


class Ledger(Store):
    """A SQLite file of who got which picture. Only stamping creates or changes it.

    Any number of threads and processes may use one file at once. Iterating gives every record.
    """

    _latest: tuple[object, PictureCopier] | None = None

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Ledger, (self.path,)

    @delaying_forks()
    def stamp(self, picture: PictureLike, to: str, **options: Any) -> Picture:
        """Stamp a random id for the recipient labelled `to`, with the options of `stamp`.

        The record is on the disk before this returns, and gains the hash of each file that is
        saved of the result. Further recipients of the same picture share the first one's work.
        """
        from underprint.api.master import StampOptions
        from underprint.ledger.copies import Recipient

        check_label(to)
        checked, original = StampOptions(**options), self._loaded(picture)
        path = original.metadata.storage.path
        file = None if path is None else file_name(path)
        copier = self._copier(original, file, checked)
        self.create()
        stamped, entry = copier.stamp(Recipient(to, self.seed(to, file)))
        self.add([entry])

        def recorded(saved: Saved, format: str) -> Saved:
            self.add([entry], saved.data, manifest=saved.manifest)
            return saved

        return replace(stamped, finishes=(*stamped.finishes, recorded))

    @delaying_forks()
    def stamp_pdf(
        self, pdf: Pdf, to: str, *, quality: int | None = None, **options: Any
    ) -> StampedPdf:
        """The same for a PDF, with the options of `stamp_pdf`. Each picture gets its own id."""
        from underprint.api.master import StampOptions
        from underprint.ledger.copies import PdfCopier, Recipient

        check_label(to)
        file = file_name(pdf) if isinstance(pdf, str | os.PathLike) else None
        copier = PdfCopier(pdf, file, StampOptions(**options), quality)
        self.create()
        stamped, entries = copier.stamp(Recipient(to, self.seed(to, file)))
        self.add(entries, stamped.data)
        return stamped

    def find(self, reading: Reading | bytes) -> Record | None:
        """The record of a reading's stamp, or of an id. None if it is not one of this ledger's."""
        message = getattr(reading, "message", reading)
        if not isinstance(message, bytes):
            raise InputError(f"{type(reading).__name__} is not a reading; give one, or an id")
        return self.get(message)

    def _loaded(self, picture: PictureLike) -> Picture:
        """The latest picture is not decoded again, if this is its file and that is unchanged."""
        from underprint.pictures import load

        if (latest := self._latest) and (data := (known := latest[1].original).source):
            path = known.metadata.storage.path
            if isinstance(picture, bytes) and path is None and picture == data:
                return known
            if isinstance(picture, str | os.PathLike) and path == Path(picture).absolute():
                with suppress(OSError):
                    if path.stat().st_size == len(data) and path.read_bytes() == data:
                        return known
        return load(picture)

    def _copier(self, original: Picture, file: str | None, options: StampOptions) -> PictureCopier:
        from underprint.ledger.copies import PictureCopier, digest_of, settings_of

        labels = None if original.source else (original.metadata, original.original)
        job = digest_of(original), labels, file, settings_of(options, None), options.destroy_secret
        latest = self._latest
        if latest is None or latest[0] != job:
            latest = self._latest = job, PictureCopier(original, file, options)
        return latest[1]
