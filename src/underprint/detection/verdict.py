"""From the examinations of a picture to one answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from underprint.detection.findings import Finding
from underprint.detection.statistics import examine_pixels
from underprint.pictures import Picture
from underprint.pictures.decoders import SIGNATURE_BYTES, identify

_NO_SIGN = "No sign of hidden data, which does not rule out a small or well-hidden secret."
_NO_SIGN_IN_JPEG = (
    "No sign of hidden data in the pixels, but a JPEG file can hold some in its compressed "
    "data, which is not examined."
)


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
    """False if the picture is too flat, too small or too noisy to tell."""
    payload: int | None = None
    """An estimate in bytes, which exists only for LSB replacement."""
    heatmap: Picture | None = None
    findings: tuple[Finding, ...] = ()


def examine(picture: Picture, *, heatmap: bool = False, weights: Path | None = None) -> Verdict:
    pixels = examine_pixels(picture, heatmap=heatmap, weights=weights)
    findings = pixels.findings
    if findings:
        summary = f"Suspicious{', weakly' * findings[0].weak}: {findings[0].description}."
    else:
        is_jpeg = picture.source and identify(picture.source[:SIGNATURE_BYTES]) == "JPEG"
        summary = pixels.doubt or (_NO_SIGN_IN_JPEG if is_jpeg else _NO_SIGN)
    return Verdict(
        suspicious=bool(findings),
        score=pixels.score,
        scores=pixels.scores,
        summary=summary,
        conclusive=bool(findings) or pixels.doubt is None,
        payload=next((f.size for f in findings if f.kind == "lsb_replacement"), None),
        heatmap=pixels.heatmap,
        findings=findings,
    )
