"""hide, reveal and capacity."""

from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, Request, UploadFile
from pydantic import BaseModel, Field

import underprint as up
from underprint.errors import InputError
from underprint.hiding import DEFAULT_METHOD
from underprint.names import safe_name
from underprint.web.answers import Download, Output, deliver, output
from underprint.web.previews import View, view
from underprint.web.uploads import Method, PictureFile, opened

router = APIRouter()

LONGEST_TEXT = 1_000_000  # bytes

Format = Annotated[Literal["png", "jpeg", "webp", "tiff", "bmp"], Form()]
Survival = Annotated[int | None, Form(description="The lowest JPEG quality to survive.")]
MaxSize = Annotated[int | None, Form(description="First shrink the longer side to this.")]
Painting = Annotated[bytes | None, File(description="A painting, in whose style to repaint it.")]
Password = Annotated[str | None, Form()]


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
    max_size: MaxSize = None,
    style: Painting = None,
) -> Capacity:
    """Count the bytes that fit in a cover."""
    fits = up.capacity(
        opened(picture, "picture"),
        format=format,
        survive_jpeg=survive_jpeg,
        max_size=max_size,
        style=None if style is None else opened(style, "style"),
    )
    return Capacity(capacity=fits)


@router.post("/hide")
def hide(
    request: Request,
    picture: UploadFile,
    text: Annotated[bytes | None, File(description="In UTF-8: a field or a file.")] = None,
    file: UploadFile | None = None,
    image: Annotated[bytes | None, File(description="A picture, re-encoded to fit.")] = None,
    name: Annotated[str | None, Form(description="The file's name, if not its own.")] = None,
    password: Password = None,
    no_password: Annotated[bool, Form(description="Let anyone reveal it.")] = False,
    format: Format = "png",
    survive_jpeg: Survival = None,
    max_size: MaxSize = None,
    style: Painting = None,
    strength: Annotated[float, Form(description="Of the style, from 0 to 1.")] = 1.0,
    method: Method = None,
) -> Output:
    """Hide one of `text`, `file` and `image` in a picture."""
    if sum(secret is not None for secret in (text, file, image)) != 1:
        raise InputError("give exactly one of text, file and image", about="secret")
    if (password is None) != no_password:
        raise InputError("give a password, or else no_password", about="password")
    try:
        data = file.file.read() if file else None if text is None else text.decode()
    except UnicodeDecodeError:
        raise InputError("the text is not UTF-8; hide it as a file", about="secret") from None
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
        max_size=max_size,
    )
    # A name such as "-hidden" would give the secret away.
    answer = output(carrier, format, picture.filename, "-copy")
    return deliver(request, answer, answer.file)


@router.post("/reveal")
def reveal(
    request: Request, picture: PictureFile, password: Password = None, method: Method = None
) -> Revealed:
    """Reveal what is hidden in a picture. A wrong password finds nothing."""
    secret = up.reveal(opened(picture, "picture"), password=password, method=method)
    fallback = {"text": "revealed.txt", "picture": "revealed.png", "file": "revealed"}[secret.kind]
    name = safe_name(secret.name if secret.kind == "file" else None, fallback)
    file = Download(name=name, data=secret.data)
    renamed = secret.kind == "file" and secret.name and secret.name != file.name
    notes = ["its name was changed to one that is safe to save"] if renamed else []
    notes += secret.picture.notes if secret.picture else ()
    readable = secret.kind == "text" and len(secret.data) <= LONGEST_TEXT
    answer = Revealed(
        kind=secret.kind,
        file=file,
        text=secret.data.decode(errors="replace") if readable else None,
        view=None if secret.picture is None else view(secret.picture),
        notes=notes,
    )
    return deliver(request, answer, file)
