import json
import subprocess
from io import BytesIO
from pathlib import Path

import pypdfium2
import pytest
from picture_files import PRESS_PROFILE, encoded, exif_of
from PIL import Image, ImageCms
from PIL.ExifTags import Base as Tag

import underprint as up
from underprint.pictures import load, psnr


@pytest.fixture
def photo(tmp_path, cat):
    Image.fromarray(cat).save(tmp_path / "cat.png")
    return "cat.png"


def test_stamp_then_read(command, photo):
    assert command("stamp", photo, "--text", "© me", "-o", "out.jpg").status == 0
    assert command("read", "out.jpg").out == "© me\n"
    assert command("read", "out.jpg", "--hex").out == "c2a9206d65\n"
    assert command("read", photo).status == 1


def test_bytes_are_printed_in_hexadecimal(command, photo):
    command("stamp", photo, "--hex", "ff001b", "-o", "out.webp")
    assert command("read", "out.webp").out == "ff001b\n"
    fields = json.loads(command("read", "out.webp", "--json").out)
    assert (fields["hex"], fields["text"], fields["corners"][2]) == ("ff001b", None, [451, 300])


def test_the_key_comes_from_a_file_or_the_environment(command, photo, tmp_path, monkeypatch):
    (tmp_path / "key.txt").write_bytes(b"\xef\xbb\xbfsesame\r\n")
    command("stamp", photo, "--text", "mine", "--key-file", "key.txt", "-o", "out.png")
    assert command("read", "out.png").status == 1
    monkeypatch.setenv("UNDERPRINT_KEY", "sesame")
    assert command("read", "out.png").out == "mine\n"


def test_a_folder_runs_past_a_bad_file(command, tmp_path, cat):
    (tmp_path / "in").mkdir()
    Image.fromarray(cat).save(tmp_path / "in/a.jpg")
    (tmp_path / "in/b.png").write_text("not a picture")
    Image.fromarray(cat[::-1]).save(tmp_path / "in/c.png")
    run = command("stamp", "in", "--text", "batch", "-o", "out", "--json")
    assert run.status == 2
    assert [json.loads(line)["status"] for line in run.out.splitlines()] == [0, 2, 0]
    assert command("read", "out").out == "out/a.jpg: batch\nout/c.png: batch\n"


def test_frames_give_one_answer(command, photo):
    command("stamp", photo, "--text", "pooled", "--for", "print", "-o", "out.png")
    run = command("read", "--together", photo, "out.png", "--json")
    assert (json.loads(run.out)["text"], json.loads(run.out)["input"]) == ("pooled", "out.png")


@pytest.mark.parametrize(
    "arguments",
    [("--text", "x" * 129), ("--hex", "abc"), (), ("--text", "a", "--hex", "00")],
)
def test_a_refusal_is_one_line_and_writes_nothing(command, photo, tmp_path, arguments):
    run = command("stamp", photo, *arguments, "-o", "out.png")
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert not (tmp_path / "out.png").exists()


def test_capacity_tells_how_long_a_stamp_can_be(command, photo):
    def capacity(*options):
        return json.loads(command("capacity", photo, *options, "--json").out)["capacity"]

    assert capacity() == up.capacity(photo)
    assert capacity("--print-size", "1.5") == 8
    assert capacity("--for", "print", "--mask", "subject") == 32
    fits = capacity("--for", "screen")
    assert 32 <= fits <= 128
    assert command("stamp", photo, "--text", "x" * fits, "-o", "out.png").status == 0
    for misuse in ("--mask", "subject"), ("--for", "print", "--format", "png"):
        run = command("capacity", photo, *misuse)
        assert run.status == 2 and "a stamp" in run.err


def test_a_stamp_spares_a_secret_unless_it_is_given_up(command, cat):
    up.hide(cat, data="old", password=None).save("used.png")
    stamp = "stamp", "used.png", "--text", "new", "-o", "out.png"
    run = command(*stamp)
    assert (run.status, Path("out.png").exists()) == (2, False)
    assert run.err.endswith("the original picture, or give the secret up with --destroy-secret\n")
    assert command(*stamp, "--destroy-secret").status == 0


def test_the_proof_sheet_has_true_sizes(command, tmp_path):
    assert command("proof", "-o", "sheet.pdf").status == 0
    with pypdfium2.PdfDocument(tmp_path / "sheet.pdf") as document:
        page = document[0].render(100 * 2.54 / 72).to_pil()  # 100 pixels to a centimetre
    reading = up.read(page.crop((650, 350, 950, 650)))
    assert reading.text.startswith("2 cm")
    assert reading.corners[1][0] - reading.corners[0][0] == pytest.approx(200, abs=3)
    assert len(set(command("read", "sheet.pdf").out.splitlines())) == 14
    assert command("proof", "-o", "sheet.pdf").status == 2


def test_the_protocols_count_exact_reads(command, photo, tmp_path):
    for protocol, condition in (("robustness", "jpeg-50"), ("print", "laser-3cm-8B")):
        run = command(
            "evaluate", protocol, "--data", ".", "--out", "o", "--only", condition, "--json"
        )
        summary = json.loads(run.out)
        assert (summary["pictures"], summary["exact"], summary["wrong"]) == (1, 1, 0)
        assert 0 < summary["flip"] < 0.15


def test_a_jpeg_comes_back_with_its_tags_and_its_true_psnr(command, tmp_path, cat):
    exif = exif_of({Tag.ImageDescription: "A caption", Tag.CameraSerialNumber: "BODY4711"})
    source = encoded(cat, "JPEG", quality=80, exif=exif)
    (tmp_path / "in.jpg").write_bytes(source)
    options = "stamp", "in.jpg", "--text", "kept", "--strength", "0.4", "--json", "--force"
    fields = json.loads(command(*options, "-o", "out.jpg").out)
    output = (tmp_path / "out.jpg").read_bytes()
    assert b"A caption" in output and b"BODY4711" not in output
    assert fields["notes"] == ["removed: serial numbers"]
    assert fields["psnr"] == psnr(load(source).colour, load(output).colour)
    assert len(output) < 1.3 * len(source)

    assert command(*options, "--metadata", "all", "-o", "out.avif").status == 0
    assert b"BODY4711" in (tmp_path / "out.avif").read_bytes()
    assert command("read", "out.jpg", "out.avif").out == "out.jpg: kept\nout.avif: kept\n"
    assert "at quality 2" in command(*options, "--quality", "2", "-o", "out.jpg").err
    assert "no quality" in command(*options, "--quality", "90", "-o", "out.png").err


def test_force_does_not_cost_a_motion_photo_its_video(command, tmp_path, cat, monkeypatch):
    monkeypatch.setenv("UNDERPRINT_PASSWORD", "word")
    source = encoded(cat, "JPEG") + b"\0\0\0\x08ftyp\0\0\0\x08moov"
    (tmp_path / "only.jpg").write_bytes(source)
    for job in ("stamp", "hide"):
        run = command(job, "only.jpg", "--text", "x", "-o", "only.jpg", "--force")
        assert run.status == 2 and "would lose its motion photo's video" in run.err
    assert (tmp_path / "only.jpg").read_bytes() == source


def test_cmyk_reads_back_as_ghostscript_shows_it(tmp_path, cat):
    press = PRESS_PROFILE.read_bytes()
    srgb = ImageCms.createProfile("sRGB")
    inks = ImageCms.profileToProfile(Image.fromarray(cat), srgb, BytesIO(press), outputMode="CMYK")
    stamped = up.stamp(encoded(inks, "TIFF", icc_profile=press), "in ink", strength=0.4)
    output = Image.open(BytesIO(stamped.encode("tiff")))
    assert output.mode == "CMYK"
    program = "<< /PageSize [451 300] >> setpagedevice 451 300 scale "
    program += "451 300 8 [451 0 0 -300 0 300] currentfile false 4 colorimage\n"
    (tmp_path / "page.ps").write_bytes(program.encode() + output.tobytes() + b" showpage")
    options = "-q", "-sDEVICE=png16m", "-r72", "-o", tmp_path / "page.png"
    subprocess.run(["gs", *options, tmp_path / "page.ps"], check=True)
    assert up.read(tmp_path / "page.png").text == "in ink"
