"""What one examination of a picture reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from underprint.pictures import Picture


@dataclass(frozen=True)
class Finding:
    """One sign of hidden data."""

    kind: str
    """A fixed name, such as `lsb_replacement`. docs/detect.md lists them."""
    place: str
    """Where it lies, in words."""
    description: str
    """A clause that can follow "Suspicious: ", with no full stop."""
    certain: bool = False
    """True if the data itself was seen, and false if statistics point to it."""
    weak: bool = False
    """True if something innocent could have left the same statistics."""
    size: int | None = None
    """In bytes. It is an estimate unless the finding is certain."""
    content: bytes | None = field(default=None, repr=False)
    """The data, where it can be had."""
    name: str | None = None
    """A file name for the content. It may be a stranger's: check it before using it as a path."""

    @classmethod
    def holding(cls, kind: str, place: str, words: str, content: bytes, suffix: str) -> "Finding":
        """A certain one, whose content is named after its kind."""
        name = f"{kind.replace('_', '-')}.{suffix}"
        return cls(kind, place, words, certain=True, size=len(content), content=content, name=name)

    @property
    def text(self) -> str | None:
        """The content, if it is a text."""
        if self.content is None or not (self.name or "").endswith(".txt"):
            return None
        return self.content.decode(errors="replace")


@dataclass(frozen=True)
class Examination:
    """One way of looking at a picture, and what came of it."""

    subject: str
    """What was looked at, such as "the pixels' statistics"."""
    findings: tuple[Finding, ...] = ()
    """The strongest first."""
    doubt: str | None = None
    """A sentence, if the subject could not be judged: "Cannot tell: …", "Not enough to tell: …"."""
    score: float = 0.0
    """From 0 to 1, and over 0.5 if statistics gave a finding."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Each detector's own, from 0 to 1."""
    heatmap: Picture | None = None
