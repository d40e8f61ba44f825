"""Making each recipient's copy, with its records. This never opens a ledger, so a worker can."""

import hashlib
import hmac
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from underprint.api.master import Master, StampOptions
from underprint.coding.stamp_seal import stamp_key
from underprint.ledger.record import ID_BYTES, Record
from underprint.ledger.reference import make_reference
from underprint.ledger.store import Entry
from underprint.pictures import Picture, PictureLike, load


@dataclass(frozen=True)
class Recipient:
    label: str
    seed: bytes
    """From `Store.seed`."""

    def id(self, source_sha256: str, settings: str, number: int = 0) -> bytes:
        """For the picture with this number in the file."""
        copy = f"{source_sha256} {settings} {number}"
        return hmac.digest(self.seed, copy.encode(), "sha256")[:ID_BYTES]


def settings_of(options: StampOptions, quality: int | None = None) -> str:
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
        quality,
    ]
    return hmac.digest(stamp_key(options.key), json.dumps(settings).encode(), "sha256")[:8].hex()


def digest_of(picture: Picture) -> str:
    if picture.source is not None:
        return hashlib.sha256(picture.source).hexdigest()
    samples = picture.samples
    return hashlib.sha256(repr(samples.shape).encode() + samples.tobytes()).hexdigest()


class PictureCopier:
    def __init__(self, picture: PictureLike, file: str | None, options: StampOptions) -> None:
        self._master, self._file, self._options = Master(picture, options), file, options
        self._source, self._settings = digest_of(self._master.original), settings_of(options)

    @cached_property
    def _reference(self) -> bytes:
        return make_reference(self._master.original)

    def stamp(self, recipient: Recipient) -> tuple[Picture, Entry]:
        id = recipient.id(self._source, self._settings)
        stamped = self._master.stamp(id)
        height, width = stamped.colour.shape[:2]
        record = Record(
            id,
            recipient.label,
            self._file,
            None,
            datetime.now(UTC).replace(microsecond=0),
            self._source,
            width,
            height,
            stamped.report["medium"],
            stamped.report["print_size"],
            stamped.report["method"],
            self._options.key is not None,
            self._settings,
        )
        return stamped, Entry(record, self._reference)
