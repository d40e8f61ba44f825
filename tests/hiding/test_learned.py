import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from underprint.errors import InputError, NothingFound
from underprint.hiding import Secret, hiding_method
from underprint.hiding.picture.layout import Layout
from underprint.pictures import Metadata, load, psnr


@pytest.fixture(scope="module")
def method():
    return hiding_method("xception")


@pytest.fixture(scope="module")
def secret(cat):
    return cat[20:276, 100:356]


@pytest.fixture(scope="module")
def carrier(method, rocket, secret):
    return hide(method, rocket[100:356, 200:456], secret)


def hide(method, cover, secret):
    return method.hide(load(cover), Secret(kind="picture", picture=load(secret)), None)


def reveal(method, carrier):
    return method.reveal(load(carrier), None).picture


def test_the_report_is_what_the_saved_file_gives(method, carrier, rocket, secret):
    saved = load(carrier.encode("png"))
    revealed = reveal(method, saved)
    assert carrier.report["cover_psnr"] == psnr(saved.rgb, rocket[100:356, 200:456]) > 38
    assert carrier.report["secret_psnr"] == psnr(revealed.rgb, secret) > 37.7
    assert carrier.notes == revealed.notes == ()


def test_the_shipped_weights_reach_the_papers_figures(method, astronaut, cat):
    report = hide(method, cat[:288, :448], astronaut[:288, :448]).report
    assert report["cover_psnr"] >= 40.2
    assert report["secret_psnr"] >= 37.7


@pytest.mark.parametrize(
    ("height", "width", "shrunk"),
    [(1, 1, False), (33, 70, False), (150, 90, False), (101, 167, True), (300, 451, True)],
)
def test_a_secret_returns_in_its_own_shape(method, coffee, cat, height, width, shrunk):
    carrier = hide(method, coffee[:101, :167], cat[:height, :width])
    assert carrier.colour.shape == (101, 167, 3)
    assert any("shrunk" in note for note in carrier.notes) == shrunk
    assert psnr(reveal(method, carrier).rgb, cat[:height, :width]) > (27 if shrunk else 36)


def test_a_slight_shrink_costs_little(coffee):
    secret = coffee[::2, ::2][:170, :250]
    layout = Layout.plan(secret.shape[:2], secret.shape[:2], 16)
    plain = (
        Image.fromarray(secret).resize((240, 160), Image.LANCZOS).resize((250, 170), Image.LANCZOS)
    )
    assert psnr(layout.restore(layout.fit(secret)), secret) > psnr(np.asarray(plain), secret) + 2


def test_grey_pictures_work_in_both_roles(method, camera):
    carrier = hide(method, camera[:96, :96], camera[100:196, 200:296])
    assert "became RGB" in carrier.notes[0]
    assert psnr(reveal(method, carrier).pixels, camera[100:196, 200:296]) > 35


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (255, 0, 0), (255, 255, 0)])
def test_a_clipped_cover_still_carries_the_secret(method, secret, colour):
    report = hide(method, np.full((128, 128, 3), colour, np.uint8), secret[:128, :128]).report
    assert min(report.values()) > 34


def test_a_secret_in_another_colour_space_keeps_its_look(method, coffee, secret):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    tagged = replace(load(secret[:64, :64, ::-1]), metadata=Metadata(swapped))
    carrier = hide(method, coffee[:64, :64], tagged)
    assert "converted to sRGB" in carrier.notes[0]
    assert psnr(reveal(method, carrier).rgb, secret[:64, :64]) > 35


def test_a_clean_picture_gives_nothing(method, cat, camera):
    for clean in (cat, camera, cat[:5, :5], np.zeros((64, 64), np.uint8)):
        with pytest.raises(NothingFound):
            reveal(method, clean)


def test_light_damage_leaves_the_secret_and_is_told(method, carrier, secret):
    noise = np.random.default_rng(0).normal(0, 1, carrier.rgb.shape).round()
    painted = carrier.pixels
    painted[32:96, 32:128] = 255
    for damaged in (carrier.rgb + noise, carrier.rgb + 3.0, painted):
        revealed = reveal(method, damaged.clip(0, 255).astype(np.uint8))
        assert np.median(np.abs(revealed.rgb.astype(int) - secret)) < 10
        assert "edited" in revealed.notes[0]


def test_a_destroyed_secret_is_not_passed_off_as_one(method, carrier):
    carrier.to_pil().save(file := io.BytesIO(), "JPEG", quality=98, subsampling="4:2:0")
    with pytest.raises(NothingFound, match="destroyed"):
        reveal(method, file.getvalue())
    with pytest.raises(InputError):
        carrier.encode("jpeg")


def test_what_it_cannot_keep_is_refused(method, cat):
    small = cat[:64, :64]
    translucent = np.dstack([small, np.full((64, 64), 200, np.uint8)])
    picture = Secret(kind="picture", picture=load(small))
    for cause, attempt in (
        ("cover has transparency", lambda: hide(method, translucent, small)),
        ("secret has transparency", lambda: hide(method, small, translucent)),
        ("too small", lambda: hide(method, cat[:63], small)),
        ("password", lambda: method.hide(load(small), picture, "open sesame")),
        ("password", lambda: method.reveal(load(small), "open sesame")),
        ("only pictures", lambda: method.hide(load(small), Secret(b"hi", kind="text"), None)),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()


@given(*[st.tuples(st.integers(least, 90), st.integers(least, 90)) for least in (16, 1)])
def test_a_layout_stays_in_the_cover_and_is_exact_where_it_fits(cover, size):
    secret = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    layout = Layout.plan(cover, size, 16)
    fitted = layout.fit(secret)
    assert fitted.shape[:2] == layout.area == np.empty(cover)[layout.window].shape
    assert layout.area[0] % 16 == layout.area[1] % 16 == 0
    assert layout.restore(fitted).shape == secret.shape
    if all(a <= b // 16 * 16 for a, b in zip(sorted(size), sorted(cover), strict=True)):
        assert np.array_equal(layout.restore(fitted), secret)
