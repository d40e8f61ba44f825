"""methods."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from underprint.errors import InputError
from underprint.hiding import hiding_method, hiding_method_names
from underprint.names import safe_name
from underprint.pictures.formats import FORMATS
from underprint.stamping import stamp_method, stamp_method_names
from underprint.verifying.signed import MOST_MESSAGE
from underprint.web.admission import UPLOAD_LIMIT
from underprint.web.deliveries import ledger_of

router = APIRouter()
Method = TypeVar("Method")


class StampMethod(BaseModel):
    name: str
    summary: str
    capacity: int = Field(description="The longest message, in bytes.")


class HidingMethod(BaseModel):
    name: str
    summary: str
    encrypts: bool
    exact: bool = Field(description="Whether it carries files and text, as well as pictures.")


class Format(BaseModel):
    name: str = Field(description="As /api/stamp's `format` takes it.")
    title: str
    has_quality: bool


class Installed(BaseModel):
    stamp: list[StampMethod]
    hide: list[HidingMethod]
    formats: list[Format]
    signed_capacity: int = Field(description="The longest message of a signed stamp, in bytes.")
    upload_limit: int = Field(description="Bytes in one request.")
    ledger: str | None = Field(default=None, description="The name of the server's ledger.")


@router.get("/methods")
def methods(request: Request) -> Installed:
    """List the installed methods, each job's default first, and the formats that can be written."""
    ledger = ledger_of(request)
    return _installed().model_copy(update={"ledger": ledger and safe_name(ledger.path.name, "")})


@cache
def _installed() -> Installed:
    stampers = _usable(stamp_method, stamp_method_names())
    hiders = _usable(hiding_method, hiding_method_names())
    return Installed(
        stamp=[
            StampMethod(name=each.name, summary=each.summary, capacity=each.seal.capacity)
            for each in stampers
        ],
        hide=[HidingMethod.model_validate(each, from_attributes=True) for each in hiders],
        formats=[
            Format(name=name, title=each.name, has_quality=each.has_quality)
            for name, each in FORMATS.items()
        ],
        signed_capacity=MOST_MESSAGE,
        upload_limit=UPLOAD_LIMIT,
    )


def _usable(load: Callable[[str], Method], names: Iterable[str]) -> Iterator[Method]:
    """One damaged model must not take the whole page with it."""
    for name in names:
        try:
            yield load(name)
        except InputError as error:
            logging.getLogger(__name__).warning("the %s method is left out: %s", name, error)
