"""From the examinations of a picture to one answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from underprint.detection.bit_planes import examine_bit_planes
from underprint.detection.coefficients import detector
from underprint.detection.coefficients.compatibility import examine_compatibility
from underprint.detection.findings import Examination, Finding
from underprint.detection.own_marks import examine_secrets, examine_stamps
from underprint.detection.plane_sheet import draw_planes
from underprint.detection.statistics import examine_pixels
from underprint.detection.structure import examine_structure
from underprint.detection.transparency import examine_transparency
from underprint.errors import InputError
from underprint.models import Card, load_model
from underprint.pictures import Picture, jpeg
from underprint.threads import map_on_cores

_NO_SIGN = "No sign of hidden data, which does not rule out a small or well-hidden secret."
_LOSSY_FORMATS = {"webp": "WebP", "avif": "AVIF", "heic": "HEIC", "tiff": "TIFF"}


@dataclass(frozen=True)
class Verdict:
    """What the detectors make of a picture. One that is not suspicious is not proven clean."""

    suspicious: bool
    score: float
    """From 0 to 1, and over 0.5 if suspicious. It ranks pictures, and is not a probability."""
    scores: Mapping[str, float]
    """Each detector's own, from 0 to 1. One that this picture leaves undefined is missing."""
    summary: str
    """One plain sentence."""
    conclusive: bool = True
    """False if nothing was found, and some part of the picture is `unexamined`."""
    payload: int | None = None
    """An estimate in bytes, which exists only for LSB replacement."""
    heatmap: Picture | None = None
    findings: tuple[Finding, ...] = ()
    """The certain ones first."""
    examined: tuple[str, ...] = ()
    unexamined: tuple[str, ...] = ()
    """What could hold data, and could not be examined or judged."""
    planes: Picture | None = None
    """A sheet of the bit planes."""


def examine(picture: Picture) -> Verdict:
    """By the statistics of its pixels alone, which is how methods of hiding are compared."""
    return _combined([examine_pixels(picture)])


def investigate(
    picture: Picture, *, heatmap: bool = False, planes: bool = False, weights: Path | None = None
) -> Verdict:
    """In every way. `weights` may be either learned detector's."""
    is_for_jpeg = weights is not None and Card.read(weights).name == detector.MODEL
    jobs: list[Callable[[], list[Examination | None]]] = [
        lambda: [_pixels(picture, heatmap, None if is_for_jpeg else weights)],
        partial(_compressed_data_and_secrets, picture, weights if is_for_jpeg else None),
        lambda: [examine_stamps(picture)],
        lambda: [examine_structure(picture), examine_bit_planes(picture)],
        lambda: [examine_transparency(picture), examine_compatibility(picture)],
    ]
    pixels, coded, stamps, plain, others = map_on_cores(lambda job: job(), jobs)
    verdict = _combined(list(filter(None, [*plain, *coded, *stamps, *pixels, *others])))
    return replace(verdict, planes=draw_planes(picture) if planes else None)


def _pixels(picture: Picture, heatmap: bool, weights: Path | None) -> Examination:
    seen = examine_pixels(picture, heatmap=heatmap, weights=weights)
    if not jpeg.is_jpeg(picture.source or b""):
        return seen
    # A JPEG's pixels follow from its compressed data, so their lowest bits hold nothing.
    kept = tuple(f for f in seen.findings if f.kind == "picture_network" and not f.weak)
    subject = "" if seen.doubt else seen.subject
    return replace(
        seen, subject=subject, findings=kept, doubt=None, score=seen.score if kept else 0
    )


def _compressed_data_and_secrets(
    picture: Picture, weights: Path | None
) -> list[Examination | None]:
    file, compressed, storage = None, None, picture.metadata.storage
    try:
        file = jpeg.of(picture)
    except InputError:
        doubt = "Cannot tell: the JPEG's compressed data is damaged, or of a rare kind."
        compressed = Examination(detector.SUBJECT, doubt=doubt)
    if file:
        compressed = detector.examine_coefficients(file, load_model(detector.MODEL, weights))
    elif picture.metadata.jpeg_quality and not picture.source:
        doubt = "Cannot tell: these are a JPEG's pixels without its file, which may hold the data."
        compressed = Examination(detector.SUBJECT, doubt=doubt)
    elif storage.lossy and (format := _LOSSY_FORMATS.get(storage.format or "")):
        doubt = f"Cannot tell: no sign was found, but {format}'s compressed data is not examined."
        compressed = Examination(f"the {format}'s compressed data", doubt=doubt)
    return [examine_secrets(picture, file), compressed]


def _combined(examinations: list[Examination]) -> Verdict:
    findings = [finding for each in examinations for finding in each.findings]
    findings.sort(key=lambda finding: (not finding.certain, finding.weak))
    doubts = {each.subject: each.doubt for each in examinations if each.doubt}
    if findings:
        summary = f"Suspicious{', weakly' * findings[0].weak}: {findings[0].description}."
    else:
        summary = next(iter(doubts.values()), _NO_SIGN)
    is_certain = any(finding.certain for finding in findings)
    return Verdict(
        suspicious=bool(findings),
        score=1.0 if is_certain else max(each.score for each in examinations),
        scores={name: score for each in examinations for name, score in each.scores.items()},
        summary=summary,
        conclusive=bool(findings) or not doubts,
        payload=next((f.size for f in findings if f.kind == "lsb_replacement"), None),
        heatmap=next((each.heatmap for each in examinations if each.heatmap), None),
        findings=tuple(findings),
        examined=tuple(each.subject for each in examinations if each.subject and not each.doubt),
        unexamined=tuple(doubts),
    )
