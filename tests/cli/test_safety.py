"""Credentials, names and text from strangers, and the ways a process can be cut short."""

import getpass
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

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


@pytest.mark.parametrize("key", ["\ufeffkey", "key\r", "key\n", "two\r\nlines"])
def test_what_a_key_file_loses_is_refused_elsewhere(key, monkeypatch, cat):
    monkeypatch.setenv("UNDERPRINT_KEY", key)
    for use in (lambda: get_key(None), lambda: underprint.stamp(cat, "message", key=key)):
        with pytest.raises(InputError, match=r"byte-order mark|line ending"):
            use()


def test_the_space_that_cmd_adds_is_pointed_out(tmp_path, capfd):
    (tmp_path / "key").write_bytes(b"key \r\n")
    assert get_key(tmp_path / "key") == "key "
    assert "ends in a space" in capfd.readouterr().err


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize(
    "job",
    [
        "stamp cover.png --text a --mask alias.png",
        "stamp cover.png --text a --key-file alias.png",
        "stylize cover.png alias.png",
        "hide cover.png --no-password --file alias.png",
        "hide cover.png --no-password --image alias.png",
        "hide cover.png --text a --password-file alias.png",
        "reveal alias.png --no-password",
        "detect alias.png",
    ],
)
def test_not_even_force_writes_over_another_input(command, cat, job, link):
    Path("cover.png").write_bytes(picture := encoded(cat[:200, :200], "PNG"))
    Path("kept.png").write_bytes(content := b"word" if "d-file" in job or "y-" in job else picture)
    link("kept.png", "alias.png")
    run = command(*job.split(), "--heatmap" if "detect" in job else "-o", "kept.png", "--force")
    assert (run.status, Path("kept.png").read_bytes()) == (2, content)
    assert "is the input alias.png" in run.err


@pytest.mark.parametrize(
    ("out", "cause"), [("a.png", "original"), (".", "original"), ("", "empty")]
)
def test_the_original_is_not_replaced_by_a_slip(command, cat, out, cause):
    Path("a.png").write_bytes(encoded(cat[:8, :8], "PNG"))
    assert cause in command("stamp", "a.png", "--text", "a", "-o", out).err


# Each job is halfway through its file, in native code that does not return.
STUCK = """
import hashlib, os, sys
from pathlib import Path
import underprint.cli.methods
from underprint.cli import main
from underprint.cli.batch import Batch
from underprint.files import write_whole

os.fsync = lambda _: (os.write(1, b"."), hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1))
batch = Batch([Path(name) for name in sys.argv[1:]])
underprint.cli.methods._hiding_methods = lambda: batch.run(
    lambda path: write_whole(path, b"new", force=True), as_json=False
)
sys.argv[1:] = ["methods"]
main()
"""


@pytest.mark.parametrize(("number", "names"), [(signal.SIGINT, "a"), (signal.SIGTERM, "abc")])
def test_a_signal_ends_a_job_at_once_and_leaves_the_old_files(tmp_path, number, names):
    for name in names:
        (tmp_path / name).write_text("old")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STUCK, *names], cwd=tmp_path, **pipes) as process:
        try:
            assert process.stdout.read(1) == b"."
            process.send_signal(number)
            assert process.communicate(timeout=30)[1] == b"underprint: interrupted\n"
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        names, "old"
    )


def test_a_pipe_gets_utf_8_in_any_locale(tmp_path, cat):
    (tmp_path / "山田.png").write_bytes(encoded(cat[:64, :64], "PNG"))
    options = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "utf-8"}
    run = spawn("capacity", ".", cwd=tmp_path, stdout=subprocess.PIPE, **options)
    assert run.stdout.startswith("山田.png: ")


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


@pytest.mark.parametrize(
    ("stored", "name"), [("CON", "_CON"), ("nul.txt", "_nul.txt"), ("a:b?.txt. ", "a_b_.txt")]
)
def test_stored_names_on_windows(monkeypatch, stored, name):
    monkeypatch.setattr(underprint.names, "os", SimpleNamespace(name="nt"))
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


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
@pytest.mark.parametrize("streams", ["2>/dev/full", "<&- >&- 2>&-"])
def test_bad_input_is_not_nothing_found_when_it_cannot_be_told(streams):
    script = f'"$0" -m underprint detect missing.png {streams}'
    assert subprocess.run(["sh", "-c", script, sys.executable], check=False).returncode == 2


def test_libtiffs_own_complaints_stay_off_stderr(cat, tmp_path):
    data = bytearray(encoded(cat, "TIFF", compression="tiff_adobe_deflate"))
    data[100:400] = bytes(300)
    (tmp_path / "bad.tif").write_bytes(data)
    run = spawn("capacity", "bad.tif", cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert run.stderr.startswith("underprint: bad.tif: a damaged")
