import json
import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import underprint as up
import underprint.cli.hiding


@pytest.fixture(autouse=True)
def cover(command, cat, monkeypatch):
    monkeypatch.setenv("UNDERPRINT_PASSWORD", "open sesame")
    Image.fromarray(cat[60:188, 120:280]).save("cover.png")


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_a_text_comes_back_on_stdout_and_only_with_its_password(command, monkeypatch):
    hidden = command("hide", "cover.png", "--text", "Grüße\n山田", "-o", "out.png")
    assert (hidden.status, hidden.err) == (0, "")
    assert hidden.out.startswith("out.png: cover ")
    assert command("reveal", "out.png") == (0, "Grüße\n山田", "")

    clean = command("reveal", "cover.png")
    monkeypatch.setenv("UNDERPRINT_PASSWORD", "wrong")
    assert command("reveal", "out.png") == clean
    assert (clean.status, clean.out, clean.err.count("\n")) == (1, "", 1)


def test_a_file_of_the_stated_capacity_comes_back_under_its_name(command):
    size = json.loads(command("capacity", "cover.png", "--json").out)["capacity"]
    data = random.Random(0).randbytes(size)
    Path("plans.bin").write_bytes(data)
    assert command("hide", "cover.png", "--file", "plans.bin", "-o", "out.tif").status == 0
    assert command("reveal", "out.tif", "-o", "got/").status == 0
    assert Path("got/plans.bin").read_bytes() == data
    assert Path("got/plans.bin").stat().st_mode & 0o077 == 0

    Path("plans.bin").write_bytes(b"mine")
    assert "--force" in command("reveal", "out.tif").err
    assert Path("plans.bin").read_bytes() == b"mine"
    assert command("reveal", "out.tif", "--force").status == 0
    assert Path("plans.bin").read_bytes() == data


def test_a_picture_comes_back_at_the_reported_psnr(command, coffee):
    secret = coffee[100:228, 200:360]
    Image.fromarray(secret).save("secret.png")
    hidden = command("hide", "cover.png", "--image", "secret.png", "-o", "out.webp", "--json")
    revealed = command("reveal", "out.webp", "--json")
    assert json.loads(revealed.out)["output"] == "revealed.png"
    error = np.mean((np.array(Image.open("revealed.png"), float) - secret) ** 2)
    assert json.loads(hidden.out)["secret_psnr"] == pytest.approx(
        10 * np.log10(255**2 / error), abs=0.01
    )


def test_a_stored_name_cannot_leave_the_folder(command):
    up.hide("cover.png", data=b"x", name="../escaped", password=None).save("out.png")
    run = command("reveal", "out.png", "-o", "got/", "--no-password")
    assert files() == ["cover.png", "got/escaped", "out.png"]
    assert "not safe" in run.err


def test_a_conversion_is_noted_on_stderr(command):
    Image.open("cover.png").convert("CMYK").save("cmyk.tif")
    run = command("hide", "cmyk.tif", "--text", "x", "-o", "out.png")
    assert run.status == 0
    assert "note: CMYK" in run.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("hide cover.png -o out.png", "exactly one of"),
        ("hide cover.png --text x --file cover.png -o out.png", "exactly one of"),
        ("hide cover.png --text x", "Missing option"),
        ("hide cover.png --text x -o out.png --password x", "No such option"),
        ("hide cover.png --text x -o out.png --method magic", "magic"),
        ("hide cover.png --text x -o out.jpg --survive-jpeg 7", "20 to 100"),
        ("hide cover.png --text x -o cover.png", "--force"),
        ("hide cover.png --text x -o nowhere/out.png", "does not exist"),
        ("hide cover.png --file missing -o out.png", "missing: No such file"),
        ("hide missing.png --text x -o out.png", "missing.png: No such file"),
        ("hide cover.png --text x -o out.png", "--no-password"),
        ("reveal cover.png -o cover.png", "is the input"),
        ("reveal cover.png", "--no-password"),
        ("conceal", "no command is called"),
    ],
)
def test_a_refusal_is_one_line_and_comes_before_the_work(command, monkeypatch, arguments, cause):
    monkeypatch.delenv("UNDERPRINT_PASSWORD")
    run = command(*arguments.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
    assert files() == ["cover.png"]


def test_an_oversized_file_is_refused_with_the_size_that_fits(command):
    Path("big").write_bytes(random.Random(0).randbytes(100_000))
    run = command("hide", "cover.png", "--file", "big", "-o", "out.png")
    assert run.status == 2
    assert str(up.capacity("cover.png")) in run.err.replace(",", "")
    assert files() == ["big", "cover.png"]


def test_a_method_that_cannot_encrypt_never_ignores_a_password(command, monkeypatch):
    plain = SimpleNamespace(encrypts=False)
    monkeypatch.setattr(underprint.cli.hiding, "hiding_method", lambda *_: plain)
    run = command("hide", "cover.png", "--image", "cover.png", "-o", "out.png")
    assert run.status == 2
    assert "--no-password" in run.err


def test_methods_lists_the_default_first(command):
    first = json.loads(command("methods", "--json").out.splitlines()[0])
    assert (first["name"], first["default"]) == ("coded", True)
    assert command("methods").out.split()[:2] == ["hide", "coded"]
