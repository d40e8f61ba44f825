"""Limits on uploads and on work, applied before a request's body is read."""

import asyncio
import threading
from contextvars import ContextVar

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_LIMIT = 1_000_000_000  # bytes in one request: the largest picture, before and after a job
WORKERS = 2
WAITING = 8
PATIENCE = 15  # seconds that a stalled upload or download may hold a worker

_TOO_LARGE = f"the upload is over {UPLOAD_LIMIT // 10**6} MB; use the underprint command for it"


class _Room:
    """One request's hold on the memory that large pictures need, which is there for one only."""

    _lock = threading.Lock()
    _taken = False

    def take(self) -> None:
        self._taken = self._taken or self._lock.acquire()

    def leave(self) -> None:
        if self._taken:
            self._lock.release()


_room: ContextVar[_Room] = ContextVar("room")


def wait_for_room() -> None:
    """Before a large picture is decoded. The room is this request's until its answer is sent."""
    _room.get().take()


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
        _room.set(room := _Room())
        try:
            async with self._workers:
                await self._app(scope, _metered(receive), _timed(send))
        finally:
            room.leave()
            self._admitted -= 1


def _metered(receive: Receive) -> Receive:
    """A chunked upload states no length, so its bytes are counted as they come."""
    received, has_more = 0, True

    async def receive_metered() -> Message:
        nonlocal received, has_more
        try:
            async with asyncio.timeout(PATIENCE if has_more else None):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the upload stalled; send it again") from None
        received += len(message.get("body", b""))
        has_more = message.get("more_body", False)
        if received > UPLOAD_LIMIT:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_metered


def _timed(send: Send) -> Send:
    async def send_timed(message: Message) -> None:
        try:
            async with asyncio.timeout(PATIENCE):
                await send(message)
        except TimeoutError:
            raise HTTPException(408, "the download stalled") from None

    return send_timed
