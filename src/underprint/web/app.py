"""The application: the page, its files and its endpoints, behind the guard and the limits."""

import mimetypes
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from underprint.ledger import Ledger
from underprint.web.admission import UPLOAD_LIMIT, Admission
from underprint.web.endpoints import detection, hiding, looking, methods, stamping, verifying
from underprint.web.guard import Guard
from underprint.web.problems import Problem, explain
from underprint.web.scans import Scans

_HERE = Path(__file__).parent
_SAMPLE = _HERE.with_name("api") / "astronaut.jpg"
_REFUSALS = {
    403: "Another host or origin.",
    404: "Nothing found.",
    413: "The upload is too large.",
    422: "Bad input.",
    503: "Busy. Try again after a second.",
}


def create_app(ledger: Ledger | None = None) -> FastAPI:
    # Starlette would move any upload of over 1 MB into a temporary file.
    MultiPartParser.spool_max_size = UPLOAD_LIMIT + 1
    # Windows' registry can give scripts a type under which browsers will not run them.
    mimetypes.add_type("text/javascript", ".js")

    app = FastAPI(
        title="Underprint",
        version=version("underprint"),
        # These two pages load their scripts from the internet, and telemetry could export uploads.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "exclude": lambda scope: True},
        exception_handlers={RequestValidationError: _explained, HTTPException: _explained},
    )
    app.state.scans, app.state.ledger = Scans(), ledger
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"model": Problem, "description": text} for status, text in _REFUSALS.items()
    }
    for module in (stamping, verifying, hiding, detection, looking, methods):
        app.include_router(module.router, prefix="/api", responses=refusals)

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return HTMLResponse(_assembled("index.html"))

    @app.get("/sample.jpg", include_in_schema=False)
    def sample() -> Response:
        return FileResponse(_SAMPLE)

    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    app.add_middleware(Admission)
    app.add_middleware(Guard)  # the last is the outermost
    return app


async def _explained(request: Request, error: Exception) -> Response:
    return explain(error)


def _assembled(name: str) -> str:
    text = (_HERE / "page" / name).read_text(encoding="utf-8")
    return re.sub(r"<!-- include (\S+) -->", lambda match: _assembled(match[1]), text)
