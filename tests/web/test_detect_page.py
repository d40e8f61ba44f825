"""The Detect tab's findings and bit planes, in Chromium."""

from pathlib import Path

from page_gestures import open_job
from playwright.sync_api import expect


def test_a_finding_is_shown_as_text_and_saved_and_the_planes_are_drawn(page, cat, encoded):
    secret = b"<b>Meet</b> at noon"
    job = open_job(page, "Detect", encoded(cat[:160, :240]) + secret)
    expect(job.get_by_role("heading", name="Something was found")).to_be_visible()
    expect(job.locator(".message")).to_have_text(secret.decode())
    with page.expect_download() as saving:
        job.get_by_role("link", name="Save appended-data.txt").click()
    assert Path(saving.value.path()).read_bytes() == secret
    job.get_by_text("What was examined").click()
    expect(job.get_by_text("The file's structure")).to_be_visible()
    job.get_by_label("Bit planes").check()
    expect(job.get_by_alt_text("The bit planes")).to_be_visible()
