"""No dependency encodes HEIC, so these are stored: 96×64, red on the left, blue on the right."""

from pathlib import Path

import pytest

from underprint import InputError
from underprint.pictures import load

FILES = Path(__file__).parent / "files"


def test_a_turned_photo_is_set_upright_only_once():
    picture = load(FILES / "turned.heic")
    assert picture.pixels.shape == (96, 64, 3)
    assert picture.pixels[5, 5] == pytest.approx([255, 0, 0], abs=4)
    assert picture.metadata.author == "Ada"


def test_ten_bits_are_reported_and_a_wide_gamut_is_kept():
    picture = load(FILES / "ten_bit_p3.heic")
    assert picture.pixels[5, 90] == pytest.approx([0, 0, 255], abs=4)
    assert "10-bit" in picture.notes[0]
    assert b"cICP\x0c\x0d" in picture.encode("png")


def test_a_sequence_is_refused():
    with pytest.raises(InputError, match="sequence"):
        load(FILES / "sequence.heic")


def test_a_file_cut_short_is_refused():
    with pytest.raises(InputError, match="damaged"):
        load((FILES / "turned.heic").read_bytes()[:-60])


def test_a_damaged_item_type_does_not_crash_the_decoder():
    with pytest.raises(InputError, match="damaged"):
        load((FILES / "turned.heic").read_bytes().replace(b"Exif", b"\xff\xffif", 1))
