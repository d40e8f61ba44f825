"""The `stylized` protocol: StyleStegaNet's stress test, in which every carrier is repainted."""

from dataclasses import replace

from underprint.errors import InputError
from underprint.evaluation.contenders import contenders
from underprint.evaluation.hiding_trials import measure
from underprint.evaluation.metrics import METRICS
from underprint.evaluation.results import Results
from underprint.evaluation.study import COMPARING, Study
from underprint.hiding import hiding_method_names
from underprint.hiding.registry import styled_method_names


def run(study: Study) -> Results:
    study.allow(*COMPARING, "styles")
    if study.styles is None:
        raise InputError("the stylized protocol needs paintings; name a folder with --styles")
    names = hiding_method_names()
    study = replace(study, figures=study.figures or tuple(METRICS))
    results = measure(study, contenders(study, names, names))
    note = (
        "A carrier is painted by the shipped stylizer, then given to its unchanged decoder. "
        f"The exceptions are {' and '.join(styled_method_names())}, which paint as they hide. "
        "As shipped, their signal goes round the stylizer."
    )
    return replace(results, notes=[note, *results.notes])
