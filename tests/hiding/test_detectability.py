import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.hiding import hiding_method
from underprint.hiding.detectability import detectability


def told(cover, size=50, **options):
    data = np.random.default_rng(0).bytes(size)
    return up.hide(cover, data=data, **{"password": None, **options}).report["detectability"]


@pytest.mark.parametrize(("size", "words"), [(50, "hard"), (1500, "may be"), (9000, "easy")])
def test_the_words_follow_the_rate(cat, size, words):
    assert told(cat[:160, :160], size).startswith(words)


def test_a_predictable_cover_is_never_called_hard(cat):
    Image.fromarray(cat[:160, :160]).save(file := io.BytesIO(), "JPEG")
    drawing = np.kron(cat[:16, :16], np.ones((10, 10, 1), np.uint8))
    assert told(file.getvalue()) == "may be detected: the cover came from JPEG"
    assert told(drawing) == "may be detected: much of the cover is flat"


def test_a_rate_that_is_safe_in_a_small_cover_is_not_in_a_large_one(cat):
    small, large = up.Picture(cat), up.Picture(np.tile(cat, (4, 4, 1)))
    carrier, coded = replace(small, report={"bits_per_sample": 0.019}), hiding_method("coded")
    assert detectability(coded, small, carrier).startswith("hard")
    assert detectability(coded, large, carrier).startswith("may be")


def test_other_carriers_have_their_own_words(cat, coffee):
    assert "stylize" in told(cat[:64, :64], password="pw", style=coffee[:64, :64])
    assert told(cat[:160, :160], format="jpeg").startswith("not tested")
    assert told(cat, 8, survive_jpeg=80).startswith("easy")


def test_the_command_says_it(command, cat):
    Image.fromarray(cat[:96, :96]).save("cat.png")
    hide = "hide", "cat.png", "--image", "cat.png", "--method", "lsb", "--no-password"
    assert command(*hide, "-o", "a.png").out.endswith("easy to detect\n")
    fields = json.loads(command(*hide, "-o", "b.png", "--json").out)
    assert fields["detectability"] == "easy to detect"
