"""Child processes under caps on time and memory, and the repeats that give one cell its figures."""

import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

MOST_REPEATS = 3
ENOUGH = 1.5  # seconds of calls, after which no more are made
POLL = 0.005  # seconds between looks at a child's memory

Figures = dict[str, float | str]


class Caps(NamedTuple):
    seconds: float
    gigabytes: float


class Failure(Exception):
    """A cell has no time. The message says why, for the table."""


class Child:
    """A process that is killed if a call passes a cap. `peak` is its most memory, in bytes."""

    def __init__(self, arguments: list, caps: Caps, **options) -> None:
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self.process = subprocess.Popen(arguments, text=True, **pipes, **options)
        self.peak, self._caps, self._stopped = 0, caps, ""
        self.begin_call()
        # Sampled: the kernel's own peak for a child starts at its parent's.
        watched = psutil.Process(self.process.pid)
        threading.Thread(target=self._watch, args=[watched], daemon=True).start()

    def begin_call(self) -> None:
        self._deadline = time.monotonic() + self._caps.seconds

    def _watch(self, watched: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            while self.process.returncode is None and not self._stopped:
                self.peak = max(self.peak, watched.memory_info().rss)
                if self.peak > self._caps.gigabytes * 1e9:
                    self._stopped = f"stopped at {self._caps.gigabytes:g} GB"
                elif time.monotonic() > self._deadline:
                    self._stopped = f"stopped at {self._caps.seconds:g} s"
                time.sleep(POLL)
            self.process.kill()

    def failure(self) -> Failure:
        self._errors.seek(0)
        last = self._errors.read().strip().rpartition("\n")[2]
        return Failure(self._stopped or f"failed: {last}")

    def close(self) -> None:
        with self.process, self._errors:
            self.process.kill()


def timed(call: Callable[[], Figures]) -> Figures:
    start = time.perf_counter()
    figures = call()
    return {"seconds": time.perf_counter() - start} | figures


def repeated(call: Callable[[], Figures]) -> Figures:
    """The median of each figure, over as many calls as are cheap."""
    start, trials = time.perf_counter(), [timed(call)]
    while len(trials) < MOST_REPEATS and time.perf_counter() - start < ENOUGH:
        trials.append(timed(call))
    return {key: statistics.median_low(trial[key] for trial in trials) for key in trials[0]}
