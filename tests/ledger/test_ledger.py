"""Stamping for a recipient from Python, and finding the record again."""

import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

import underprint as up
from underprint.pictures import psnr


@pytest.fixture(scope="module")
def issued(tmp_path_factory, coffee):
    folder = tmp_path_factory.mktemp("issued")
    Image.fromarray(coffee[40:296, 100:484]).save(folder / "photo.png")
    ledger = up.Ledger(folder / "sales.db")
    return ledger, {to: ledger.stamp(folder / "photo.png", to) for to in ("Ana", "Bo")}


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
