import time

import pytest

from underprint.threads import map_on_cores


@pytest.fixture(autouse=True, params=["1", "2"])
def cores(request, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", request.param)


def test_results_keep_their_order():
    assert map_on_cores(lambda n: n * n, range(50)) == [n * n for n in range(50)]


def test_an_interruption_leaves_the_waiting_parts_undone():
    begun = []

    def work(part):
        begun.append(part)
        if part == 0:
            raise KeyboardInterrupt
        time.sleep(0.02)

    with pytest.raises(KeyboardInterrupt):
        map_on_cores(work, range(500))
    assert len(begun) < 250
