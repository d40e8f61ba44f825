"""Letting a process fork at any moment, by making the fork wait for other threads' jobs.

A child has only the thread that forked, so any lock that another one held stays locked. Most of
those locks are not ours to renew: Python's on each module being imported and, in 3.11, on each
`cached_property`, and those inside numba, OpenCV, OpenBLAS and ONNX Runtime.
"""

# The last hook registered runs first. Logging's takes a lock that a job may need in order to end.
import logging  # noqa: F401
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 60  # seconds; a job may be reading a pipe that only the child will write


class _Gate:
    def __init__(self) -> None:
        self._renew()
        self._opencv_threads = 1

    @contextmanager
    def delaying_forks(self, *, is_part: bool = False) -> Iterator[None]:
        """A block, or as a decorator a call, during which no other thread forks. These may nest.

        It first lets a waiting fork go ahead, unless it `is_part` of a job in another thread.
        """
        thread = threading.get_ident()
        with self._changed:
            if not is_part and thread not in self._jobs:  # or busy threads could starve a fork
                self._changed.wait_for(lambda: not self._forking)
            self._jobs[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._jobs -= Counter([thread])
                self._changed.notify_all()

    def before_fork(self) -> None:
        self._changed.acquire()  # kept until the fork is over, so that nothing starts
        self._forking.add(threading.get_ident())
        self._changed.wait_for(lambda: self._jobs.keys() <= self._forking, PATIENCE)
        self._stop_opencv()

    def after_in_parent(self) -> None:
        self._forking.discard(threading.get_ident())
        self._changed.notify_all()
        try:
            self._resume_opencv()
        finally:
            self._changed.release()

    def after_in_child(self) -> None:
        self._renew()
        self._resume_opencv()

    def _renew(self) -> None:
        self._changed = threading.Condition()
        self._jobs: Counter[int] = Counter()
        self._forking: set[int] = set()

    def _stop_opencv(self) -> None:
        """Or a child would work on one core, and hang if it changed the number of threads."""
        cv2 = sys.modules.get("cv2")
        if cv2 and hasattr(cv2, "setNumThreads") and (threads := cv2.getNumThreads()) > 1:
            self._opencv_threads = threads
            cv2.setNumThreads(1)

    def _resume_opencv(self) -> None:
        threads, self._opencv_threads = self._opencv_threads, 1
        if threads > 1:
            sys.modules["cv2"].setNumThreads(threads)


_gate = _Gate()
delaying_forks = _gate.delaying_forks
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_gate.before_fork,
        after_in_parent=_gate.after_in_parent,
        after_in_child=_gate.after_in_child,
    )
