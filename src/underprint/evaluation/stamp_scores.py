"""The short test by which an ablation scores stamp models."""

from collections.abc import Sequence
from dataclasses import replace

from underprint.evaluation import print as printing
from underprint.evaluation import robustness
from underprint.evaluation.contenders import Contender
from underprint.evaluation.results import Results
from underprint.evaluation.stamps import Setting, measure
from underprint.evaluation.study import Study
from underprint.models import Card

EDITS = ("clean", "jpeg-50", "sigma-0.04")
PRINTS = (3, 2)  # cm, on the laser


def score(study: Study, models: Sequence[Contender]) -> Results:
    assert models[0].weights is not None
    medium = "screen" if Card.read(models[0].weights).name.endswith("-screen") else "print"
    edits = robustness.conditions(Setting(medium))
    conditions = {name: edits[name] for name in EDITS}
    if medium == "print":
        prints = printing.conditions(study)
        conditions |= {f"laser-{cm}cm": prints[f"laser-{cm}cm-32B"] for cm in PRINTS}
    results = measure(study, models, conditions, read_back=False)
    return replace(results, notes=[*results.notes, *[printing.NOTE] * (medium == "print")])
