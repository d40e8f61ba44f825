"""Limits on uploads and on work. A slow sender or receiver never holds a worker."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_LIMIT = 1_000_000_000  # bytes in one request: the largest picture, before and after a job
SMALL_UPLOAD = 32_000_000  # bytes that are read at once; the rest of a larger one waits its turn
LARGE_UPLOADS = 2
WORKERS = 2
WAITING = 8
MOST_OPEN = 64  # requests, with those that are still arriving or being answered
PATIENCE = 15  # seconds that an upload or a download may stall
SLOWEST = 10_000  # bytes a second; an upload may fall PATIENCE behind this pace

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
    """Before a large picture is decoded. The room is this request's until its answer is ready."""
    _room.get().take()


class _Places:
    """So many places, and "busy" for whoever finds none."""

    def __init__(self, count: int) -> None:
        self._free = count

    def check(self) -> None:
        if not self._free:
            message = "busy with other pictures; try again in a moment"
            raise HTTPException(503, message, {"Retry-After": "1"})

    @contextmanager
    def taken(self) -> Iterator[None]:
        self.check()
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class Admission:
    """A request queues for a worker once all of it has arrived, and frees it before answering."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open = _Places(MOST_OPEN)
        self._queue = _Places(WORKERS + WAITING)
        self._large_uploads = asyncio.Semaphore(LARGE_UPLOADS)
        self._workers = asyncio.Semaphore(WORKERS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        if int(request.headers.get("content-length", 0)) > UPLOAD_LIMIT:
            raise HTTPException(413, _TOO_LARGE)
        self._queue.check()
        with self._open.taken(), suppress(ClientDisconnect):
            async with AsyncExitStack() as memory, AsyncExitStack() as work:
                body = await self._upload(request, memory)
                await work.enter_async_context(self._worker())
                if not await request.is_disconnected():
                    await self._app(scope, _replayed(body, receive), _answering(send, work))

    async def _upload(self, request: Request, memory: AsyncExitStack) -> deque[bytes]:
        """A chunked upload states no length, so its bytes are counted as they come."""
        body: deque[bytes] = deque()
        size = 0
        async for piece in _paced(request.stream()):
            body.append(piece)
            size += len(piece)
            if size > UPLOAD_LIMIT:
                raise HTTPException(413, _TOO_LARGE)
            if size - len(piece) <= SMALL_UPLOAD < size:
                await memory.enter_async_context(self._large_uploads)
        return body

    @asynccontextmanager
    async def _worker(self) -> AsyncIterator[None]:
        _room.set(room := _Room())
        with self._queue.taken():
            async with self._workers:
                try:
                    yield
                finally:
                    room.leave()


async def _paced(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Only the time spent waiting for the sender counts against it."""
    clock, patience = asyncio.get_running_loop().time, float(PATIENCE)
    while True:
        start = clock()
        try:
            async with asyncio.timeout(patience):
                piece = await anext(pieces, None)
        except TimeoutError:
            raise HTTPException(408, "the upload is too slow, or stalled; send it again") from None
        if piece is None:
            return
        patience = min(PATIENCE, patience - (clock() - start) + len(piece) / SLOWEST)
        yield piece


def _replayed(body: deque[bytes], receive: Receive) -> Receive:
    async def receive_again() -> Message:
        if not body:
            return await receive()
        await asyncio.sleep(0)  # or parsing a large form would hold up every other request
        return {"type": "http.request", "body": body.popleft(), "more_body": bool(body)}

    return receive_again


def _answering(send: Send, work: AsyncExitStack) -> Send:
    """Ends the `work` when the answer begins."""

    async def send_timed(message: Message) -> None:
        await work.aclose()
        try:
            async with asyncio.timeout(PATIENCE):
                await send(message)
        except TimeoutError:
            raise HTTPException(408, "the download stalled") from None

    return send_timed
