"""Files in answers."""

import json
import secrets
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from pathlib import PurePath
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, computed_field

from underprint.names import safe_name
from underprint.pictures import Picture
from underprint.stamping.pdf.report import StampedPdf
from underprint.web.previews import page_view, preview

_SUFFIXES = {"jpeg": "jpg", "tiff": "tif"}
_MULTIPART = "multipart/form-data"
_PIECE = 1 << 20


class Download(BaseModel):
    name: str = Field(description="A plain file name, with no folders or control codes.")
    data: bytes = Field(exclude=True)

    @computed_field(description="The file's bytes.")
    def base64(self) -> str:
        return b64encode(self.data).decode()


class Output(BaseModel):
    file: Download = Field(description="It has been decoded again and checked.")
    preview: str = Field(description="A small picture of it, as a data: URL.")
    report: dict[str, Any] = Field(description="The job's figures. An exact PSNR is null.")
    notes: list[str]


def output(
    picture: Picture, format: str, source: str | None, ending: str, quality: int | None = None
) -> Output:
    """`picture` as a file that is named after its `source`, with an `ending` before the suffix."""
    saved = picture.export(format, quality=quality)
    return Output(
        file=Download(name=named(source, ending, format), data=saved.data),
        preview=preview(picture),
        report=plain(saved.report),
        notes=list(saved.notes),
    )


def pdf_output(pdf: StampedPdf, source: str | None, ending: str) -> Output:
    """Its preview is of the first page."""
    return Output(
        file=Download(name=named(source, ending, "pdf"), data=pdf.data),
        preview=page_view(pdf.data, 1).preview,
        report=pdf.report,
        notes=list(pdf.notes),
    )


def plain(report: Mapping[str, Any]) -> dict[str, Any]:
    """Without NumPy's numbers."""
    return dict(json.loads(json.dumps(dict(report), default=lambda number: number.tolist())))


def named(source: str | None, ending: str, format: str) -> str:
    name = f"{PurePath(source or 'picture').stem}{ending}.{_SUFFIXES.get(format, format)}"
    return safe_name(name, "picture")


def deliver(request: Request, answer: BaseModel, file: Download) -> Any:
    """The `answer` that holds this `file`: in JSON, or as a form if the request accepts only that.

    The page asks for a form, since a large picture in base64 is too long for a browser's strings.
    """
    if request.headers.get("accept") != _MULTIPART:
        return answer
    boundary = secrets.token_hex()
    part = f"--{boundary}\r\nContent-Disposition: form-data; name="

    async def body() -> AsyncIterator[str | bytes]:
        yield f'{part}"answer"\r\n\r\n{answer.model_dump_json(exclude={"file", "base64"})}\r\n'
        yield f'{part}"name"\r\n\r\n{file.name}\r\n{part}"file"; filename="file"\r\n\r\n'
        for start in range(0, len(file.data), _PIECE):
            yield file.data[start : start + _PIECE]
        yield f"\r\n--{boundary}--\r\n"

    return StreamingResponse(body(), media_type=f"{_MULTIPART}; boundary={boundary}")
