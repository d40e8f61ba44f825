"""From an exception to a plain answer that names the field at fault."""

import logging
import os
import traceback
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from underprint.errors import OUT_OF_MEMORY, InputError, NothingFound, Remedy, is_out_of_memory

_log = logging.getLogger(__name__)

# The page saves no files, takes no weights, and never gives up a secret.
REMEDIES = {
    Remedy.DROP_PASSWORD: "go without a password, or choose the default method",
    Remedy.DROP_KEY: "to read that one, empty the Key box",
    Remedy.NAME_METHOD: "if another method hid it, choose that under More options",
    Remedy.NAME_STYLE: "choose one under “Repaint it”",
    Remedy.OPEN_MASK: "erase some of what you painted, until a third is left",
    Remedy.USE_PDF_JOB: "only Stamp and Read take a PDF, so export the page as a picture",
}
_UNREADABLE = "the form is damaged, or a field in it is over 1 MB; shorten it, and send it again"
_FIELDS = {
    "survive_jpeg": "JPEG quality",
    "max_size": "longer side",
    "x": "close-up's place",
    "y": "close-up's place",
}
# By Pydantic's type of error, and filled in from its context.
_FAULTS = {
    "missing": "is missing or empty; give one",
    "bool_parsing": "must be true or false",
    "float_parsing": "must be a number, such as 2 or 3.5",
    "int_parsing": "must be a whole number",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:,.0f}",
    "literal_error": "must be {expected}",
}


class Problem(BaseModel):
    error: str = Field(description="One line: the cause, then the way out.")
    field: str | None = Field(None, description="The form field that caused it.")


def problem(status: int, error: str, field: str | None = None) -> JSONResponse:
    return JSONResponse(Problem(error=error, field=field).model_dump(), status)


def explain(error: Exception) -> JSONResponse:
    """No answer or log line repeats what was sent, which may be a password."""
    if isinstance(error, NothingFound):
        return problem(404, error.worded(REMEDIES))
    if isinstance(error, InputError):
        return problem(422, error.worded(REMEDIES), error.about or "picture")
    if isinstance(error, RequestValidationError):
        return _invalid(error.errors()[0])
    if isinstance(error, HTTPException):
        # A 400 comes from the form's parser, in words of its own.
        message = _UNREADABLE if error.status_code == 400 else error.detail
        response = problem(error.status_code, message)
        response.headers.update(error.headers or {})
        return response
    if is_out_of_memory(error):
        return problem(500, OUT_OF_MEMORY)
    kind = type(error).__name__
    _log.error("internal error (%s); UNDERPRINT_DEBUG=1 shows details to report", kind)
    if os.environ.get("UNDERPRINT_DEBUG"):
        traceback.print_exception(error)
    return problem(500, f"Underprint ran into a fault of its own ({kind}); please report it")


def _invalid(fault: Mapping[str, Any]) -> JSONResponse:
    field = str(fault["loc"][-1])
    words = _FAULTS.get(fault["type"], "is of the wrong kind; /openapi.json says what it takes")
    name = _FIELDS.get(field, field.replace("_", " "))
    return problem(422, f"the {name} {words.format_map(fault.get('ctx', {}))}", field)
