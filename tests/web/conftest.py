"""A real `underprint serve`, and a real Chromium to drive its page."""

import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import underprint as up

# Python's and numba's caches of compiled code are the only files that the server may write.
WATCHED_SERVER = """
import os, sys
from underprint.cli import main

def watch(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        path = arguments[0]
        if not isinstance(path, int) and path != os.devnull and "__pycache__" not in str(path):
            print("wrote", path, file=sys.stderr, flush=True)

sys.addaudithook(watch)
sys.argv[1:1] = ["serve", "--port", "0"]
sys.exit(main())
"""
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
PATIENCE = 90  # seconds: the first job of a clean clone compiles


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    log: Path
    """What it printed on stderr, and any file that it wrote."""


@contextmanager
def serving(folder, *options, environment=None):
    log = folder / "server.log"
    with log.open("w") as file:
        command = [sys.executable, "-c", WATCHED_SERVER, *options]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=file, text=True, env=environment
        )
    with process:
        try:
            yield Server(process, re.search(r"http://\S+(?=/)", process.stdout.readline())[0], log)
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), "--no-browser") as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """One that a test may stop, on a computer with no browser."""
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    with serving(tmp_path, environment=environment | {"PATH": "", "BROWSER": ""}) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with httpx2.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as session:
        yield session


@pytest.fixture(scope="session")
def encoded():
    def encode(pixels, format="PNG", **options):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, format, **options)
        return file.getvalue()

    return encode


@pytest.fixture(scope="session")
def stamped(coffee):
    return up.stamp(coffee, "<b>order</b> 8841")


@pytest.fixture(scope="module")
def browser_options():
    return []


@pytest.fixture(scope="module")
def browser(browser_options):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("UNDERPRINT_REQUIRE_BROWSER") else pytest.skip
        stop("the browser tests need Chromium on the PATH (on Debian: apt install chromium)")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=browser_options)


@pytest.fixture
def page(browser, server):
    """The open page. It must raise no error, keep its policy, and ask no other host for a thing."""
    context = browser.new_context(viewport={"width": 1100, "height": 760}, reduced_motion="reduce")
    context.set_default_timeout(1000 * PATIENCE)
    page, faults = context.new_page(), []
    own = (server.url, "data:", f"blob:{server.url}")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    page.goto(server.url)
    expect(page.locator("#stamp")).to_be_visible()
    yield page
    context.close()
    assert faults == []
