import errno
import os
import threading
from pathlib import Path

import pytest

from underprint import InputError, files
from underprint.files import open_input, read_limited, write_whole


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(InputError, match="No space left"):
        write_whole(path, b"new", force=True)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_file_that_appears_meanwhile_is_spared(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    write_whole(tmp_path / "free", b"ours", force=False)
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "taken").write_bytes(b"theirs"))
    with pytest.raises(InputError, match="already exists"):
        write_whole(tmp_path / "taken", b"ours", force=False)
    contents = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert contents == {"free": b"ours", "taken": b"theirs"}


def test_a_link_is_neither_followed_nor_replaced(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="symbolic link"):
        write_whole(link, b"new", force=True)
    assert list(tmp_path.iterdir()) == [link]


def test_a_private_file_stays_private_when_replaced(tmp_path):
    path = tmp_path / "file"
    write_whole(path, b"old", force=False, private=True)
    write_whole(path, b"new", force=True)
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_input_is_read_up_to_its_limit(tmp_path):
    (tmp_path / "file").write_bytes(b"four")
    with open_input(tmp_path / "file") as file:
        assert (read_limited(file, 3), read_limited(file, 4)) == (None, b"four")
    with open_input(Path("/dev/zero")) as file:
        assert read_limited(file, 100) is None


def test_a_named_pipe_needs_a_writer_which_may_be_slow(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_WRITER_PATIENCE", 0)
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(OSError, match="nothing writes"):
        open_input(pipe)
    writer = os.open(pipe, os.O_RDWR)
    threading.Timer(0.05, lambda: (os.write(writer, b"late"), os.close(writer))).start()
    with open_input(pipe) as file:
        assert read_limited(file, 9, file.read(2)) == b"late"


def test_a_pipe_a_folder_and_a_missing_folder_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (
        ("pipe", "pipe;"),
        (".", "is a folder"),
        ("a/b", "does not exist"),
        ("\0", "valid"),
    ):
        with pytest.raises(InputError, match=cause):
            write_whole(tmp_path / name, b"", force=True)
