"""Covers that are not photos work in every kind of carrier, or are refused with the cause."""

import io
import os

import numpy as np
import pytest
from PIL import Image, ImageDraw

import underprint as up

SIZE = 200, 160
CARRIERS = {"png": {}, "in place": {"format": "jpeg"}, "resavable": {"survive_jpeg": 75}}


pytestmark = pytest.mark.usefixtures("stretched")


def drawing(mode, paper):
    draw = ImageDraw.Draw(image := Image.new(mode, SIZE, paper))
    draw.ellipse((30, 20, 170, 140), "gold")
    draw.text((40, 70), "The quick brown fox", "black")
    return image


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.mark.parametrize("options", CARRIERS.values(), ids=list(CARRIERS))
@pytest.mark.parametrize("kind", ["screenshot", "line art", "palette", "panorama"])
def test_a_full_cover_reads_back_and_looks_the_same(cat, kind, options):
    cover = {
        "screenshot": drawing("RGB", "white"),
        "line art": drawing("L", "white").convert("1"),
        "palette": drawing("RGB", "navy").quantize(8),
        "panorama": Image.fromarray(cat).resize((3000, 11)),
    }[kind]
    data = os.urandom(up.capacity(saved(cover), **options))
    carrier = up.hide(saved(cover), data=data, password="pw", **options)
    assert up.reveal(carrier.encode("jpeg" if options else "png"), password="pw").data == data
    error = np.asarray(cover.convert("RGB"), float) - carrier.rgb
    assert np.mean(error**2) < 255**2 / 10**3.4


@pytest.mark.parametrize(
    ("cover", "carrier", "cause"),
    [
        (saved(Image.new("RGBA", SIZE)), "png", "visible pixels"),
        (saved(drawing("RGB", "white"), "JPEG", quality=5), "in place", "heavily compressed"),
        (saved(Image.new("RGB", (7, 9000))), "resavable", "narrow"),
        (saved(Image.new("L", (70_000, 8))), "in place", "65500"),
    ],
    ids=["clear", "coarse", "narrow", "wide"],
)
def test_a_cover_without_room_is_refused_with_the_cause(cover, carrier, cause):
    with pytest.raises(up.InputError, match=cause):
        up.hide(cover, data="x", password="pw", **CARRIERS[carrier])
