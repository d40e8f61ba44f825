"""Sharing a job's parts among the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each has working memory of its own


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
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, parts))
    finally:
        pool.shutdown(cancel_futures=True)
