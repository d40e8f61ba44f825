"""Files in answers."""

import json
from base64 import b64encode
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, Field

from underprint.names import safe_name
from underprint.pictures import Picture, losses
from underprint.web.previews import preview
from underprint.web.problems import blaming

_SUFFIXES = {"jpeg": "jpg", "tiff": "tif"}


class Download(BaseModel):
    name: str = Field(description="A plain file name, with no folders or control codes.")
    base64: str = Field(description="The file's bytes.")

    @classmethod
    def of(cls, data: bytes, name: str | None, fallback: str) -> "Download":
        return cls(name=safe_name(name, fallback), base64=b64encode(data).decode())


class Output(BaseModel):
    file: Download = Field(description="It has been decoded again and checked.")
    preview: str = Field(description="A small picture of it, as a data: URL.")
    report: dict[str, Any] = Field(description="The job's figures. An exact PSNR is null.")
    notes: list[str]


def output(picture: Picture, format: str, source: str | None, ending: str) -> Output:
    """`picture` as a file that is named after its `source`, with an `ending` before the suffix."""
    with blaming("format"):
        data = picture.encode(format)
    name = f"{PurePath(source or 'picture').stem}{ending}.{_SUFFIXES.get(format, format)}"
    return Output(
        file=Download.of(data, name, "picture"),
        preview=preview(picture),
        report=json.loads(json.dumps(dict(picture.report), default=lambda number: number.tolist())),
        notes=[*picture.notes, *losses(picture, format)],
    )
