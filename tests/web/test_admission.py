"""Who waits for whom, with senders and receivers that move only when the test says."""

import asyncio

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from underprint.web import admission
from underprint.web.admission import LARGE_UPLOADS, WAITING, WORKERS, Admission


class Echo:
    """Answers with the upload, once `go` is set."""

    def __init__(self):
        self.go, self.bodies = asyncio.Event(), []
        self.go.set()

    async def __call__(self, scope, receive, send):
        self.bodies.append(body := await Request(scope, receive).body())
        await self.go.wait()
        await Response(body)(scope, receive, send)


class Caller:
    def __init__(self, app, body, *, more=False, reads=True):
        self.unread, self.answer, self._reads = asyncio.Queue(), None, reads
        self.send(body, more=more)
        scope = {"type": "http", "method": "POST", "headers": []}
        self.task = asyncio.create_task(app(scope, self._receive, self._take))

    def send(self, body, *, more=False):
        self.unread.put_nowait({"type": "http.request", "body": body, "more_body": more})

    async def _receive(self):
        return await self.unread.get()

    async def _take(self, message):
        if not self._reads:
            await asyncio.Event().wait()
        self.answer = message.get("body")


async def settle():
    for _ in range(50):
        await asyncio.sleep(0)


@pytest.fixture
def anyio_backend():
    return "asyncio"


pytestmark = pytest.mark.anyio


async def test_a_full_queue_says_busy_and_recovers():
    app = Admission(echo := Echo())
    echo.go.clear()
    early = Caller(app, b"begun before the queue filled", more=True)
    callers = [Caller(app, b"%d" % number) for number in range(WORKERS + WAITING)]
    await settle()
    assert len(echo.bodies) == WORKERS
    early.send(b"")
    for refused in (early, late := Caller(app, b"late")):
        with pytest.raises(HTTPException, match="503: busy") as busy:
            await refused.task
        assert busy.value.headers == {"Retry-After": "1"}
    assert late.unread.qsize() == 1

    echo.go.set()
    await settle()
    callers.append(Caller(app, b"10"))
    await settle()
    assert [caller.answer for caller in callers] == [b"%d" % number for number in range(11)]


async def test_a_request_that_is_given_up_in_the_queue_is_not_worked_on():
    app = Admission(echo := Echo())
    echo.go.clear()
    callers = [Caller(app, body) for body in [b"kept"] * WORKERS + [b"given up"]]
    await settle()
    callers[-1].unread.put_nowait({"type": "http.disconnect"})
    echo.go.set()
    await asyncio.gather(*(caller.task for caller in callers))
    assert echo.bodies == [b"kept"] * WORKERS


async def test_slow_downloads_keep_nobody_waiting():
    app = Admission(Echo())
    stalled = [Caller(app, b"unread", reads=False) for _ in range(WORKERS)]
    caller = Caller(app, b"prompt")
    await settle()
    assert [each.answer for each in (*stalled, caller)] == [None] * WORKERS + [b"prompt"]


async def test_large_uploads_take_turns_and_small_ones_pass_them(monkeypatch):
    monkeypatch.setattr(admission, "SMALL_UPLOAD", 5)
    app = Admission(Echo())
    *slow, last = [Caller(app, b"a large", more=True) for _ in range(LARGE_UPLOADS + 1)]
    last.send(b" one")
    small = Caller(app, b"small")
    await settle()
    assert (small.answer, last.answer, last.unread.qsize()) == (b"small", None, 1)
    slow[0].send(b"")
    await settle()
    assert last.answer == b"a large one"


async def test_an_upload_that_only_trickles_is_dropped(monkeypatch):
    monkeypatch.setattr(admission, "PATIENCE", 0.2)
    caller = Caller(Admission(Echo()), b"", more=True)
    for _ in range(200):
        if not (await asyncio.wait([caller.task], timeout=0.02))[0]:
            caller.send(b"x", more=True)
    assert caller.task.done()
    assert caller.task.exception().status_code == 408
