"""What `verify` says of a picture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from underprint.pictures import Picture
from underprint.stamping import Reading

if TYPE_CHECKING:
    from underprint.ledger import Record

Result = Literal["genuine", "unknown", "altered", "another", "unclear"]
STATUSES: dict[Result, int] = {"genuine": 0, "unknown": 1, "altered": 3, "another": 3, "unclear": 4}


@dataclass(frozen=True)
class Verification:
    """True only if the picture is genuine."""

    result: Result
    """Or "unknown": no stamp of this issuer; "another" picture; "unclear": too little is seen."""
    summary: str
    """The verdict in a sentence or two."""
    reading: Reading | None = None
    """If there is a stamp, whoever made it. Its corners are those of the whole issued picture."""
    record: "Record | None" = None
    seen: float = 0
    """The share of the issued picture's area that was there to be checked."""
    issued: Picture | None = None
    """A small copy of the picture that was stamped. A signature holds none."""
    found: Picture | None = None
    """The picture that was checked, straightened into the issued one's frame."""
    map: Picture | None = None
    """The same in grey, with what differs in red, and what is not seen in blue stripes."""

    @property
    def genuine(self) -> bool:
        return self.result == "genuine"

    @property
    def status(self) -> int:
        """The command's exit status."""
        return STATUSES[self.result]

    @property
    def report(self) -> dict[str, Any]:
        """For JSON."""
        reading, record = self.reading, self.record
        return {
            "genuine": self.genuine,
            "result": self.result,
            "summary": self.summary,
            "seen": round(self.seen, 2),
            "text": reading and reading.text,
            "hex": reading and reading.message.hex(),
            "corners": reading and reading.corners,
            "label": record and record.label,
            "record": record and record.report,
        }

    def __bool__(self) -> bool:
        return self.genuine
