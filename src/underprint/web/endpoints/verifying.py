"""verify and keygen."""

from typing import Annotated

from fastapi import APIRouter, File, Request
from pydantic import BaseModel, Field

import underprint as up
from underprint.errors import InputError
from underprint.verifying.signing_keys import new_key_pair
from underprint.verifying.verification import Result
from underprint.web.deliveries import ledger_of
from underprint.web.endpoints.stamping import Reading
from underprint.web.previews import preview
from underprint.web.uploads import Key, OriginalFile, PictureFile, opened

router = APIRouter()


class Verification(BaseModel):
    genuine: bool
    result: Result
    summary: str
    seen: float = Field(description="The share of the issued picture that was there to check.")
    reading: Reading | None = Field(description="If there is a stamp, whoever made it.")
    issued: str | None = Field(description="As a data: URL. A signature holds no picture.")
    found: str | None = Field(description="Straightened into the issued picture's frame.")
    map: str | None = Field(description="What differs is red, and what is not seen is striped.")


class KeyPair(BaseModel):
    private: str = Field(description="For signing: a PEM file's text. The server keeps no copy.")
    public: str = Field(description="For verifying.")


@router.post("/verify")
def verify(
    request: Request,
    picture: PictureFile,
    original: OriginalFile = None,
    public_key: Annotated[bytes | None, File(description="The issuer's .pub file.")] = None,
    key: Key = None,
) -> Verification:
    """Check a picture against its original, a public key, or else the server's ledger."""
    ledger = ledger_of(request) if original is None and public_key is None else None
    if ledger is None and (original is None) == (public_key is None):
        raise InputError("give either the issuer's public key or the original", about="public_key")
    master = None if original is None else opened(original, "original")
    checked = opened(picture, "picture")
    found = up.verify(checked, key=key, ledger=ledger, original=master, public_key=public_key)
    return Verification(
        genuine=found.genuine,
        result=found.result,
        summary=found.summary,
        seen=found.seen,
        reading=Reading.of(found.reading, ledger) if found.reading else None,
        issued=preview(found.issued) if found.issued else None,
        found=preview(found.found) if found.found else None,
        map=preview(found.map) if found.map else None,
    )


@router.post("/keygen")
def keygen() -> KeyPair:
    """Make an issuer's keys."""
    private, public = new_key_pair()
    return KeyPair(private=private.decode(), public=public.decode())
