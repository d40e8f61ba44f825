"""The command, the guards and the limits. Every request goes to the test's own server."""

import base64
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx2
import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

import underprint as up
from underprint.pictures import load
from underprint.web import admission, uploads
from underprint.web.app import create_app

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="picture"; filename="p"\r\n\r\n'


def begin_upload(server, headers):
    """Sends the headers of a request, and none of its body."""
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=30)
    connection.putrequest("POST", "/api/preview")
    for name, value in (FORM | headers).items():
        connection.putheader(name, value)
    connection.endheaders()
    return connection


def test_a_port_in_use_is_told_in_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = command("serve", "--port", port, "--no-browser")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert f"port {port} is in use" in run.err


def test_no_browser_and_ctrl_c_during_a_request_give_plain_messages(own_server):
    assert own_server.url.startswith("http://127.0.0.1:")
    stalled = begin_upload(own_server, {"Content-Length": "100"})
    assert httpx2.get(own_server.url, timeout=30, trust_env=False).status_code == 200
    own_server.process.send_signal(signal.SIGINT)
    assert own_server.process.wait(10) == 130
    stalled.close()
    assert own_server.log.read_text().splitlines() == [
        f"underprint: no browser could be opened; open {own_server.url}/ in one yourself",
        "underprint: interrupted",
    ]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Host": "example.org", "Origin": "http://example.org"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_turned_away(client, headers):
    assert client.get("/", headers=headers).status_code == 403
    answer = client.post("/api/read", headers=headers)
    assert answer.status_code == 403
    assert "answers only to" in answer.json()["error"]


def test_a_tunnel_to_another_port_is_let_in(client):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.get("/api/methods", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/api/methods", "/missing"])
def test_every_answer_has_the_policy_and_is_never_cached(client, path):
    headers = client.get(path).headers
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert headers["Cache-Control"] == "no-store"


def test_openapi_describes_the_jobs_without_pages_that_load_from_the_internet(client):
    paths = client.get("/openapi.json").json()["paths"]
    for job in ("stamp", "read", "scan", "hide", "reveal", "capacity", "detect"):
        operation = paths[f"/api/{job}"]["post"]
        assert "multipart/form-data" in operation["requestBody"]["content"]
        assert "$ref" in operation["responses"]["200"]["content"]["application/json"]["schema"]
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


def test_an_oversized_upload_is_refused_before_any_of_it_is_sent(server):
    connection = begin_upload(server, {"Content-Length": admission.UPLOAD_LIMIT + 1})
    answer = connection.getresponse()
    assert answer.status == 413
    assert b"over 1000 MB" in answer.read()
    connection.close()


def test_an_upload_that_states_no_length_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(admission, "UPLOAD_LIMIT", 1000)
    client = TestClient(create_app(), base_url="http://localhost")
    answer = client.post("/api/preview", content=iter([PART, bytes(2000)]), headers=FORM)
    assert "content-length" not in answer.request.headers
    assert answer.status_code == 413


def test_large_pictures_take_turns(monkeypatch, cat, encoded):
    inside, most = [], []

    def decode(data):
        inside.append(1)
        time.sleep(0.05)
        most.append(len(inside))
        inside.pop()
        return load(data)

    monkeypatch.setattr(uploads, "is_large", lambda _: True)
    monkeypatch.setattr(uploads, "load", decode)
    files = {"before": encoded(cat[:9, :9]), "after": encoded(cat[:9, :9])}
    with TestClient(create_app(), "http://localhost") as client, ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: client.post("/api/compare", files=files), range(3)))
    assert [answer.status_code for answer in answers] == [200] * 3
    assert most == [1] * 6


def test_slow_uploads_keep_nobody_waiting(server, client, cat, encoded):
    body = PART + encoded(cat[:16, :24]) + b"\r\n--b--\r\n"
    with ExitStack() as stack:
        slow = [
            stack.enter_context(closing(begin_upload(server, {"Content-Length": len(body)})))
            for _ in range(admission.WORKERS + admission.WAITING + 1)
        ]
        for connection in slow:
            connection.send(body[:100])
        assert client.get("/").status_code == 200  # by now the uploads have been counted
        assert client.post("/api/preview", content=body, headers=FORM).json()["width"] == 24
        for connection in slow:
            connection.send(body[100:])
            assert json.load(connection.getresponse())["width"] == 24


def test_twenty_requests_at_once_get_their_own_answers_or_busy(client, cat, encoded):
    cover = encoded(cat[:96, :96])

    def hide(number):
        form = {"text": f"secret {number}", "no_password": "true"}
        return client.post("/api/hide", files={"picture": cover}, data=form)

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(hide, range(20)))
    done = {n: answer for n, answer in enumerate(answers) if answer.status_code != 503}
    assert len(done) >= admission.WORKERS + admission.WAITING
    for number, answer in done.items():
        carrier = base64.b64decode(answer.json()["file"]["base64"])
        assert up.reveal(carrier, password=None).data == b"secret %d" % number


@pytest.mark.parametrize("format", ["png", "jpeg"])
def test_nothing_reaches_the_disk_or_the_log(server, client, cat, encoded, format):
    # Past the size at which uploads are usually spooled.
    cover = encoded(cat, "JPEG") + np.random.default_rng(0).bytes(3 << 20)
    form = {"text": "tryst", "password": "hunter2", "format": format}
    carrier = client.post("/api/hide", files={"picture": cover}, data=form).json()["file"]
    files = {"picture": base64.b64decode(carrier["base64"])}
    assert client.post("/api/reveal", files=files, data=form).json()["text"] == "tryst"
    refused = client.post("/api/hide", files=files, data=form | {"strength": "hunter2"})
    assert refused.status_code == 422
    assert "hunter2" not in refused.text
    assert client.post("/api/hide", content=b"hunter2", headers=FORM).status_code == 400
    assert server.log.read_text() == ""


@pytest.fixture(scope="module")
def local_client():
    with TestClient(create_app(), "http://localhost") as client:
        yield client


@given(st.lists(st.tuples(st.integers(0, 999), st.binary(max_size=3)), max_size=4))
def test_a_damaged_form_is_never_an_internal_error(local_client, encoded, changes):
    body = bytearray(PART + encoded(np.zeros((2, 2), np.uint8), "GIF") + b"\r\n--b--\r\n")
    for place, new in changes:
        body[place % len(body) : place % len(body) + 1] = new
    answer = local_client.post("/api/preview", content=bytes(body), headers=FORM)
    assert answer.status_code in (200, 400, 422), answer.text


def test_an_internal_error_names_only_its_type(monkeypatch, caplog, cat, encoded):
    def fail(picture, password, method):
        raise ValueError(password)

    monkeypatch.setattr(up, "reveal", fail, raising=False)
    answer = TestClient(create_app(), base_url="http://localhost").post(
        "/api/reveal", files={"picture": encoded(cat)}, data={"password": "hunter2"}
    )
    assert answer.status_code == 500
    assert "ValueError" in answer.text
    assert "hunter2" not in answer.text + caplog.text
