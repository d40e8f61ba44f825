"""The `robustness` protocol: the share of screen stamps that read exactly after each edit."""

from underprint.channels import edits
from underprint.evaluation.protocols import Results, Study
from underprint.evaluation.stamps import Condition, Setting, measure


def _jpeg(quality: int) -> edits.Edit:
    return lambda pixels, _: edits.jpeg(pixels, quality)


def _crop(percent: int) -> edits.Edit:
    return lambda pixels, rng: edits.crop(pixels, percent / 100, rng)


CHANNELS = {
    **edits.EDITS,
    **{f"jpeg-{quality}": _jpeg(quality) for quality in (10, 20, 30, 40, 70)},
    **{f"crop-{percent}": _crop(percent) for percent in (10, 20, 35, 75)},
}


def run(study: Study) -> Results:
    setting = Setting("screen")
    return measure(study, {name: Condition(setting, edit) for name, edit in CHANNELS.items()})
