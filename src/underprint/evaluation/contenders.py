"""The methods that a study compares, each with the weights that it runs on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from underprint.errors import InputError
from underprint.evaluation.study import Study
from underprint.models.card import Card, method_of


@dataclass(frozen=True)
class Contender:
    label: str
    """Its name in the results."""
    method: str
    weights: Path | None = None


def contenders(
    study: Study, registered: Sequence[str], default: Sequence[str], every: Sequence[str] = ()
) -> list[Contender]:
    """What `--method NAME`, `NAME=DIR` and `all` mean. `--weights` goes to the method it is for."""
    owner = study.weights and method_of(Card.read(study.weights).name, registered)
    if study.weights and not owner:
        raise InputError(f"{study.weights} holds no model for {', '.join(registered)}")
    asked = study.methods or ([owner] if owner else default)
    found: dict[str, Contender] = {}
    for word in (w for one in asked for w in ((every or registered) if one == "all" else [one])):
        name, _, folder = word.partition("=")
        own = Path(folder).expanduser() if folder else study.weights if name == owner else None
        label = f"{name} ({Path(folder).resolve().name})" if folder else name
        contender = Contender(label, name, own)
        if found.setdefault(label, contender) != contender:
            raise InputError(f"two models would be called {label}; rename one of their folders")
    if owner and all(contender.weights != study.weights for contender in found.values()):
        raise InputError(f"{study.weights} holds a model for {owner}; add --method {owner}")
    return list(found.values())
