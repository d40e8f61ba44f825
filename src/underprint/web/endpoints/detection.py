"""detect."""

from typing import Annotated

from fastapi import APIRouter, Form
from pydantic import BaseModel, Field

import underprint as up
from underprint.web.previews import preview
from underprint.web.uploads import PictureFile, opened

router = APIRouter()


class Verdict(BaseModel):
    suspicious: bool
    conclusive: bool = Field(description="False if it is too flat, small or noisy to tell.")
    score: float = Field(description="From 0 to 1, and over 0.5 if suspicious.")
    scores: dict[str, float | None]
    summary: str
    payload: int | None = Field(description="An estimate, in bytes.")
    heatmap: str | None = Field(description="Where the evidence lies, as a data: URL.")
    notes: list[str]


@router.post("/detect")
def detect(picture: PictureFile, heatmap: Annotated[bool, Form()] = False) -> Verdict:
    """Look for signs of hidden data. No verdict proves a picture clean."""
    examined = opened(picture, "picture")
    verdict = up.detect(examined, heatmap=heatmap)
    return Verdict(
        suspicious=verdict.suspicious,
        conclusive=verdict.conclusive,
        score=verdict.score,
        scores=dict(verdict.scores),
        summary=verdict.summary,
        payload=verdict.payload,
        heatmap=None if verdict.heatmap is None else preview(verdict.heatmap),
        notes=list(examined.notes),
    )
