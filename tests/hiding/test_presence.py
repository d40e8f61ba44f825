"""`hide` does not destroy a secret that it can see."""

import io
from pathlib import Path

import numpy as np
import pytest
from picture_files import encoded
from PIL import Image

import underprint as up
from underprint.hiding.presence import check_no_secret, holds_secret
from underprint.pictures import load
from underprint.pictures.jpeg import segments

FROZEN = Path(__file__).parent / "frozen"
KINDS = {
    "pixels": {"format": "png"},
    "in place": {"format": "jpeg"},
    "resavable": {"format": "jpeg", "survive_jpeg": 75},
}


@pytest.fixture
def cover(cat, stretched):
    return cat[:160, :200]


def hidden(cover, text, password, kind, **options):
    carrier = up.hide(cover, data=text, password=password, **KINDS[kind], **options)
    return carrier.encode(KINDS[kind]["format"])


@pytest.mark.parametrize("old", KINDS)
@pytest.mark.parametrize("password", [None, "pw"])
def test_a_secret_without_a_password_or_under_this_one_is_spared(cover, old, password):
    used = hidden(cover, "old", password, old)
    for new in KINDS:
        with pytest.raises(up.InputError, match="already holds a hidden secret"):
            hidden(used, "new", "pw", new)
    with pytest.raises(up.InputError, match="already holds a hidden secret"):
        hidden(used, "new", "pw", "pixels", max_size=100)


@pytest.mark.parametrize("kind", KINDS)
def test_another_password_s_secret_shows_only_if_it_announces_itself(cover, kind):
    used = load(hidden(cover, "old", "other", kind))
    assert holds_secret(used) == holds_secret(used, "pw") == (kind == "resavable")
    assert holds_secret(used, "other")


@pytest.mark.parametrize("old", KINDS)
@pytest.mark.parametrize("new", KINDS)
def test_replacing_never_leaves_the_old_secret_to_be_revealed(cover, old, new):
    used = hidden(cover, "old", "pw", old)
    if old == "resavable" != new:
        with pytest.raises(up.InputError, match="survives JPEG"):
            hidden(used, "new", "pw", new, replace=True)
    else:
        carrier = hidden(used, "new", "pw", new, replace=True)
        assert up.reveal(carrier, password="pw").data == b"new"


def test_the_first_format_s_lattice_can_be_replaced(stretched):
    carrier = hidden(FROZEN / "resavable.png", "new", "pw", "resavable", replace=True)
    assert up.reveal(carrier, password="pw").data == b"new"


@pytest.mark.parametrize(
    ("name", "password"),
    [
        *((name, None) for name in ("text.png", "lsb.png", "xception.png", "resaved.jpg")),
        ("short-span.jpg", "fróst"),
        ("grain.png", "correct horse"),
    ],
)
def test_the_first_release_s_carriers_are_seen(name, password):
    with pytest.raises(up.InputError, match=r"would be destroyed; use the original picture$"):
        check_no_secret(load(FROZEN / name), password)


def test_clean_pictures_and_lost_secrets_pass(cover, camera):
    ruined = load(hidden(cover, "old", None, "resavable")).pixels
    ruined[:, ::9] = 0
    photo = encoded(Image.fromarray(cover), "JPEG")
    for picture in cover, camera, photo, ruined, cover[:1, :1], np.zeros((99, 99, 4), np.uint8):
        assert not holds_secret(load(picture), "pw")


def test_a_photo_takes_one_key_for_each_password_and_a_camera_s_file_none(cover, stretched):
    assert not holds_secret(load(cover), "pw")
    assert len(stretched) == 2
    stretched.clear()
    assert not holds_secret(load(with_thumbnail(encoded(Image.fromarray(cover), "JPEG"))), "pw")
    assert not stretched
    assert holds_secret(load(with_thumbnail(hidden(cover, "old", None, "in place"))))


def with_thumbnail(file):
    Image.new("L", (8, 8)).save(thumbnail := io.BytesIO(), "JPEG")
    exif = segments.Segment(0xE1, Image.Exif().tobytes() + thumbnail.getvalue())
    return segments.join([exif, *segments.split(file)])


def test_the_command_refuses_and_can_replace(command, cover):
    Path("old.png").write_bytes(hidden(cover, "old", None, "pixels"))
    hide = "hide", "old.png", "--text", "new", "--no-password", "-o", "new.png"
    status, _, err = command(*hide)
    assert (status, Path("new.png").exists()) == (2, False)
    assert "--replace" in err
    assert command(*hide, "--replace").status == 0
    assert command("reveal", "new.png", "--no-password").out == "new"
