"""Kernels are compiled once, wherever the code can be kept, and then run without numba."""

import importlib.util
import io
import os
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint import native

SOURCE = """
from underprint.native import kernel

@kernel
def total(values, count) -> int:
    result = 0
    for i in range(count):
        result += values[i]
    return result
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Calls the kernel as a new process would, and says whether that compiled it."""
    (tmp_path / "loops.py").write_text(SOURCE)
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    calls, compile = [], native._compile
    monkeypatch.setattr(native, "_compile", lambda *given: calls.append(1) or compile(*given))

    def run(meanwhile=lambda: None):
        spec = importlib.util.spec_from_file_location("loops", tmp_path / "loops.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        monkeypatch.setitem(sys.modules, "loops", module)
        calls.clear()
        meanwhile()
        assert module.total(np.arange(10, dtype=np.int16), 5) == 10
        with pytest.raises(ValueError, match="contiguous"):
            module.total(np.arange(10, dtype=np.int16)[::2], 5)
        return bool(calls)

    return run


@pytest.mark.skipif(os.name == "nt", reason="the last place is for POSIX")
def test_code_is_kept_in_the_first_place_that_takes_it(start, tmp_path):
    for folder in "__pycache__", "home/underprint", f"temp/underprint-{os.getuid()}":
        assert [start(), start()] == [True, False]
        assert len(list((tmp_path / folder).glob("total-*.o"))) == 1
        # Permissions do not stop root, but a file in the way does.
        (tmp_path / folder).rename(tmp_path / f"{folder}.old")
        (tmp_path / folder).touch()
    assert [start(), start()] == [True, True]


@pytest.mark.skipif(os.name == "nt", reason="the last place is for POSIX")
def test_a_temporary_folder_that_others_can_write_is_not_used(start, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert [start(), start()] == [True, False]
    (tmp_path / f"temp/underprint-{os.getuid()}").chmod(0o777)
    assert start()


def test_damaged_or_outdated_code_is_compiled_again(start, tmp_path):
    start()
    (kept,) = tmp_path.glob("__pycache__/*.o")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [start(), start()] == [True, False]
    (tmp_path / "loops.py").write_text(SOURCE + "\n")
    assert start()


def test_an_upgrade_under_a_running_process_leaves_no_old_code_for_the_next(start, tmp_path):
    start(meanwhile=lambda: (tmp_path / "loops.py").write_text(SOURCE + "\n"))
    assert start()


def test_a_later_process_does_not_load_numba(cat):
    Image.fromarray(cat[:128, :128]).save(file := io.BytesIO(), "JPEG", progressive=True)
    up.hide(file.getvalue(), data="x", password=None, format="jpeg")
    script = """
import sys, underprint as up
up.hide(sys.stdin.buffer.read(), data="x", password=None, format="jpeg")
print("numba" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], input=file.getvalue())
    assert output.strip() == b"False"
