"""`survive_jpeg` against real programs, and `max_size`."""

import hashlib
import io
import os
import runpy
import shutil
import struct
from itertools import pairwise

import numpy as np
import pytest
from manual import ROOT
from picture_files import encoded, exif_of, icc_profile
from PIL import Image, ImageCms
from PIL.ExifTags import Base as Tag

import underprint as up
from underprint.hiding.jpeg.declipping import declipped
from underprint.hiding.jpeg.lattice import BANDS, EXTENTS, MARGINS, Lattice
from underprint.hiding.jpeg.spectrum import QUALITIES, Spectrum, standard_steps
from underprint.pictures import jpeg, load, psnr

RESAVERS = runpy.run_path(str(ROOT / "benchmarks" / "resavers.py"))
DATA = hashlib.shake_128(b"resaves").digest(8000)
pillow = RESAVERS["pillow"]

pytestmark = pytest.mark.usefixtures("stretched")


@pytest.fixture(scope="module")
def programs():
    if missing := [name for name in RESAVERS["PROGRAMS"] if not shutil.which(name)]:
        stop = pytest.fail if os.environ.get("UNDERPRINT_REQUIRE_BROWSER") else pytest.skip
        stop(f"not on the PATH: {', '.join(missing)}")
    with RESAVERS["resavers"]() as found:
        yield found


@pytest.fixture(scope="module")
def cover(astronaut):
    """With clipped shadows, strong colour, and part blocks at two edges."""
    return astronaut[240:475, 150:401]


def hidden(cover, data, quality=75, **options):
    return up.hide(cover, data=data, password="pw", survive_jpeg=quality, **options).encode("jpeg")


def revealed(file):
    return up.reveal(file, password="pw").data


def display_p3():
    def numbers(kind, *values):
        return kind + struct.pack(f">{len(values)}i", *(round(65536 * each) for each in values))

    xyz = b"XYZ " + bytes(4)
    curve = numbers(b"para\0\0\0\0\0\3\0\0", 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags = {
        b"wtpt": numbers(xyz, 0.9642, 1, 0.8249),
        b"rXYZ": numbers(xyz, 0.5151, 0.2412, -0.0011),
        b"gXYZ": numbers(xyz, 0.2920, 0.6922, 0.0419),
        b"bXYZ": numbers(xyz, 0.1571, 0.0666, 0.7841),
        **dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve),
    }
    profile = icc_profile(b"RGB ", tags).replace(b"prtr", b"mntr")
    return profile[:68] + tags[b"wtpt"][8:] + profile[80:]


@pytest.mark.parametrize("share", [0.01, 0.4, 1])
def test_a_secret_outlasts_each_program_as_a_file_and_as_pixels(programs, cover, share):
    data = DATA[: int(share * up.capacity(cover, survive_jpeg=75))]
    file = hidden(cover, data)
    for name, quality in zip(programs, (75, 78, 80, 78, 75, 80, 76), strict=True):
        again = programs[name](file, quality)
        assert revealed(again) == data, name
        assert revealed(programs[name](again, None)) == data, name


def test_a_tenth_of_the_capacity_outlasts_two(programs, cover):
    data = DATA[: up.capacity(cover, survive_jpeg=75) // 10]
    file = hidden(cover, data)
    for first, second in pairwise([*programs, "Pillow"]):
        again = programs[second](programs[first](file, 80), 75)
        assert revealed(again) == data, (first, second)
        assert revealed(Image.open(io.BytesIO(again))) == data, (first, second)


def test_a_wide_gamut_cover_keeps_its_look_and_outlasts_a_browser(programs, cat):
    wide = encoded(Image.fromarray(cat[:200, :200]), "PNG", icc_profile=display_p3())
    carrier = up.hide(wide, data=DATA[:99], password="pw", survive_jpeg=75)
    srgb = ImageCms.createProfile("sRGB")
    look = ImageCms.profileToProfile(Image.open(io.BytesIO(wide)), io.BytesIO(display_p3()), srgb)
    assert psnr(np.asarray(look), carrier.colour) > 41 > psnr(cat[:200, :200], carrier.colour)
    assert carrier.notes == ("the cover was converted to sRGB",)
    assert revealed(programs["Chromium"](carrier.encode("jpeg"), 80)) == DATA[:99]


def test_a_short_secret_leaves_most_of_a_large_cover_alone(programs, coffee):
    large = np.tile(coffee, (2, 2, 1))
    file = hidden(large, b"Meet at noon")
    assert psnr(large, load(file).colour) > 46
    fast = programs["djpeg and cjpeg -dct fast"]
    assert revealed(fast(fast(fast(file, 75), 78), None)) == b"Meet at noon"


@pytest.mark.parametrize("quality", [20, 50, 90, 100])
def test_any_quality_can_be_asked_for(cat, quality):
    data = DATA[: up.capacity(cat, survive_jpeg=quality) // 10]
    again = pillow(pillow(hidden(cat, data, quality), min(100, quality + 4)), quality)
    assert revealed(pillow(again, None)) == data


@pytest.mark.parametrize(("name", "quality"), [("Pillow", 77), ("ffmpeg", 70)])
def test_what_a_decoder_clipped_is_recovered_from_the_pixels(programs, name, quality):
    ink = np.random.default_rng(0).random((40, 40)) < 0.2
    page = np.where(ink, 0, 255).astype(np.uint8).repeat(5, 0).repeat(5, 1)
    file = programs[name](encoded(page, "JPEG", quality=100), quality)
    pixels, numbers = Spectrum(load(file)), np.arange(625)
    exact = Spectrum(load(file), jpeg.read(file)).values(BANDS, numbers)
    before = np.abs(pixels.values(BANDS, numbers) - exact).mean()
    assert np.abs(declipped(pixels, 75, BANDS, numbers) - exact).mean() < before / 2


def test_no_step_is_finer_than_libjpeg_s_and_every_file_step_fits_a_byte():
    for quality in QUALITIES:
        table = jpeg.read(encoded(Image.new("L", (8, 8)), "JPEG", quality=quality)).steps[0]
        assert np.array_equal(standard_steps(quality, np.arange(64)), table)
        for margin in range(len(MARGINS)):
            lattice = Lattice(4096, quality, margin, len(EXTENTS) - 1)
            assert (lattice.steps >= table[BANDS]).all()
            assert not (lattice.steps % lattice.file_steps).any()
            assert lattice.file_steps.max() < 256


@pytest.mark.parametrize(
    "options", [{}, {"format": "jpeg"}, {"format": "jpeg", "survive_jpeg": 75}], ids=str
)
def test_max_size_shrinks_the_cover_first(coffee, options):
    exif = exif_of({Tag.Orientation: 6, Tag.Artist: "Ann"})
    cover = encoded(Image.fromarray(coffee), "JPEG", quality=92, exif=exif)
    size = up.capacity(cover, max_size=200, **options)
    assert 0 < size < up.capacity(cover, **options) / 4
    data = os.urandom(size)
    carrier = up.hide(cover, data=data, password="pw", max_size=200, **options)
    saved = load(carrier.encode(options.get("format", "png")))
    expected = load(cover).to_pil().resize((133, 200), Image.Resampling.LANCZOS)
    assert psnr(np.asarray(expected), saved.colour) > 30
    assert (saved.metadata.author, carrier.notes) == ("Ann", ("the cover was shrunk to 133×200",))
    assert revealed(saved) == data


def test_max_size_never_enlarges_and_keeps_transparency(cat):
    cover = np.dstack([cat, np.tile(np.arange(451) // 2, (300, 1)).astype(np.uint8)])
    same = up.hide(cover, data="x", password="pw", max_size=451)
    assert (same.pixels.shape, same.notes) == (cover.shape, ())
    small = up.hide(cover, data="x", password="pw", max_size=150)
    assert small.alpha.shape == (100, 150)
    assert small.alpha[50, 100] in (150, 151)
    assert revealed(small.encode("png")) == b"x"


def test_a_format_is_judged_at_the_smaller_size():
    long = np.full((200, 17_000, 3), 99, np.uint8)
    with pytest.raises(up.InputError, match="16383"):
        up.capacity(long, format="webp")
    assert up.capacity(long, format="webp", max_size=1700) > 0


@pytest.mark.parametrize("size", [0, -5, 1.5, "800", True])
def test_a_bad_max_size_is_refused(cat, size):
    with pytest.raises(up.InputError, match="whole number of pixels") as caught:
        up.hide(cat, data="x", password="pw", max_size=size)
    assert caught.value.about == "max_size"


def test_the_commands_take_a_max_size(command, cat):
    Image.fromarray(cat).save("cat.png")
    options = "--survive-jpeg", 75, "--max-size", 300
    run = command("hide", "cat.png", "--text", "hi", "--no-password", "-o", "a.jpg", *options)
    assert "shrunk to 300×200" in run.err
    assert load("a.jpg").colour.shape == (200, 300, 3)
    assert command("reveal", "a.jpg", "--no-password").out == "hi"
    size = up.capacity(cat, survive_jpeg=75, max_size=300)
    assert command("capacity", "cat.png", *options).out == f"{size} bytes\n"
