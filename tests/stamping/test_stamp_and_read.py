import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.channels import edits
from underprint.channels.camera import photograph_print
from underprint.channels.screenshot import screenshot
from underprint.pictures import psnr
from underprint.stamping.geometry import sides

MESSAGE = b"thirty-two bytes, not one fewer!"


@pytest.fixture(scope="module")
def for_screen(coffee):
    return up.stamp(coffee, MESSAGE)


@pytest.fixture(scope="module")
def for_print(astronaut):
    return up.stamp(astronaut, MESSAGE, medium="print")


def nothing_in(picture, **options):
    with pytest.raises(up.NothingFound):
        up.read(picture, **options)


def test_a_stamp_is_faint_and_reports_it(coffee, for_screen, for_print):
    assert for_screen.report["psnr"] == psnr(coffee, for_screen.pixels) > 44
    assert for_screen.report["print_size"] is None
    assert for_print.report["print_size"] == 2
    assert for_screen.report["look"] == for_print.report["look"] == "invisible"


@pytest.mark.parametrize("name", edits.EDITS)
def test_a_screen_stamp_survives(for_screen, name):
    edited = edits.EDITS[name](for_screen.pixels, np.random.default_rng(0))
    assert up.read(edited).message == MESSAGE


@pytest.mark.parametrize("printer", ["laser", "inkjet"])
def test_a_simulated_2_cm_print_is_found_and_outlined(for_print, printer):
    photo = photograph_print(for_print.pixels, 2, printer, np.random.default_rng(1))
    reading = up.read(photo.pixels)
    assert reading.message == MESSAGE
    assert np.abs(reading.corners - photo.corners).max() < 12


def test_corners_follow_the_picture_itself(for_screen):
    assert up.read(for_screen).corners == ((0, 0), (600, 0), (600, 400), (0, 400))
    assert up.read(for_screen.pixels[:, ::-1]).corners == ((600, 0), (0, 0), (0, 400), (600, 400))
    assert up.read(np.rot90(for_screen.pixels)).corners == ((0, 600), (0, 0), (400, 0), (400, 600))
    shot = screenshot(for_screen.pixels, np.random.default_rng(2))
    assert np.abs(up.read(shot.pixels).corners - shot.corners).max() < 12


@pytest.mark.parametrize("degrees", [20, 140, 260])
def test_corners_of_a_cropped_and_turned_copy_are_those_of_the_crop(for_screen, degrees):
    copy = edits.rotate(for_screen.pixels[40:370, 120:580], degrees, fill=255 * (degrees > 100))
    corners = np.array(up.read(copy).corners)
    assert sides(corners) == pytest.approx((460, 330), abs=20)
    assert corners.mean(0) == pytest.approx(np.divide(copy.shape[1::-1], 2), abs=10)


def test_frames_that_fail_alone_read_together(cat):
    stamped, rng = up.stamp(cat, MESSAGE, medium="print").pixels, np.random.default_rng(0)
    frames = [edits.noise(stamped, 130, rng) for _ in range(4)]
    nothing_in(frames[0])
    reading = up.read(frames)
    assert reading.message == MESSAGE
    assert reading.frame > 0


@pytest.mark.parametrize("message", ["a", "naïve ✓", b"\xff\0", bytes(17)])
def test_text_and_bytes_return_exactly(cat, message):
    reading = up.read(up.stamp(cat, message))
    assert reading.message == (message.encode() if isinstance(message, str) else message)
    assert reading.text == (None if message == b"\xff\0" else reading.message.decode())


def test_only_the_right_key_reads(cat, for_screen):
    stamped = up.stamp(cat, "mine", key="right")
    assert up.read(stamped, key="right").text == "mine"
    nothing_in(stamped, key="wrong")
    nothing_in(stamped)
    nothing_in(for_screen, key="right")


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (40, 40), (300, 300, 3), (130, 9000)])
def test_flat_and_tiny_pictures_hold_nothing(shape):
    nothing_in(np.full(shape, 200, np.uint8))


def test_clean_photos_hold_nothing(coffee, camera):
    nothing_in(coffee)
    nothing_in(camera)


@pytest.mark.parametrize("medium", ["screen", "print"])
def test_nothing_changes_outside_the_mask(rocket, medium):
    mask = np.zeros(rocket.shape[:2], np.uint8)
    mask[:, 400:] = 255
    stamped = up.stamp(rocket, MESSAGE, medium=medium, mask=mask)
    assert np.array_equal(stamped.pixels[:, :400], rocket[:, :400])
    assert up.read(edits.jpeg(stamped.pixels, 75)).message == MESSAGE


def test_alpha_and_what_it_hides_stay(coffee):
    alpha = np.full(coffee.shape[:2], 255, np.uint8)
    alpha[:, :150] = 0
    stamped = up.stamp(np.dstack([coffee, alpha]), MESSAGE).pixels
    assert np.array_equal(stamped[..., 3], alpha)
    assert np.array_equal(stamped[:, :150, :3], coffee[:, :150])
    stamped[:, :150, :3] = 0  # as editors save it
    assert up.read(stamped).message == MESSAGE


@pytest.mark.parametrize("medium", ["screen", "print"])
def test_grey_stays_grey(camera, medium):
    stamped = up.stamp(camera, MESSAGE, medium=medium)
    assert stamped.pixels.shape == camera.shape
    assert up.read(stamped.pixels).message == MESSAGE


@pytest.mark.parametrize("size", [(200, 200), (201, 333), (2400, 300), (2001, 1500)])
def test_any_size_returns_at_that_size_as_jpeg(rocket, size):
    stamped = up.stamp(Image.fromarray(rocket).resize(size), MESSAGE)
    file = stamped.encode("jpeg")
    assert Image.open(io.BytesIO(file)).size == size
    assert up.read(file).message == MESSAGE


def test_strength_and_print_size_set_the_level(astronaut, for_print):
    def level(**options):
        stamped = up.stamp(astronaut, MESSAGE, medium="print", **options)
        assert up.read(stamped).message == MESSAGE
        return stamped.report["psnr"] - for_print.report["psnr"]

    assert level(strength=2) == pytest.approx(-6, abs=0.5)
    assert level(print_size=6) > 1.5


def test_a_print_size_implies_print_and_a_mask_needs_more_paper(cat):
    assert up.stamp(cat, "id", print_size=3.5).report["medium"] == "print"
    third = np.zeros(cat.shape[:2], np.uint8)
    third[:, :150] = 255
    assert up.stamp(cat, MESSAGE, medium="print", mask=third).report["print_size"] == 3.4
    with pytest.raises(up.InputError, match=r"3\.4 cm or more"):
        up.stamp(cat, MESSAGE, mask=third, print_size=2)


def test_a_picture_that_cannot_hold_the_message_is_refused():
    speckle = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    with pytest.raises(up.InputError, match="cannot hold") as refusal:
        up.stamp(speckle, bytes(128), strength=4)
    assert "shorter message" in str(refusal.value)
    assert not any(way in str(refusal.value) for way in ("mask", "strength"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"message": "x" * 129}, "129 bytes"),
        ({"message": "é" * 65}, "130 bytes"),
        ({"message": ""}, "0 bytes"),
        ({"medium": "paper"}, "medium"),
        ({"strength": float("nan")}, "strength"),
        ({"medium": "screen", "print_size": 3}, "print size"),
        ({"print_size": 0.01}, "1.5 cm or more"),
        ({"medium": "print", "print_size": -1}, "print size"),
        ({"method": "other"}, "no stamping method"),
        ({"key": ""}, "empty"),
        ({"mask": np.zeros((300, 451), np.uint8)}, "0% of the picture"),
        ({"mask": np.full((100, 100), 255, np.uint8)}, "same shape"),
        ({"picture": np.zeros((60, 900), np.uint8)}, "too small"),
    ],
)
def test_bad_input_is_refused_by_its_cause(cat, options, cause):
    with pytest.raises(up.InputError, match=cause):
        up.stamp(**{"picture": cat, "message": "fine", **options})


def test_threads_keep_their_own_messages(cat):
    messages = [f"thread {i}" for i in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda m: up.read(up.stamp(cat, m)).text, messages)) == messages
