"""Sharing a job's parts among the cores."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from queue import SimpleQueue
from typing import Any, TypeVar

from underprint.forks import delaying_forks

Part = TypeVar("Part")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each has working memory of its own


class Pool(Executor):
    """A ThreadPoolExecutor takes no work once the main thread has ended, though others go on."""

    def __init__(self, threads: int) -> None:
        self._most = threads
        self._threads: list[threading.Thread] = []
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._is_cancelled = False

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()

        def job() -> None:
            if self._is_cancelled:
                future.cancel()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        if len(self._threads) < self._most:
            # A daemon, so that a pool left in an unfinished generator cannot hold up the exit.
            thread = threading.Thread(target=self._serve, daemon=True)
            thread.start()
            self._threads.append(thread)
        self._jobs.put(job)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_cancelled = cancel_futures
        for _ in range(self._most):
            self._jobs.put(None)
        if wait and not sys.is_finalizing():  # by then a daemon no longer runs
            for thread in self._threads:
                thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            with delaying_forks(is_part=True):
                job()


def core_count() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use, which may not be the host's."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal() and int(setting):
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """The results, in order. After a failure or Ctrl-C, only the parts under way are finished."""
    threads = min(core_count(), len(parts), _MOST_THREADS)
    if threads <= 1:
        return [work(part) for part in parts]
    pool = Pool(threads)
    try:
        return list(pool.map(work, parts))
    finally:
        pool.shutdown(cancel_futures=True)
