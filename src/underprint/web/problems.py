"""From an exception to a plain answer that names the field at fault."""

import logging
import os
import re
import traceback

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from underprint.errors import OUT_OF_MEMORY, InputError, NothingFound, is_out_of_memory

_log = logging.getLogger(__name__)


class Problem(BaseModel):
    error: str = Field(description="One line: the cause, then the way out.")
    field: str | None = Field(None, description="The form field that caused it.")


def problem(status: int, error: str, field: str | None = None) -> JSONResponse:
    return JSONResponse(Problem(error=error, field=field).model_dump(), status)


def explain(error: Exception) -> JSONResponse:
    """No answer or log line repeats what was sent, which may be a password."""
    if isinstance(error, NothingFound):
        return problem(404, str(error))
    if isinstance(error, InputError):
        message = re.sub(r" with --[\w-]+", "", str(error))  # the page has no options to name
        return problem(422, message, error.about or "picture")
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = str(first["loc"][-1])
        return problem(422, f"{field.replace('_', ' ')}: {first['msg'].lower()}", field)
    if isinstance(error, HTTPException):
        response = problem(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if is_out_of_memory(error):
        return problem(500, OUT_OF_MEMORY)
    message = f"internal error ({type(error).__name__}); UNDERPRINT_DEBUG=1 shows details to report"
    _log.error(message)
    if os.environ.get("UNDERPRINT_DEBUG"):
        traceback.print_exception(error)
    return problem(500, message)
