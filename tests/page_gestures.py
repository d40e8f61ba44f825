"""What a user does on the page."""

import base64
from pathlib import Path

from playwright.sync_api import expect

# Builds the event that a real drop or paste would fire.
DELIVER = """(element, [kind, encoded]) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0))], `${kind}.png`));
  const options = { dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true };
  element.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""


def open_job(page, name, data=None, file="photo.png"):
    page.get_by_role("tab", name=name).click()
    job = page.get_by_role("tabpanel", name=name)
    if data is not None:
        pick(job.locator(".stage"), data, file)
    return job


def pick(place, data, name):
    payload = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    place.locator("input[type=file]").set_input_files(payload)
    expect(place.get_by_text(name, exact=True)).to_be_visible()


def deliver(target, kind, data):
    """Drops or pastes a file named after that `kind`."""
    target.evaluate(DELIVER, [kind, base64.b64encode(data).decode()])


def press(job, name):
    job.get_by_role("button", name=name, exact=True).click()


def downloaded(job):
    expect(job.locator(".result, .problem")).to_be_visible()
    assert job.locator(".problem").all_inner_texts() == []
    with job.page.expect_download() as download:
        job.locator("a[download]").click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def problem(job, field):
    return job.locator(f"[data-field={field}] > .problem")
