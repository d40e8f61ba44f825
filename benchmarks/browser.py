"""Two more measures of the page: the browser's share of a job, and a crowd of requests."""

import base64
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import underprint as up
from benchmarks.interfaces import Page
from benchmarks.timing import Failure, Figures

CROWD = 20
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


class Browser(Page):
    """Chromium's seconds from the click to the request, and from the answer to the result."""

    def call(self, folder: Path) -> Figures:
        from playwright.sync_api import Error

        tab, files, form = self.fields(folder)
        try:
            if not self.children:
                self._open(tab, files, form)
            self.children[0].begin_call()
            return {"browser": self._page.evaluate(CLICK, tab)}
        except Error as error:
            raise Failure(f"failed: {error.message.splitlines()[0]}") from None

    def _open(self, tab: str, files: dict[str, Path], form: dict[str, str]) -> None:
        from playwright.sync_api import sync_playwright

        if not (chromium := shutil.which("chromium")):
            raise Failure("not installed")
        browser = self.enter_context(sync_playwright()).chromium.launch(executable_path=chromium)
        self._page = browser.new_page(reduced_motion="reduce")  # no GPU would draw the progress bar
        self._page.goto(f"{self.address()}#/{tab}")
        section = self._page.locator(f"#{tab}")
        if "file" in files:
            section.get_by_role("radio", name="File").check()
            section.get_by_label("Once more").fill(form["password"])
        for name, value in form.items():
            section.locator(f"[name={name}]").fill(value)
        for name, path in files.items():
            place = section.locator(".stage" if name == "picture" else "[data-secret=file]")
            place.locator("[type=file]").set_input_files(path)
        section.locator(".plate").wait_for()
        section.locator("[type=submit]").wait_for()  # Read and Detect start by themselves
        section.get_by_text("Measuring").wait_for(state="hidden")


class Crowd(Page):
    """Many stamps at once, each of which must come back with its own message or as "busy"."""

    accept = "application/json"

    def call(self, folder: Path) -> Figures:
        self.address()
        messages = [f"number {number}" for number in range(CROWD)]
        with ThreadPoolExecutor(CROWD) as pool:
            self._answers = dict(
                zip(
                    messages,
                    pool.map(lambda text: self.post(folder, message=text), messages),
                    strict=True,
                )
            )
        statuses = [status for status, _, _ in self._answers.values()]
        return {"answered": statuses.count(200), "busy": statuses.count(503)}

    def check(self, folder: Path) -> None:
        for message, (status, answer, _) in self._answers.items():
            if status == 200:
                stamped = base64.b64decode(json.loads(answer)["file"]["base64"])
                if up.read(stamped).text != message:
                    raise Failure("failed: an answer had another's message")
            elif status != 503:
                raise Failure(f"failed: status {status}")
