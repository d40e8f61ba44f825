"""hide, reveal and capacity."""

from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, UploadFile
from pydantic import BaseModel, Field

import underprint as up
from underprint.hiding import DEFAULT_METHOD
from underprint.web.answers import Download, Output, output
from underprint.web.previews import View, view
from underprint.web.problems import FieldError, blaming
from underprint.web.uploads import Method, PictureFile, opened

router = APIRouter()

LONGEST_TEXT = 1_000_000  # bytes

Format = Annotated[Literal["png", "jpeg", "webp", "tiff", "bmp"], Form()]
Survival = Annotated[int | None, Form(description="The lowest JPEG quality to survive.")]
Painting = Annotated[bytes | None, File(description="A painting, in whose style to repaint it.")]
Password = Annotated[str | None, Form()]

# The first that matches takes the blame. "secret" stands for `text`, `file` or `image`.
_CAUSES = {
    "password": "password|encrypt",
    "strength": "strength",
    "secret": "too large|the secret|the name|hold this picture|only pictures",
    "survive_jpeg": "quality",
    "format": "JPEG|WebP|BMP",
    "style": "painting|style",
    "method": "method is called",
}


class Capacity(BaseModel):
    capacity: int = Field(description="The largest file that is sure to fit, in bytes.")


class Revealed(BaseModel):
    kind: Literal["text", "file", "picture"]
    file: Download = Field(description="The secret's exact bytes; a picture's as a PNG.")
    text: str | None = Field(description="A text of up to a megabyte; a longer is only a file.")
    view: View | None
    notes: list[str]


@router.post("/capacity")
def capacity(
    picture: PictureFile,
    format: Format = "png",
    survive_jpeg: Survival = None,
    style: Painting = None,
) -> Capacity:
    """Count the bytes that fit in a cover."""
    with blaming("picture", **_CAUSES):
        fits = up.capacity(
            opened(picture, "picture"),
            format=format,
            survive_jpeg=survive_jpeg,
            style=None if style is None else opened(style, "style"),
        )
    return Capacity(capacity=fits)


@router.post("/hide")
def hide(
    picture: UploadFile,
    text: Annotated[bytes | None, File(description="In UTF-8: a field or a file.")] = None,
    file: UploadFile | None = None,
    image: Annotated[bytes | None, File(description="A picture, re-encoded to fit.")] = None,
    name: Annotated[str | None, Form(description="The file's name, if not its own.")] = None,
    password: Password = None,
    no_password: Annotated[bool, Form(description="Let anyone reveal it.")] = False,
    format: Format = "png",
    survive_jpeg: Survival = None,
    style: Painting = None,
    strength: Annotated[float, Form(description="Of the style, from 0 to 1.")] = 1.0,
    method: Method = None,
) -> Output:
    """Hide one of `text`, `file` and `image` in a picture."""
    if sum(secret is not None for secret in (text, file, image)) != 1:
        raise FieldError("secret", "give exactly one of text, file and image")
    if (password is None) != no_password:
        raise FieldError("password", "give a password, or else no_password")
    try:
        data = file.file.read() if file else None if text is None else text.decode()
    except UnicodeDecodeError:
        raise FieldError("secret", "the text is not UTF-8; hide it as a file") from None
    with blaming("picture", **_CAUSES):
        carrier = up.hide(
            opened(picture.file.read(), "picture"),
            image=None if image is None else opened(image, "secret"),
            data=data,
            name=(name or file.filename) if file else None,
            password=password,
            method=method or DEFAULT_METHOD,
            style=None if style is None else opened(style, "style"),
            strength=strength,
            format=format,
            survive_jpeg=survive_jpeg,
        )
    # A name such as "-hidden" would give the secret away.
    return output(carrier, format, picture.filename, "-copy")


@router.post("/reveal")
def reveal(picture: PictureFile, password: Password = None, method: Method = None) -> Revealed:
    """Reveal what is hidden in a picture. A wrong password finds nothing."""
    with blaming("picture", password="encrypt", method="method is called"):
        secret = up.reveal(opened(picture, "picture"), password=password, method=method)
    fallback = {"text": "revealed.txt", "picture": "revealed.png", "file": "revealed"}[secret.kind]
    file = Download.of(secret.data, secret.name if secret.kind == "file" else None, fallback)
    renamed = secret.kind == "file" and secret.name and secret.name != file.name
    readable = secret.kind == "text" and len(secret.data) <= LONGEST_TEXT
    return Revealed(
        kind=secret.kind,
        file=file,
        text=secret.data.decode(errors="replace") if readable else None,
        view=None if secret.picture is None else view(secret.picture),
        notes=["its name was changed to one that is safe to save"] if renamed else [],
    )
