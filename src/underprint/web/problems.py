"""From an exception to a plain answer that names the field at fault."""

import logging
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from underprint.errors import InputError, NothingFound

_log = logging.getLogger(__name__)


class Problem(BaseModel):
    error: str = Field(description="One line: the cause, then the way out.")
    field: str | None = Field(None, description="The form field that caused it.")


class FieldError(InputError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def blaming(usual: str, /, **causes: str) -> Iterator[None]:
    """Lay a refusal on the first field whose pattern is in its cause, or else on the `usual` one.

    The way out, after the semicolon, is not searched: it names fields that are not at fault.
    """
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        cause = str(error).partition(";")[0]
        fields = (field for field, pattern in causes.items() if re.search(pattern, cause))
        message = re.sub(r" with --[\w-]+", "", str(error))  # the page has no options to name
        raise FieldError(next(fields, usual), message) from error


def problem(status: int, error: str, field: str | None = None) -> JSONResponse:
    return JSONResponse(Problem(error=error, field=field).model_dump(), status)


def explain(error: Exception) -> JSONResponse:
    """No answer or log line repeats what was sent, which may be a password."""
    if isinstance(error, NothingFound):
        return problem(404, str(error))
    if isinstance(error, InputError):
        return problem(422, str(error), getattr(error, "field", None))
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = str(first["loc"][-1])
        return problem(422, f"{field.replace('_', ' ')}: {first['msg'].lower()}", field)
    if isinstance(error, HTTPException):
        response = problem(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, MemoryError):
        return problem(500, "out of memory; close other programs, or use a smaller picture")
    message = f"internal error ({type(error).__name__}); UNDERPRINT_DEBUG=1 shows details to report"
    _log.error(message)
    if os.environ.get("UNDERPRINT_DEBUG"):
        traceback.print_exception(error)
    return problem(500, message)
