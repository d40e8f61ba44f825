"""Stamping for a recipient, and naming the recipient of a stamp."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from underprint.errors import InputError
from underprint.forks import delaying_forks
from underprint.ledger.labels import check_label
from underprint.ledger.record import Record
from underprint.ledger.store import Store, file_name

if TYPE_CHECKING:
    from underprint.pictures import Picture, PictureLike
    from underprint.stamping import Reading


class Ledger(Store):
    """A SQLite file of who got which picture. Only stamping creates or changes it.

    Any number of threads and processes may use one file at once. Iterating gives every record.
    """

    @delaying_forks()
    def stamp(self, picture: PictureLike, to: str, **options: Any) -> Picture:
        """Stamp a random id for the recipient labelled `to`, with the options of `stamp`.

        The record is on the disk before this returns.
        """
        from underprint.api.master import StampOptions
        from underprint.ledger.copies import PictureCopier, Recipient

        check_label(to)
        file = file_name(picture) if isinstance(picture, str | os.PathLike) else None
        copier = PictureCopier(picture, file, StampOptions(**options))
        stamped, entry = copier.stamp(Recipient(to, self.seed(to, file)))
        self.add([entry])
        return stamped

    def find(self, reading: Reading | bytes) -> Record | None:
        """The record of a reading's stamp, or of an id. None if it is not one of this ledger's."""
        message = getattr(reading, "message", reading)
        if not isinstance(message, bytes):
            raise InputError(f"{type(reading).__name__} is not a reading; give one, or an id")
        return self.get(message)
