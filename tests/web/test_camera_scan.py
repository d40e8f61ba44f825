"""The camera scanner, in Chromium, on a fake device that films a simulated print."""

import numpy as np
import pytest
from playwright.sync_api import expect

import underprint as up
from underprint.channels.camera import photograph_print

# Keeps each stream, to show afterwards whether the camera is still on.
WATCH_CAMERA = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.streams = [];
  navigator.mediaDevices.getUserMedia = async (wish) => {
    streams.push(await open(wish));
    return streams.at(-1);
  };
}"""


@pytest.fixture(scope="module")
def photo(astronaut):
    stamped = up.stamp(astronaut, "live 42", medium="print", key="k").pixels
    return photograph_print(stamped, 3, "laser", np.random.default_rng(1), frame=(960, 720))


@pytest.fixture(scope="module")
def browser_options(tmp_path_factory, photo, encoded):
    film = tmp_path_factory.mktemp("camera") / "film.mjpeg"
    film.write_bytes(encoded(photo.pixels, "JPEG", quality=92))
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"]


def start_scan(page, key):
    page.evaluate(WATCH_CAMERA)
    page.get_by_role("tab", name="Read").click()
    job = page.locator("#read")
    job.get_by_label("Key").fill(key)
    job.get_by_text("More options").click()
    job.get_by_label("Method").select_option("modem")
    job.get_by_role("button", name="Scan with the camera").click()
    return job


def test_a_scan_reads_a_print_outlines_it_and_turns_the_camera_off(page, photo):
    page.context.grant_permissions(["camera"])
    job = start_scan(page, "k")
    expect(job.locator(".message")).to_have_text("live 42")
    points = job.locator("polygon").get_attribute("points").split()
    corners = np.array([point.split(",") for point in points], float)
    assert np.abs(corners - photo.corners).max() < 20
    assert page.evaluate("streams.map((stream) => stream.active)") == [False]


def test_frames_keep_coming_until_the_user_leaves(page):
    page.context.grant_permissions(["camera"])
    job = start_scan(page, "another key")
    expect(job.get_by_text("frames so far")).to_be_visible()
    expect(job.locator("video")).to_be_visible()
    page.get_by_role("tab", name="Stamp").click()
    assert page.evaluate("streams.map((stream) => stream.active)") == [False]


def test_a_scan_outlasts_the_button_and_takes_up_a_key_that_is_typed(page):
    page.context.grant_permissions(["camera"])
    frames = []
    # A search that finds nothing is slow, so the server sees only the frame that has the key.
    page.route("**/api/scan", lambda route: frames.append(route), times=1)
    with page.expect_request("**/api/scan"):
        job = start_scan(page, "")
    job.get_by_role("button", name="Read it").click()
    job.get_by_label("Key").press("k")
    frames[0].fulfill(json={"reading": None, "scan": "keyless"})
    expect(job.locator(".message")).to_have_text("live 42")
    assert page.evaluate("streams.length") == 1


def test_a_refused_camera_is_explained(page):
    page.context.grant_permissions([])
    job = start_scan(page, "k")
    expect(job.get_by_role("alert")).to_contain_text("did not allow the camera")
