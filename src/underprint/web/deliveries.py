"""Copies of one upload for several recipients, recorded in the server's ledger."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

from fastapi import Request
from pydantic import BaseModel, Field

from underprint.api.master import StampOptions
from underprint.errors import InputError
from underprint.ledger import Ledger
from underprint.ledger.copies import Copy, Recipient, open_copier
from underprint.ledger.labels import check_label
from underprint.names import safe_name
from underprint.pictures import Picture
from underprint.web.admission import UPLOAD_LIMIT
from underprint.web.answers import Download, Output, named, plain
from underprint.web.previews import page_view, preview

MOST_RECIPIENTS = 100


class Delivery(BaseModel):
    label: str
    name: str = Field(description="Of the copy, with its folder if the file is a ZIP.")
    ids: list[str] = Field(description="In hexadecimal: one, or one for each picture of a PDF.")
    report: dict[str, Any]


class Stamped(Output):
    copies: list[Delivery] = Field([], description="One for each recipient, if there are any.")


def ledger_of(request: Request) -> Ledger | None:
    return request.app.state.ledger


def checked_labels(request: Request, labels: Sequence[str]) -> list[str]:
    if ledger_of(request) is None:
        raise InputError(
            "this server has no ledger to record recipients in; start it with one", about="to"
        )
    if len(labels) > MOST_RECIPIENTS:
        raise InputError(
            f"there are over {MOST_RECIPIENTS} recipients; deliver to fewer at a time", about="to"
        )
    for label in labels:
        check_label(label)
    return list(dict.fromkeys(labels))


def deliveries(
    ledger: Ledger,
    source: Picture | bytes,
    file: str | None,
    labels: Sequence[str],
    options: StampOptions,
    format: str,
    quality: int | None,
) -> Stamped:
    """One recipient's file, or a ZIP with a folder for each. All are on record before they go."""
    file, name = safe_name(file, "picture"), named(file, "", format)
    copier = open_copier(source, file, options, format, quality)
    ledger.create()
    copies: dict[str, Copy] = {}
    for label in labels:
        copies[label] = copier.copy(Recipient(label, ledger.seed(label, file)))
        if len(labels) > 1 and len(copies[label].data) * len(labels) > UPLOAD_LIMIT:
            raise InputError(
                f"the copies would be over {UPLOAD_LIMIT // 10**6} MB; deliver to fewer at a time",
                about="to",
            )
    for copy in copies.values():
        ledger.add(copy.entries, copy.data)

    first = copies[labels[0]]
    if len(labels) == 1:
        names = [named(file, "-stamped", format)]
        download = Download(name=names[0], data=first.data)
    else:
        names = [f"{ledger.folder(label)}/{name}" for label in labels]
        data = _zipped(names, [copy.data for copy in copies.values()])
        download = Download(name=named(file, "-copies", "zip"), data=data)
    return Stamped(
        file=download,
        preview=preview(source)
        if isinstance(source, Picture)
        else page_view(first.data, 1).preview,
        report=plain(first.report),
        notes=list(dict.fromkeys(note for copy in copies.values() for note in copy.notes)),
        copies=[
            Delivery(
                label=label,
                name=name,
                ids=[entry.record.id.hex() for entry in copy.entries],
                report=plain(copy.report),
            )
            for name, (label, copy) in zip(names, copies.items(), strict=True)
        ],
    )


def _zipped(names: Sequence[str], files: Sequence[bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for name, data in zip(names, files, strict=True):
            members.writestr(name, data)
    return archive.getvalue()
