import os
import subprocess
import sys

import numpy as np
import pytest

from underprint.errors import InputError, NothingFound
from underprint.hiding import Secret, costs
from underprint.hiding.coded import Coded
from underprint.pictures import load

CODED = Coded()


pytestmark = pytest.mark.usefixtures("stretched")


def changes(carrier, cover):
    return carrier.colour.astype(int) - cover.colour


def page():
    pixels = np.full((200, 300, 3), 255, np.uint8)
    pixels[20:180:10, 30:270:2] = 0
    return pixels


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((100, 100, 3), np.uint8),
        np.full((100, 100), 255, np.uint8),
        np.full((32, 32, 3), 90, np.uint8),
        np.full((1, 9000, 3), 7, np.uint8),
        np.full((9000, 1), 7, np.uint8),
        page(),
    ],
    ids=["black", "white", "icon", "row", "column", "page"],
)
def test_capacity_is_a_promise_kept_by_changes_of_one(pixels):
    cover = load(pixels)
    file = Secret(os.urandom(CODED.capacity(cover)), "résumé.pdf")
    assert file.data
    carrier = CODED.hide(cover, file, "pw")
    assert np.abs(changes(carrier, cover)).max() == 1
    assert CODED.reveal(carrier, "pw") == file


def test_photos_hold_four_bits_a_pixel(cat, coffee, rocket, astronaut):
    for photo in (cat, coffee, rocket, astronaut):
        assert 8 * CODED.capacity(load(photo)) >= 4 * photo[..., 0].size


def test_an_oversized_file_is_refused_with_the_size_that_fits(cat, stretched):
    cover = load(cat)
    with pytest.raises(InputError, match=f" {CODED.capacity(cover)} bytes fit"):
        CODED.hide(cover, Secret(os.urandom(10**6)), "pw")
    assert not stretched


@pytest.mark.parametrize("password", ["pw", None])
@pytest.mark.parametrize(
    "secret",
    [Secret(b"", "empty"), Secret("naïve 🙂".encode(), kind="text"), Secret(b"ab" * 10**6, "big")],
    ids=["empty", "text", "compressible"],
)
def test_secrets_return_as_they_were(camera, secret, password):
    cover = load(camera[:128, :128])
    assert CODED.reveal(CODED.hide(cover, secret, password), password) == secret


def test_each_job_stretches_one_fresh_salt(cat, stretched):
    cover = load(cat)
    first, second = (CODED.hide(cover, Secret(b"same"), "pw") for _ in range(2))
    CODED.reveal(second, "pw")
    assert len(stretched) == 3
    assert stretched[0] != stretched[1] == stretched[2]
    assert not np.array_equal(first.colour, second.colour)


def test_transparent_pixels_are_neither_changed_nor_read(cat):
    alpha = np.full(cat.shape[:2], 200, np.uint8)
    alpha[:, :150] = 0
    cover, file = load(np.dstack([cat, alpha])), Secret(os.urandom(30_000))
    carrier = CODED.hide(cover, file, "pw")
    assert not changes(carrier, cover)[alpha == 0].any()
    edited = carrier.pixels
    assert np.array_equal(edited[..., 3], alpha)
    edited[alpha == 0] = 0
    assert CODED.reveal(load(edited), "pw") == file
    assert CODED.capacity(load(np.zeros((99, 99, 4), np.uint8))) == 0


def test_one_altered_sample_gives_nothing(cat):
    pixels = CODED.hide(load(cat), Secret(os.urandom(5000)), "pw").pixels
    pixels[100, 100, 1] ^= 1
    with pytest.raises(NothingFound):
        CODED.reveal(load(pixels), "pw")


@pytest.mark.parametrize("size", [10, 1000, 10_000])
def test_a_small_payload_stays_out_of_smooth_areas(cat, size):
    pixels = cat.copy()
    pixels[:150] = 180
    cover = load(pixels)
    changed = changes(CODED.hide(cover, Secret(os.urandom(size)), "pw"), cover) != 0
    assert not changed[:150].any()
    assert 8 * (size + 41) / changed.sum() > 3  # bits for each change, with salt and framing


def test_a_high_rate_is_spread_out_to_keep_the_cover_close(cat):
    pixels = cat.copy()
    pixels[:120] = 180
    carrier = CODED.hide(load(pixels), Secret(os.urandom(int(0.93 * cat.size / 8))), "pw")
    assert carrier.report["cover_psnr"] > 53.3
    assert carrier.report["rate"] == pytest.approx(3 * 0.93, abs=0.01)


def test_a_photo_hides_a_photo_of_its_size(astronaut, coffee):
    secret = Secret(kind="picture", picture=load(astronaut[:300, 100:400]))
    report = CODED.hide(load(coffee[:300, :300]), secret, "pw").report
    assert report["cover_psnr"] > 52
    assert report["secret_psnr"] > 43


def test_hill_has_no_seams_between_tiles(cat, monkeypatch):
    whole = costs.hill_levels(cat)
    monkeypatch.setattr(costs, "_TILE", 37)
    assert np.abs(costs.hill_levels(cat).astype(int) - whole).mean() < 1e-4


def test_revealing_loads_no_compiler_and_no_opencv():
    script = """
import sys, numpy, underprint
try:
    underprint.reveal(numpy.zeros((64, 64, 3), "uint8"), password="pw")
except underprint.NothingFound:
    print(sorted({"numba", "llvmlite", "cv2"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
