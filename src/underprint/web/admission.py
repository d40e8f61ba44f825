"""Limits on uploads and on work, applied before a request's body is read."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_LIMIT = 250_000_000  # bytes in one request
WORKERS = 2
WAITING = 8
PATIENCE = 15  # seconds that a stalled upload may hold a worker

_TOO_LARGE = f"the upload is over {UPLOAD_LIMIT // 10**6} MB; use the underprint command for it"


class Admission:
    """A request that waits its turn costs no memory, since its body stays with the sender."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._workers = asyncio.Semaphore(WORKERS)
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        if int(Headers(scope=scope).get("content-length", 0)) > UPLOAD_LIMIT:
            raise HTTPException(413, _TOO_LARGE)
        if self._admitted >= WORKERS + WAITING:
            message = "busy with other pictures; try again in a moment"
            raise HTTPException(503, message, {"Retry-After": "1"})
        self._admitted += 1
        try:
            async with self._workers:
                await self._app(scope, _metered(receive), send)
        finally:
            self._admitted -= 1


def _metered(receive: Receive) -> Receive:
    """A chunked upload states no length, so its bytes are counted as they come."""
    received = 0

    async def receive_metered() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(PATIENCE):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the upload stalled; send it again") from None
        received += len(message.get("body", b""))
        if received > UPLOAD_LIMIT:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_metered
