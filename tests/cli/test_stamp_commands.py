import json

import pypdfium2
import pytest
from PIL import Image

import underprint as up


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
    [("--text", "x" * 33), ("--hex", "abc"), (), ("--text", "a", "--hex", "00")],
)
def test_a_refusal_is_one_line_and_writes_nothing(command, photo, tmp_path, arguments):
    run = command("stamp", photo, *arguments, "-o", "out.png")
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert not (tmp_path / "out.png").exists()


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
