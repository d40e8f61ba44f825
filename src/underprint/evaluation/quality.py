"""The `quality` protocol: how well a method keeps the cover and returns the secret."""

from collections.abc import Sequence

from underprint.errors import InputError
from underprint.evaluation.contenders import Contender, contenders
from underprint.evaluation.hiding_trials import measure
from underprint.evaluation.results import Results
from underprint.evaluation.samples import paintings
from underprint.evaluation.study import COMPARING, Study
from underprint.hiding import DEFAULT_METHOD, hiding_method_names
from underprint.hiding.registry import styled_method_names

_ALWAYS_PAINTED = ("stylestega",)


def run(study: Study) -> Results:
    study.allow(*COMPARING, "styles")
    chosen = contenders(study, hiding_method_names(), [DEFAULT_METHOD], _fitting(study))
    check(study, chosen)
    return measure(study, chosen)


def check(study: Study, chosen: Sequence[Contender]) -> None:
    """Refuse a method that cannot work with the study's paintings, or without any."""
    unfit = set(hiding_method_names()) - set(_fitting(study))
    name = next((contender.method for contender in chosen if contender.method in unfit), None)
    if name and study.styles:
        raise InputError(f"the {name} method takes no style; use the stylized protocol")
    if name:
        raise InputError(f"the {name} method needs paintings; name a folder with --styles")
    if study.styles:
        next(paintings(study))


def _fitting(study: Study) -> Sequence[str]:
    if study.styles:
        return styled_method_names()
    return [name for name in hiding_method_names() if name not in _ALWAYS_PAINTED]
