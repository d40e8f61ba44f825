"""detect."""

from base64 import b64encode
from typing import Annotated

from fastapi import APIRouter, Form
from pydantic import BaseModel, Field

import underprint as up
from underprint import detection
from underprint.names import safe_name
from underprint.web.answers import Download
from underprint.web.previews import preview
from underprint.web.uploads import PictureFile, opened

router = APIRouter()

_LONGEST_TEXT = 20_001  # the page shows one character fewer, and then says that there is more


class Finding(BaseModel):
    kind: str
    place: str
    description: str
    certain: bool = Field(description="False if only statistics point to it.")
    weak: bool
    size: int | None = Field(description="In bytes; an estimate unless it is certain.")
    text: str | None = Field(description="The start of the content, if that is a text.")
    file: Download | None = Field(description="The content, if `extract` asked for it.")


class Verdict(BaseModel):
    suspicious: bool
    conclusive: bool = Field(description="False if nothing was found, and not all was examined.")
    score: float = Field(description="From 0 to 1, and over 0.5 if suspicious.")
    scores: dict[str, float | None]
    summary: str
    findings: list[Finding]
    examined: list[str]
    unexamined: list[str]
    payload: int | None = Field(description="An estimate, in bytes.")
    heatmap: str | None = Field(description="Where the evidence lies, as a data: URL.")
    planes: str | None = Field(description="A sheet of the bit planes, as a data: URL.")
    notes: list[str]


@router.post("/detect")
def detect(
    picture: PictureFile,
    heatmap: Annotated[bool, Form()] = False,
    planes: Annotated[bool, Form()] = False,
    extract: Annotated[bool, Form()] = False,
) -> Verdict:
    """Look for hidden data. No verdict proves a picture clean."""
    suspect = opened(picture, "picture", detection.open_suspect)
    verdict = up.detect(suspect, heatmap=heatmap, planes=planes)
    sheet = verdict.planes and b64encode(verdict.planes.encode("png")).decode()
    return Verdict(
        suspicious=verdict.suspicious,
        conclusive=verdict.conclusive,
        score=verdict.score,
        scores=dict(verdict.scores),
        summary=verdict.summary,
        findings=[_finding(finding, extract) for finding in verdict.findings],
        examined=list(verdict.examined),
        unexamined=list(verdict.unexamined),
        payload=verdict.payload,
        heatmap=None if verdict.heatmap is None else preview(verdict.heatmap),
        planes=f"data:image/png;base64,{sheet}" if sheet else None,  # shrinking would blur it
        notes=list(suspect.notes),
    )


def _finding(finding: detection.Finding, extract: bool) -> Finding:
    file = None
    if extract and finding.content is not None:
        file = Download(name=safe_name(finding.name, "found.bin"), data=finding.content)
    return Finding(
        kind=finding.kind,
        place=finding.place,
        description=finding.description,
        certain=finding.certain,
        weak=finding.weak,
        size=finding.size,
        text=finding.text and finding.text[:_LONGEST_TEXT],
        file=file,
    )
