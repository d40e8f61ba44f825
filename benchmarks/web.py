"""What the web page adds to each Python call at 12 megapixels, and twenty requests at once.

python benchmarks/web.py LARGE_PHOTO [REPEATS]        (needs chromium on the PATH)

The page's time, transfer aside, is the server's, from the upload's last byte to the answer's
first, plus the browser's, before the request and from the answer's last byte to the result.
The CPU rows suit a busy machine, but count the transfer and the drawing too.
"""

import base64
import io
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from http.client import HTTPConnection

import httpx2
import numpy as np
import psutil
from PIL import Image, ImageOps
from playwright.sync_api import CDPSession, Page, sync_playwright

import underprint as up

MESSAGE, PASSWORD = "© 2027 example.org/p/123", "correct horse"
SECRET = np.random.default_rng(0).bytes(1_000_000)
CLICK = """async (id) => {
  const job = document.getElementById(id);
  performance.clearResourceTimings();
  const start = performance.now();
  job.querySelector("[type=submit]").click();
  await new Promise((done) => new MutationObserver(
    () => job.querySelector(".result") && done()).observe(job, { childList: true, subtree: true }));
  const whole = performance.now() - start;
  await new Promise((done) => setTimeout(done, 200));
  const call = performance.getEntriesByName(`${origin}/api/${job.id}`)[0];
  return (whole - call.responseEnd + call.fetchStart) / 1000;
}"""


@dataclass(frozen=True)
class Job:
    name: str
    call: Callable[[], object]
    files: dict[str, tuple[str, bytes]]
    form: dict[str, str]


def jobs(photo: bytes) -> list[Job]:
    def stamp() -> bytes:
        return up.stamp(photo, MESSAGE).encode("jpeg")

    def hide() -> bytes:
        return up.hide(photo, data=SECRET, name="secret", password=PASSWORD).encode("png")

    stamped, carrier = stamp(), hide()
    original, password = {"picture": ("photo.jpg", photo)}, {"password": PASSWORD}
    return [
        Job("stamp", stamp, original, {"message": MESSAGE}),
        Job("read", lambda: up.read_all(stamped), {"picture": ("stamped.jpg", stamped)}, {}),
        Job("hide", hide, original | {"file": ("secret", SECRET)}, password),
        Job(
            "reveal",
            lambda: up.reveal(carrier, password=PASSWORD),
            {"picture": ("carrier.png", carrier)},
            password,
        ),
        Job("detect", lambda: up.detect(photo, heatmap=True), original, {"heatmap": "true"}),
    ]


def in_python(job: Job) -> tuple[float, float]:
    """Wall and CPU seconds."""
    start, cpu = time.perf_counter(), time.process_time()
    job.call()
    return time.perf_counter() - start, time.process_time() - cpu


def in_server(job: Job, url: str, server: psutil.Process) -> tuple[float, float]:
    """Wall seconds without the transfer, and CPU seconds with it."""
    request = httpx2.Request("POST", url, files=job.files, data=job.form)
    connection, cpu = HTTPConnection(request.url.host, request.url.port), server.cpu_times()
    connection.request("POST", f"/api/{job.name}", request.read(), dict(request.headers))
    start = time.perf_counter()
    answer = connection.getresponse()
    seconds = time.perf_counter() - start
    body = answer.read()
    assert answer.status == 200, body
    return seconds, sum(server.cpu_times()[:2]) - sum(cpu[:2])


def fill_in(page: Page, job: Job) -> None:
    page.click(f"#tab-{job.name}")
    section = page.locator(f"#{job.name}")
    if "file" in job.files:
        section.get_by_role("radio", name="File").check()
        section.get_by_label("Once more").fill(PASSWORD)
    for name in job.form.keys() & {"message", "password"}:
        section.locator(f"[name={name}]").fill(job.form[name])
    for field, (name, data) in job.files.items():
        place = section.locator(".stage" if field == "picture" else "[data-secret=file]")
        place.locator("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": data})
    section.locator(".plate").wait_for()
    section.locator("[type=submit]").wait_for()  # Read and Detect start by themselves
    section.get_by_text("Measuring").wait_for(state="hidden")


def in_browser(job: Job, page: Page, metrics: CDPSession) -> tuple[float, float]:
    """Wall seconds outside the request, and CPU seconds of the page's thread."""

    def cpu() -> float:
        readings = metrics.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in readings if each["name"] == "TaskDuration")

    before = cpu()
    return page.evaluate(CLICK, job.name), cpu() - before


def overhead(photo: bytes, url: str, server: psutil.Process, repeats: int) -> None:
    print("seconds       Python  server  browser  added")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(reduced_motion="reduce")  # no GPU would draw the progress bar
        page.set_default_timeout(120_000)
        page.goto(url)
        metrics = page.context.new_cdp_session(page)
        metrics.send("Performance.enable", {"timeDomain": "threadTicks"})
        for job in jobs(photo):
            fill_in(page, job)
            job.call(), in_server(job, url, server)  # warm
            trials = [
                (in_python(job), in_server(job, url, server), in_browser(job, page, metrics))
                for _ in range(repeats)
            ]
            for clock, times in zip(("wall", "CPU"), np.median(trials, axis=0).T, strict=True):
                python, served, shown = times
                added = (served + shown) / python - 1
                print(
                    f"{job.name:7} {clock:4} {python:7.3f} {served:7.3f} {shown:8.3f} {added:+6.0%}"
                )
    for path, fields in (("preview", ["picture"]), ("compare", ["before", "after"])):
        job = Job(path, object, dict.fromkeys(fields, ("photo.jpg", photo)), {})
        seconds, cpu = in_server(job, url, server)
        print(f"{path}, which is no part of a job: {seconds:.2f} s, {cpu:.2f} s of CPU")


def twenty_at_once(photo: bytes, url: str, server: psutil.Process) -> None:
    def stamp(number: int) -> httpx2.Response:
        files, form = {"picture": ("photo.jpg", photo)}, {"message": f"number {number}"}
        return httpx2.post(f"{url}api/stamp", files=files, data=form, timeout=600, trust_env=False)

    before = peak = server.memory_info().rss
    start = time.perf_counter()
    with ThreadPoolExecutor(20) as pool:
        futures = [pool.submit(stamp, number) for number in range(20)]
        while wait(futures, 0.02).not_done:
            peak = max(peak, server.memory_info().rss)
    seconds, right, busy = time.perf_counter() - start, 0, 0
    for number, answer in enumerate(future.result() for future in futures):
        if answer.status_code == 200:
            stamped = base64.b64decode(answer.json()["file"]["base64"])
            right += up.read(stamped).text == f"number {number}"
        busy += answer.status_code == 503
    print(
        f"20 stamps at once: {right} right, {busy} busy, {20 - right - busy} other, in "
        f"{seconds:.1f} s; the server grew from {before / 1e6:.0f} to {peak / 1e6:.0f} MB"
    )


def main() -> None:
    with Image.open(sys.argv[1]) as original:
        file = io.BytesIO()
        ImageOps.fit(original, (4000, 3000)).save(file, "JPEG", quality=92)
    command = [sys.executable, "-m", "underprint", "serve", "--port", "0", "--no-browser"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http\S+", server.stdout.readline())[0]
            overhead(file.getvalue(), url, server, int(sys.argv[2]) if sys.argv[2:] else 5)
            twenty_at_once(file.getvalue(), url, server)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
