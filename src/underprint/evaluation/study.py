"""What a protocol is asked to measure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from underprint.errors import InputError

# The fields that every protocol which compares methods uses.
COMPARING = ("methods", "weights", "size", "figures", "lpips_limit")
_OPTIONS = {"methods": "method", "conditions": "only", "medium": "for", "message_bytes": "bytes"}


@dataclass(frozen=True)
class Ablation:
    """Which variants of a recipe to train, and how. The fields are those of `underprint train`."""

    recipe: str
    data: tuple[Path, ...] = ()
    styles: tuple[Path, ...] = ()
    overrides: tuple[str, ...] = ()
    start_from: Path | None = None
    seeds: int = 1
    runs: Path = Path()
    """The folder that holds one run for each variant and seed."""


@dataclass(frozen=True)
class Study:
    """What to measure, and on what. An empty field means the protocol's default."""

    data: Path
    methods: tuple[str, ...] = ()
    weights: Path | None = None
    seed: int = 0
    limit: int | None = None
    """The most pictures to use."""
    conditions: tuple[str, ...] = ()
    """The edits, prints or variants to try."""
    styles: Path | None = None
    """A folder of paintings, to use each in turn."""
    backgrounds: Path | None = None
    """A folder of photos, for the desks and the other pictures in simulated scenes."""
    size: int | None = None
    """The side to which each picture's central square is resized."""
    figures: tuple[str, ...] = ()
    lpips_limit: int | None = None
    """How many of the pictures LPIPS is taken on."""
    medium: str | None = None
    message_bytes: int | None = None
    ablation: Ablation | None = None

    def allow(self, *used: str) -> None:
        """Refuse any other option, which would only seem to have worked."""
        for name, value in vars(self).items():
            if value and name not in ("data", "seed", "limit", *used):
                option = _OPTIONS.get(name, name.replace("_", "-"))
                raise InputError(f"this protocol takes no --{option}; leave it out")


def select(patterns: Sequence[str], names: Collection[str], kind: str) -> list[str]:
    """The names that match any of the patterns, or all of them if there is no pattern."""
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise InputError(f"no {kind} is called {pattern!r}; use {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, p) for p in patterns or "*")]
