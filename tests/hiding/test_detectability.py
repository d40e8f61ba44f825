import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.hiding import hiding_method
from underprint.hiding.detectability import detectability

pytestmark = pytest.mark.usefixtures("stretched")


def told(cover, size=50, **options):
    data = np.random.default_rng(0).bytes(size)
    return up.hide(cover, data=data, **{"password": "pw", **options}).report["detectability"]


@pytest.fixture(scope="module")
def photo(coffee):
    """Shrunk, which leaves no trace of any earlier compression."""
    return np.asarray(Image.fromarray(coffee[:, :400]).resize((160, 160), Image.Resampling.LANCZOS))


@pytest.mark.parametrize(("size", "words"), [(50, "hard"), (1500, "may be"), (9000, "easy")])
def test_the_words_follow_the_rate(photo, size, words):
    assert told(photo, size).startswith(words)


def test_a_predictable_cover_is_never_called_hard(cat):
    drawing = np.kron(cat[:16, :16], np.ones((10, 10, 1), np.uint8))
    palette = Image.fromarray(cat[:160, :160]).quantize(256).convert("RGB")
    assert told(palette) == "may be detected: the cover has few colours"
    assert told(drawing) == "may be detected: much of the cover is flat"


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"format": "JPEG", "quality": 60}),
        ("RGB", {"format": "JPEG", "quality": 100, "subsampling": 0}),
        ("L", {"format": "JPEG", "quality": 95}),
        ("RGB", {"format": "WEBP", "quality": 80}),
    ],
    ids=str,
)
def test_a_lossy_history_is_found_in_the_pixels(photo, mode, options):
    Image.fromarray(photo).convert(mode).save(file := io.BytesIO(), **options)
    image = Image.open(file)
    image.save(png := io.BytesIO(), "PNG")
    turned = np.rot90(np.asarray(image)[3:, 5:])
    words = {told(cover) for cover in (file.getvalue(), image, png.getvalue(), turned)}
    assert words == {"may be detected: the cover was once a JPEG or the like"}


def test_a_lossless_cover_gets_the_same_words_in_any_form(photo):
    Image.fromarray(photo).save(file := io.BytesIO(), "WEBP", lossless=True)
    words = {told(cover) for cover in (file.getvalue(), Image.open(file), photo)}
    assert words == {"hard to detect without the cover"}


@pytest.mark.parametrize("format", ["png", "jpeg"])
def test_what_anyone_can_reveal_is_easy_to_detect(photo, format):
    words = told(photo, password=None, format=format)
    assert words == "easy to detect: with no password, anyone can reveal it"


def test_a_rate_that_is_safe_in_a_small_cover_is_not_in_a_large_one(photo):
    small, large = up.Picture(photo), up.Picture(np.tile(photo[:157, :157], (10, 10, 1)))
    carrier, coded = replace(small, report={"bits_per_sample": 0.019}), hiding_method("coded")
    assert detectability(coded, small, carrier, has_password=True).startswith("hard")
    assert detectability(coded, large, carrier, has_password=True).endswith("at this rate")


def test_other_carriers_have_their_own_words(cat, coffee):
    assert "stylize" in told(cat[:64, :64], style=coffee[:64, :64])
    assert told(cat, 8, survive_jpeg=80).startswith("easy")


@pytest.mark.parametrize(("size", "words"), [(8, "hard"), (1000, "may be"), (12_000, "easy")])
def test_a_jpeg_is_judged_by_its_bits_per_coefficient(cat, size, words):
    assert told(cat, size, format="jpeg").startswith(words)


def test_the_command_says_it(command, cat):
    Image.fromarray(cat[:96, :96]).save("cat.png")
    hide = "hide", "cat.png", "--image", "cat.png", "--method", "lsb", "--no-password"
    assert command(*hide, "-o", "a.png").out.endswith("easy to detect\n")
    fields = json.loads(command(*hide, "-o", "b.png", "--json").out)
    assert fields["detectability"] == "easy to detect"
