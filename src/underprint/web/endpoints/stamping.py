"""stamp, read, scan and proof."""

from base64 import b64encode
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Form, Request, UploadFile
from pydantic import BaseModel, Field

import underprint as up
from underprint.api.master import StampOptions
from underprint.api.stamping import nothing_found, read_all_or_raise
from underprint.errors import InputError
from underprint.names import safe_name
from underprint.pictures import usual_suffix
from underprint.pictures.formats import canonical
from underprint.stamping.pdf import as_pdf
from underprint.verifying.readings import caveats
from underprint.web.admission import wait_for_room
from underprint.web.answers import Download, Output, deliver, output, pdf_output
from underprint.web.deliveries import Stamped, checked_labels, deliveries, ledger_of
from underprint.web.problems import REMEDIES
from underprint.web.uploads import Key, Method, OriginalFile, PictureFile, opened

router = APIRouter()


class Record(BaseModel):
    label: str
    file: str | None = Field(description="The source's name, without its folders.")
    time: datetime
    manifest: str | None = Field(description="Its Content Credentials: a .c2pa file, in base64.")

    @classmethod
    def of(cls, record: up.Record) -> "Record":
        manifest = record.manifest()
        return cls(
            label=record.label,
            file=record.file and safe_name(record.file, ""),
            time=record.time,
            manifest=b64encode(manifest).decode() if manifest else None,
        )


class Reading(BaseModel):
    text: str | None = Field(description="Null if the message is not UTF-8.")
    hex: str
    corners: list[tuple[float, float]] = Field(description="In pixels, or in a PDF in points.")
    method: str
    page: int | None
    notes: list[str]
    record: Record | None = Field(None, description="If the stamp is one of the server's ledger.")

    @classmethod
    def of(cls, found: up.Reading, ledger: up.Ledger | None = None) -> "Reading":
        record = ledger.find(found) if ledger else None
        return cls(
            text=found.text,
            hex=found.message.hex(),
            corners=list(found.corners),
            method=found.method,
            page=found.page,
            notes=caveats(found),
            record=Record.of(record) if record else None,
        )


class Readings(BaseModel):
    readings: list[Reading]


class Scan(BaseModel):
    reading: Reading | None
    scan: str | None = Field(description="Until there is a reading: send it with the next frame.")
    note: str | None = Field(description="Why there is no reading, where that is known.")


@router.post("/stamp")
def stamp(
    request: Request,
    picture: Annotated[UploadFile, File(description="A picture's file, or a PDF.")],
    message: Annotated[str | None, Form()] = None,
    to: Annotated[
        list[str] | None,
        Form(description="In place of a message: each recipient's label, for the server's ledger."),
    ] = None,
    medium: Annotated[
        Literal["screen", "print"] | None, Form(description="Screen, unless there is a print size.")
    ] = None,
    print_size: Annotated[float | None, Form(description="The short side, in cm.")] = None,
    mask: Annotated[bytes | None, File(description="White where the stamp may go.")] = None,
    subject: Annotated[bool, Form(description="Stamp only in and around the subject.")] = False,
    key: Key = None,
    strength: Annotated[float, Form()] = 1.0,
    format: Annotated[
        str | None,
        Form(description="From /api/methods; or that of the picture's name, or else PNG."),
    ] = None,
    quality: Annotated[int | None, Form(description="Of a lossy file, from 1 to 100.")] = None,
    metadata: Annotated[Literal["keep", "all", "none"], Form()] = "keep",
    method: Method = None,
    sign: Annotated[bytes | None, File(description="An issuer's .key file, to sign with.")] = None,
) -> Stamped:
    """Stamp a message, or each recipient's id, on a picture or on the pictures inside a PDF."""
    if to and message:
        raise InputError("both a message and recipients are given; give one of them", about="to")
    if not to and not message:
        raise InputError("the message is missing or empty; give one", about="message")
    labels = checked_labels(request, to) if to else []
    if subject and mask is not None:
        raise InputError(
            "both a mask and the subject are asked for; give one of them", about="mask"
        )
    data = picture.file.read()
    options: dict[str, Any] = {
        "medium": medium or ("screen" if print_size is None else "print"),
        "key": key,
        "mask": "subject" if subject else None if mask is None else opened(mask, "mask"),
        "strength": strength,
        "method": method,
        "print_size": print_size,
        "metadata": metadata,
        "sign": sign,
    }
    source: up.Picture | bytes
    if as_pdf(data):
        if format is not None:
            raise InputError("a stamped PDF is saved as a PDF; give no format", about="format")
        wait_for_room()  # no header tells how large its pictures are
        source, saved_as = data, "pdf"
    else:
        source = opened(data, "picture")
        saved_as = canonical(format or usual_suffix(picture.filename or ""))
    name, checked = picture.filename, StampOptions(**options)
    answer: Output
    if labels and (ledger := ledger_of(request)):
        answer = deliveries(ledger, source, name, labels, checked, saved_as, quality)
    elif isinstance(source, bytes):
        pdf = up.stamp_pdf(source, message or "", quality=quality, **options)
        answer = pdf_output(pdf, name, "-stamped")
    else:
        checked.check_output(source, saved_as, quality)
        stamped = up.stamp(source, message or "", **options)
        answer = output(stamped, saved_as, name, "-stamped", quality)
    return deliver(request, answer, answer.file)


@router.post("/read")
def read(
    request: Request,
    picture: PictureFile,
    key: Key = None,
    method: Method = None,
    original: OriginalFile = None,
) -> Readings:
    """Read every stamp in a picture or a PDF."""
    source = picture if as_pdf(picture) else opened(picture, "picture")
    master = None if original is None else opened(original, "original")
    readings = read_all_or_raise(source, key=key, method=method, original=master)
    return Readings(readings=[Reading.of(found, ledger_of(request)) for found in readings])


@router.post("/scan")
def scan(
    request: Request,
    frame: PictureFile,
    scan: Annotated[str, Form(description="From the answer to the frame before.")] = "",
    key: Key = None,
    method: Method = None,
) -> Scan:
    """Search a camera's frame, pooled with those before it. A scan that has lapsed starts anew."""
    scans = request.app.state.scans
    scanner = scans.take(scan) or up.Scanner(key, method)
    if found := scanner.add(opened(frame, "frame")):
        return Scan(reading=Reading.of(found, ledger_of(request)), scan=None, note=None)
    note = nothing_found(key, True).worded(REMEDIES) if scanner.saw_unkeyed else None
    return Scan(reading=None, scan=scans.keep(scanner), note=note)


@router.post("/proof")
def proof(request: Request) -> Download:
    """Make a PDF of stamps at true sizes, to try a printer and a camera."""
    from underprint.api.proof import proof_sheet

    file = Download(name="proof-sheet.pdf", data=proof_sheet())
    return deliver(request, file, file)
