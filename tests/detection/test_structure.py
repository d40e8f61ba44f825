import base64
import io
import struct
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

import underprint as up
from underprint.detection import open_suspect
from underprint.detection.structure import examine_structure

FORMATS = "PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF"
NOISE = np.random.default_rng(0).bytes(300)
FILM = b"\0\0\0\x10ftypmp42\0\0\0\0" + b"\0\0\0\x08moov" + struct.pack(">I4s", 308, b"mdat") + NOISE
with zipfile.ZipFile(_archive := io.BytesIO(), "w") as _zip:
    _zip.writestr("plans.txt", "Meet at noon")
ARCHIVE = _archive.getvalue()


@pytest.fixture(scope="module")
def files(cat, saved):
    return {format: saved(cat[:31, :33], format) for format in FORMATS}


def examined(data):
    return examine_structure(open_suspect(data))


def contents(data):
    return [finding.content for finding in examined(data).findings]


def is_ordinary(data):
    return examined(data).findings == () and examined(data).doubt is None


def chunk(kind, body):
    return struct.pack(">I4s", len(body), kind) + body + zlib.crc32(kind + body).to_bytes(4)


def with_segment(file, marker, body):
    return file[:2] + struct.pack(">BBH", 255, marker, len(body) + 2) + body + file[2:]


@pytest.mark.parametrize("format", FORMATS)
def test_what_follows_the_end_is_found_whole_and_padding_is_not(files, format):
    file = files[format]
    assert is_ordinary(file) and is_ordinary(file + bytes(500)) and is_ordinary(file + b"\r\n")
    for secret in (ARCHIVE, b"The key is under the mat", NOISE):
        assert contents(file + secret) == [secret]
    (finding,) = examined(file + ARCHIVE).findings
    assert finding.certain and finding.size == len(ARCHIVE) and finding.name.endswith(".zip")
    assert "ZIP" in finding.description and f"{len(file):,}" in finding.place


def test_a_second_picture_is_ordinary_only_if_the_file_lists_it(files, cat, saved):
    pair = saved(cat[:32], "MPO", save_all=True, append_images=[Image.fromarray(cat[32:64])])
    assert is_ordinary(pair)
    assert contents(pair + ARCHIVE) == [ARCHIVE]
    assert contents(files["JPEG"] * 2) == [files["JPEG"]]
    gain_map = saved(cat[:8], "JPEG", xmp=b'<a xmlns="http://ns.adobe.com/hdr-gain-map/1.0/"/>')
    assert is_ordinary(files["JPEG"] + gain_map)


def test_what_phones_append_is_ordinary_and_conceals_nothing(files, cat, saved):
    motion = saved(cat[:32], "JPEG", xmp=b'<a GCamera:MotionPhoto="1"/>') + FILM
    directory = b"SEFH" + struct.pack("<II4xII", 107, 1, len(NOISE), len(NOISE))
    samsung = files["JPEG"] + NOISE + directory + struct.pack("<I", len(directory)) + b"SEFT"
    for file in (motion, samsung):
        assert is_ordinary(file) and contents(file + ARCHIVE) == [ARCHIVE]
    (exif := Image.Exif())[0x010F] = "Example"
    for file in (files["JPEG"] + FILM, saved(cat[:32], "JPEG", exif=exif) + b"\1\0\0\2" * 50):
        assert not examined(file).findings and examined(file).doubt.startswith("Cannot tell")


def test_segments_are_judged_by_what_they_hold(files):
    file = files["JPEG"]
    for marker, body in (
        (0xFE, b"CREATOR: gd-jpeg v1.0 (using IJG JPEG v80), quality = 90"),
        (0xFE, NOISE[:32].hex().encode()),
        (0xEB, b"JP\0\0\0\0\0\1jumbc2pa" + NOISE),
        (0xE5, b"\0\1\0\2" * 99),
    ):
        assert is_ordinary(with_segment(file, marker, body))
    assert contents(with_segment(file, 0xE9, NOISE)) == [NOISE]
    assert contents(with_segment(file, 0xFE, NOISE)) == [NOISE]
    assert contents(with_segment(file, 0xFE, base64.encodebytes(ARCHIVE))) == [ARCHIVE]
    assert contents(with_segment(file, 0xED, b"Photoshop 3.0\0" + ARCHIVE)) == [ARCHIVE]


def test_chunks_are_judged_by_name_and_texts_by_what_they_hold(files, cat, saved):
    def with_chunk(kind, body):
        return files["PNG"][:-12] + chunk(kind, body) + files["PNG"][-12:]

    assert is_ordinary(with_chunk(b"caBX", NOISE))
    assert contents(with_chunk(b"stEg", NOISE)) == [NOISE]
    (texts := PngImagePlugin.PngInfo()).add_text("parameters", "a cat, 30 steps " * 99)
    assert is_ordinary(saved(cat[:8], pnginfo=texts))
    texts.add_itxt("\x1b[2J", base64.b64encode(b"The key is under the mat").decode(), zip=True)
    (finding,) = examined(saved(cat[:8], pnginfo=texts)).findings
    assert finding.text == "The key is under the mat" and "\x1b" not in finding.place


def test_a_wrong_checksum_and_the_rows_that_it_hid_are_findings(files, tmp_path):
    (path := tmp_path / "patched.png").write_bytes(files["PNG"][:23] + b"\x10" + files["PNG"][24:])
    checksum, rows = examined(path).findings
    assert checksum.kind == "wrong_checksum" and "IHDR" in checksum.place
    assert rows.size == (31 - 16) * (1 + 3 * 33)
    with pytest.raises(up.InputError, match="cut short"):
        open_suspect(files["PNG"][:-40])


def test_bytes_after_the_compressed_pixels_are_found(files):
    assert contents(files["PNG"][:-12] + chunk(b"IDAT", NOISE) + files["PNG"][-12:]) == [NOISE]


@settings(max_examples=150)
@given(
    st.sampled_from(FORMATS), st.integers(0, 400), st.binary(min_size=1, max_size=4), st.binary()
)
@pytest.mark.filterwarnings("ignore")
def test_any_file_that_opens_can_be_examined(files, format, at, damage, tail):
    file = files[format][:at] + damage + files[format][at + len(damage) :] + tail
    try:
        picture = open_suspect(file)
    except up.InputError:
        return
    assert all(finding.certain for finding in examine_structure(picture).findings)
