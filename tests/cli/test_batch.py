import json
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from picture_files import handmade_png

from underprint import InputError, NothingFound
from underprint.cli.batch import Batch, Outcome
from underprint.pictures import usual_suffix


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    return [Path(name) for name in names]


def job(path):
    errors = {"bad": InputError("bad: broken"), "clean": NothingFound("nothing here")}
    if path.name in errors:
        raise errors[path.name]
    return Outcome("fine", {"psnr": np.inf, "corners": np.eye(2)}, ["converted"])


@pytest.mark.parametrize(
    ("names", "status"), [("a b", 0), ("clean a", 1), ("a bad clean", 2), ("bad", 2)]
)
def test_the_worst_status_counts(names, status):
    assert Batch(touch(*names.split())).run(job, as_json=False) == status


def test_the_other_files_still_run_and_each_line_names_its_file_once(capfd):
    Batch(touch("bad", "a", "clean", "b")).run(job, as_json=False)
    out, err = capfd.readouterr()
    assert out.splitlines() == ["a: fine", "b: fine"]
    assert err.splitlines()[:3] == [
        "underprint: bad: broken",
        "underprint: a: note: converted",
        "underprint: clean: nothing here",
    ]


def test_json_has_one_strict_object_for_each_input(capfd):
    Batch(touch("a", "clean")).run(job, as_json=True)
    first, second = map(json.loads, capfd.readouterr().out.splitlines())
    assert (first["status"], first["psnr"], first["corners"]) == (0, None, [[1, 0], [0, 1]])
    assert second == {"input": "clean", "status": 1, "error": "nothing here", "notes": []}


def test_the_progress_bar_stays_off_stdout(capfd, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    Batch(touch("a", "b")).run(job, as_json=False)
    out, err = capfd.readouterr()
    assert out == "a: fine\nb: fine\n"
    assert "1/2" in err


def test_a_folder_stands_for_its_pictures(capfd):
    touch("in/b.JPG", "in/a.heic", "in/._a.heic", "in/notes.txt", "empty/notes.txt")
    assert Batch([Path("in")]).pictures == [Path("in/a.heic"), Path("in/b.JPG")]
    assert "skipped 1 of 3" in capfd.readouterr().err
    assert Batch([Path("empty"), Path("in")]).run(job, as_json=False) == 2
    assert "a.heic: fine" in capfd.readouterr().out


def test_one_file_goes_to_the_name_given_or_into_a_folder():
    batch = Batch(touch("a.gif"))
    assert batch.outputs("x.png", usual_suffix) == {Path("a.gif"): Path("x.png")}
    assert batch.outputs("new/", usual_suffix) == {Path("a.gif"): Path("new/a.png")}


def test_no_two_outputs_share_a_name():
    batch = Batch(touch("x/a.png", "y/A.png", "x/a.gif", "x/a-2.png"))
    names = [path.name for path in batch.outputs("out", usual_suffix).values()]
    assert names == ["a.png", "A-3.png", "a-4.png", "a-2.png"]


def test_an_output_never_takes_the_name_that_an_input_links_to():
    touch("out/a.png", "x/a.png")
    Path("link.png").symlink_to("out/a.png")
    outputs = Batch([Path("link.png"), Path("x")]).outputs("out", usual_suffix)
    assert [path.name for path in outputs.values()] == ["link.png", "a-2.png"]


def test_several_pictures_need_a_folder():
    with pytest.raises(InputError, match="-o is a folder"):
        Batch(touch("a.png", "b.png")).outputs("out.png", usual_suffix)


def test_large_pictures_run_one_at_a_time():
    paths, running = touch("a.png", "b.png", "c.png"), threading.Lock()
    for path in paths:
        path.write_bytes(handmade_png(10_000, 10_000, 8, 2, b""))

    def alone(path):
        assert running.acquire(blocking=False)
        time.sleep(0.02)
        running.release()
        return Outcome("fine")

    assert Batch(paths).run(alone, as_json=False) == 0


def test_an_output_never_takes_the_name_of_another_input():
    gif, png = touch("x/a.gif", "x/a.png")
    assert Batch([Path("x")]).outputs("x", usual_suffix) == {gif: Path("x/a-2.png"), png: png}
