"""A model's card: what it is, how it was trained and how well it works."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from underprint.errors import InputError
from underprint.files import write_whole

FILE = "card.json"


@dataclass(frozen=True)
class Card:
    name: str
    """What `load_model` calls it, whichever recipe trained it."""
    recipe: dict[str, Any]
    """The recipe's name and every setting, as run."""
    data: list[dict[str, Any]]
    """The name of each training folder and its number of pictures."""
    training: dict[str, Any]
    """Steps, CPU and wall minutes (those of a warm start included) and hardware."""
    files: dict[str, str]
    """The SHA-256 of each ONNX file."""
    departures: list[str] = field(default_factory=list)
    """Each way in which it differs from its paper."""
    traits: dict[str, Any] = field(default_factory=dict)
    """What its caller must know to run it, such as the multiple that sides must have."""
    measured: dict[str, Any] = field(default_factory=dict)
    """Figures on held-out pictures."""

    @classmethod
    def read(cls, folder: Path) -> "Card":
        try:
            card = cls(**json.loads((folder / FILE).read_bytes()))
        except OSError as error:
            raise InputError(
                f"cannot read {folder / FILE}: {error.strerror}; "
                "name the folder of a finished training run"
            ) from error
        except (ValueError, TypeError) as error:
            raise InputError(f"{folder / FILE} is not a model card; export it again") from error
        if not all(isinstance(part, dict) for part in (card.files, card.traits, card.recipe)):
            raise InputError(f"{folder / FILE} is not a model card; export it again")
        return card

    def write(self, folder: Path) -> None:
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n"
        write_whole(folder / FILE, text.encode(), force=True)


def method_of(model: str, registered: Sequence[str]) -> str | None:
    """The method that runs a model: `xception` for its own, and `modem` for `modem-print`."""
    return next((name for name in (model, model.rpartition("-")[0]) if name in registered), None)
