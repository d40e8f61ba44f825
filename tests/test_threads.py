import subprocess
import sys
import time

import pytest

from underprint.threads import map_on_cores


@pytest.fixture(params=["1", "2"])
def cores(request, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", request.param)


def test_results_keep_their_order(cores):
    assert map_on_cores(lambda n: n * n, range(50)) == [n * n for n in range(50)]


def test_an_interruption_leaves_the_waiting_parts_undone(cores):
    begun = []

    def work(part):
        begun.append(part)
        if part == 0:
            raise KeyboardInterrupt
        time.sleep(0.02)

    with pytest.raises(KeyboardInterrupt):
        map_on_cores(work, range(500))
    assert len(begun) < 250


def test_a_job_runs_in_a_thread_that_outlives_the_main_one(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    script = """
import threading, numpy as np, underprint as up

def job():
    threading.main_thread().join()
    cover = np.random.default_rng(0).integers(0, 256, (64, 400, 3), np.uint8)
    carrier = up.hide(cover, data="late", password=None).encode("png")
    print(up.reveal(carrier, password=None).data.decode())

threading.Thread(target=job).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120).strip() == b"late"
