import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pdf_files import Pdf
from PIL import Image

import underprint as up
from underprint.channels import edits, halftone
from underprint.channels.screenshot import screenshot
from underprint.coding.stamp_seal import Seal
from underprint.models import SHIPPED
from underprint.stamping import registry
from underprint.stamping.search import MOST_FRAMES


@pytest.fixture(scope="module")
def prints(cat, coffee, astronaut):
    squares = (cat[:, 75:375], coffee[50:350, 150:450], astronaut[:300, 100:400])
    return [up.stamp(each, f"print {i}", medium="print").pixels for i, each in enumerate(squares)]


@pytest.fixture(scope="module")
def for_screen(cat):
    return up.stamp(cat, "screen").pixels


def test_a_simulated_scan_gives_each_print_and_each_copy(prints):
    page, rng = np.full((1500, 1200, 3), 250, np.uint8), np.random.default_rng(0)
    for picture, (x, y) in zip(
        [*prints, prints[0]], [(99, 130), (700, 99), (99, 900), (700, 900)], strict=True
    ):
        light = cv2.resize(halftone.halftone(picture, 2.5, "laser", rng), (316, 316), None, 0, 0, 3)
        page[y : y + 316, x : x + 316] = 250 * light.clip(0, 1) ** (1 / 2.2)
    pdf = Pdf()
    readings = up.read_all(pdf.page((pdf.image(page, jpeg=True), "600 0 0 750 0 50")).encode())
    assert [reading.text for reading in readings] == ["print 0", "print 1", "print 2", "print 0"]
    assert readings[3].corners[0] == pytest.approx((352, 452), abs=3)


def test_the_command_prints_a_line_for_each_stamp(command, tmp_path, prints, for_screen):
    page = np.full((400, 900, 3), 30, np.uint8)
    page[50:350, 30:481], page[50:350, 550:850] = for_screen, prints[1]
    Image.fromarray(page).save(tmp_path / "two.png")
    assert command("read", "two.png").out == "screen\nprint 1\n"
    fields = json.loads(command("read", "two.png", "--json").out)
    assert fields["text"] == "screen"
    assert [stamp["text"] for stamp in fields["stamps"]] == ["screen", "print 1"]


def test_a_collage_without_a_gap(for_screen, coffee):
    other = up.stamp(coffee[:300, :400], "other").pixels
    readings = up.read_all(np.hstack([for_screen, other]))
    assert [reading.text for reading in readings] == ["screen", "other"]


def test_one_stamp_is_reported_once(for_screen, prints):
    rng = np.random.default_rng(1)
    panels = np.pad(for_screen, [(60, 60), (60, 60), (0, 0)], constant_values=255)
    panels[:, 275:295] = 255
    for scene in (for_screen, screenshot(prints[0], rng).pixels, panels):
        assert len(up.read_all(scene)) == 1
    assert up.read_all(np.zeros((200, 200), np.uint8)) == []


def test_a_scanner_pools_frames_and_forgets_a_read_print(cat):
    stamped = up.stamp(cat, bytes(32), medium="print").pixels
    scanner, rng = up.Scanner(method="modem"), np.random.default_rng(0)
    frames = (edits.noise(stamped, 130, rng) for _ in range(MOST_FRAMES))
    reading = next(filter(None, map(scanner.add, frames)))
    assert (reading.message, reading.frame > 0) == (bytes(32), True)
    assert scanner.add(edits.noise(stamped, 130, rng)) is None


def test_weights_go_to_the_method_on_their_card(tmp_path, for_screen):
    shutil.copytree(SHIPPED / "modem-screen", tmp_path / "own")
    assert up.read(for_screen, weights=tmp_path / "own").text == "screen"
    with pytest.raises(up.InputError, match="trained for stamps"):
        up.read(for_screen, weights=SHIPPED / "hinet")


def test_one_method_refuses_a_picture_that_another_has_stamped(for_screen, monkeypatch):
    blind = SimpleNamespace(name="blind", seal=Seal(256, 8), print_sizes=lambda _: (2, 2))
    monkeypatch.setitem(registry._FACTORIES, "blind", lambda weights: blind)
    with pytest.raises(up.InputError, match="already has a stamp"):
        up.stamp(for_screen, "newer", method="blind")


def test_reading_a_picture_loads_neither_numba_nor_pdfium(tmp_path, for_screen):
    Image.fromarray(for_screen).save(tmp_path / "a.jpg", quality=95)
    script = "import sys, underprint as up; print(up.read_all('a.jpg')[0].text, *sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert run.stdout.startswith(b"screen")
    assert not {b"numba", b"pypdfium2"} & set(run.stdout.split())
