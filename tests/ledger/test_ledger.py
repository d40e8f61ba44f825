"""Stamping for a recipient from Python, and finding the record again."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.ledger.reference import make_reference
from underprint.pictures import Metadata, load, psnr
from underprint.pictures.colour import standard_profile


@pytest.fixture(scope="module")
def issued(tmp_path_factory, coffee):
    folder = tmp_path_factory.mktemp("issued")
    Image.fromarray(coffee[40:296, 100:484]).save(folder / "photo.png")
    ledger = up.Ledger(folder / "sales.db")
    return ledger, {to: ledger.stamp(folder / "photo.png", to) for to in ("Ana", "Bo", "Cy")}


def test_a_copy_names_its_recipient(issued, coffee):
    ledger, copies = issued
    source = ledger.path.with_name("photo.png")
    for label, copy in copies.items():
        reading = up.read(copy.encode("jpeg"))
        record = up.Ledger(ledger.path).find(reading)
        assert (record.label, record.id, len(record.id)) == (label, reading.message, 8)
        assert (record.file, record.size, record.medium) == (str(source), (384, 256), "screen")
        assert record.source_sha256 == hashlib.sha256(source.read_bytes()).hexdigest()
        assert timedelta() <= datetime.now(UTC) - record.time < timedelta(minutes=10)
        assert psnr(record.reference().colour, coffee[40:296, 100:484]) > 35
    assert ledger.find(bytes(8)) is None


def test_a_saved_file_s_hash_joins_its_record(issued, tmp_path):
    ledger, copies = issued
    copies["Bo"].save(tmp_path / "bo.png")
    digest = hashlib.sha256((tmp_path / "bo.png").read_bytes()).hexdigest()
    assert [record.output_sha256 for record in ledger if record.label == "Bo"] == [digest]


def test_two_who_average_their_copies_name_no_third(issued):
    ledger, copies = issued
    mean = (copies["Ana"].pixels.astype(int) + copies["Cy"].pixels + 1) // 2
    named = {ledger.find(reading).label for reading in up.read_all(mean.astype(np.uint8))}
    assert named <= {"Ana", "Cy"}


def test_only_the_same_picture_and_options_share_the_work(tmp_path, cat, searches):
    ledger, small = up.Ledger(tmp_path / "sales.db"), cat[:200, 100:300].copy()
    Image.fromarray(small).save(path := tmp_path / "a.bmp")
    ledger.stamp(path, "Ana"), ledger.stamp(path, "Bo")
    assert len(searches) == 1
    small[:50] //= 2
    Image.fromarray(small).save(path)
    assert psnr(ledger.stamp(path, "Bo").colour, small) > 35
    assert len(searches) == 2 and len({record.id for record in ledger}) == 3


def test_a_reference_is_small_and_shows_the_picture_as_it_looks():
    wide = np.full((1000, 8000, 4), (200, 80, 40, 255), np.uint8)
    wide[:, 4000:, 3] = 0
    picture = load(wide)
    picture = replace(picture, metadata=Metadata(profile=standard_profile("adobergb")))
    shown = load(make_reference(picture)).colour.astype(int)
    assert shown.shape == (256, 2048, 3) and shown[:, 1100:].min() == 255
    assert np.abs(shown[99, 99] - (228, 79, 30)).max() <= 3


@pytest.mark.parametrize("label", ["", " ", "a\0", "\udcff", "a" * 501, None, ["Ana"]])
def test_a_bad_label_is_refused_before_a_ledger_is_made(label, tmp_path, cat):
    with pytest.raises(up.InputError, match="label"):
        up.Ledger(tmp_path / "sales.db").stamp(cat, label)
    assert list(tmp_path.iterdir()) == []
