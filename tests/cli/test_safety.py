"""Credentials, names and text from strangers, and the ways a process can be cut short."""

import getpass
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from picture_files import encoded

import underprint.cli.methods
from underprint import InputError
from underprint.cli.credentials import get_key, get_password
from underprint.cli.terminal import printable, say_verbatim
from underprint.names import safe_name


def spawn(*arguments, **options):
    command = [sys.executable, "-m", "underprint", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)


@pytest.mark.parametrize("before", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("after", [b"", b"\n", b"\r\n", b"\r\n\r\n"])
def test_a_password_file_from_any_editor_gives_one_password(tmp_path, before, after):
    (tmp_path / "pw").write_bytes(before + " pässword ".encode() + after)
    assert get_password(tmp_path / "pw", False, confirm=False) == " pässword "


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "empty"),
        ("key".encode("utf-16"), "UTF-8"),
        ("key".encode("utf-16-le"), "UTF-8"),
        (b"k" * 70000, "shorten"),
    ],
    ids=["blank", "utf-16", "utf-16 without a mark", "huge"],
)
def test_a_bad_key_file_is_refused(tmp_path, content, cause):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        get_key(tmp_path / "key")


def test_options_outrank_the_environment(tmp_path, monkeypatch):
    (tmp_path / "pw").write_text("file")
    monkeypatch.setenv("UNDERPRINT_PASSWORD", "environment")
    assert get_password(None, False, confirm=True) == "environment"
    assert get_password(tmp_path / "pw", False, confirm=True) == "file"
    assert get_password(None, True, confirm=True) is None
    with pytest.raises(InputError, match="contradict"):
        get_password(tmp_path / "pw", True, confirm=True)


def test_an_empty_key_does_not_make_a_stamp_public(monkeypatch):
    assert get_key(None) is None
    monkeypatch.setenv("UNDERPRINT_KEY", "")
    with pytest.raises(InputError, match="UNDERPRINT_KEY is empty"):
        get_key(None)


def test_the_prompt_catches_a_typo(monkeypatch):
    typed = iter(["one", "one", "one", "two"])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(getpass, "getpass", lambda _: next(typed))
    assert get_password(None, False, confirm=True) == "one"
    with pytest.raises(InputError, match="differ"):
        get_password(None, False, confirm=True)


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("Bericht 2: März.pdf", "Bericht 2: März.pdf"),
        ("../../a.txt", "a.txt"),
        ("C:\\Users\\a.txt", "a.txt"),
        ("..", "fallback"),
        (None, "fallback"),
        (".bashrc", "_.bashrc"),
        ("-rf", "_-rf"),
        ("photo\u202egnp.exe", "photo_gnp.exe"),
        ("é" * 200 + ".pdf", "é" * 125 + ".pdf"),
    ],
)
def test_stored_names(stored, name):
    assert safe_name(stored, "fallback") == name


@given(st.text(st.sampled_from("./\\\0\n -a\udc80é"), max_size=300))
def test_any_stored_name_becomes_one_plain_entry(stored):
    name = safe_name(stored, "fallback")
    assert Path("folder", name).parent == Path("folder")
    assert name.isprintable() and name[0] not in ".-" and len(name.encode()) <= 255


def test_control_codes_are_spelled_out_and_other_text_is_not():
    assert printable("\x1b[2J\x9b\u202e\n") == r"\x1b[2J\x9b\u202e\n"
    assert printable("山田 👩\u200d🔬") == "山田 👩\u200d🔬"


def test_a_message_is_exact_in_a_pipe_and_harmless_in_a_terminal(capfd, monkeypatch):
    say_verbatim(b"a\x1b]0;x\x07\r\nb")
    assert capfd.readouterr().out == "a\x1b]0;x\x07\r\nb"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    say_verbatim(b"a\x1b]0;x\x07\r\nb")
    assert capfd.readouterr().out == "a\\x1b]0;x\\x07\nb\n"


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (RuntimeError("can't start new thread"), 2, "out of memory"),
        (MemoryError(), 2, "out of memory"),
        (ZeroDivisionError("two\nlines"), 2, "internal error (ZeroDivisionError: two lines)"),
    ],
)
def test_no_failure_gives_a_traceback(command, monkeypatch, error, status, message):
    def fail():
        raise error

    monkeypatch.delenv("UNDERPRINT_DEBUG")
    monkeypatch.setattr(underprint.cli.methods, "_hiding_methods", fail)
    run = command("methods")
    assert (run.status, run.err.count("\n")) == (status, 1)
    assert message in run.err


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    run = spawn("--help", stdout=writer)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_a_full_disk_under_stdout_is_one_line():
    with Path("/dev/full").open("w") as full:
        run = spawn("--help", stdout=full)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "No space left" in run.stderr


def test_libtiffs_own_complaints_stay_off_stderr(cat, tmp_path):
    data = bytearray(encoded(cat, "TIFF", compression="tiff_adobe_deflate"))
    data[100:400] = bytes(300)
    (tmp_path / "bad.tif").write_bytes(data)
    run = spawn("capacity", "bad.tif", cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert run.stderr.startswith("underprint: bad.tif: a damaged")
