"""The cells of the suite, the most telling first, so that a run cut short is still of use."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.jobs import HELP, JOBS, LARGE, MAIN, MEDIUM, NOTE, OTHERS, SMALL, Job
from benchmarks.peers import PEERS

TABS = [JOBS[name] for name in ("hide-png", "reveal-png", "stamp", "read", "detect")]
COMPILED = [JOBS[name] for name in ("hide-png", "hide-jpeg", "stamp", "read")]


class Cell(NamedTuple):
    job: Job
    size: float
    interface: str

    def __str__(self) -> str:
        return f"{self.job.name} {self.size} {self.interface}"


def usual_interface(job: Job) -> str:
    """A peer is timed as it is meant to be used, and our job beside it in the same way."""
    return "command" if job.command else "python"


def cells(*, everything: bool) -> Iterator[Cell]:
    """Unless `everything` is wanted, the largest size spares the slow jobs and most of the page."""

    def grid(jobs, size, *interfaces):
        return [Cell(job, size, way) for job in jobs if size in job.sizes for way in interfaces]

    def peers(size):
        return [Cell(job, size, usual_interface(job)) for job in PEERS if size in job.sizes]

    quick = [job for job in MAIN if everything or not job.slow]
    yield from grid([HELP], SMALL, "command")
    for size in (SMALL, MEDIUM):
        yield from grid(MAIN, size, "command", "python") + grid(NOTE, size, "command")
        yield from peers(size)
    yield from grid(COMPILED, SMALL, "first-run", "read-only")
    yield from grid(MAIN, SMALL, "page") + grid(MAIN, MEDIUM, "page")
    yield from grid(quick, LARGE, "command")
    yield from grid(TABS, MEDIUM, "browser") + grid([JOBS["stamp"]], MEDIUM, "crowd")
    yield from grid(OTHERS, SMALL, "python") + grid(OTHERS, MEDIUM, "python")
    yield from grid(quick, LARGE, "python") + grid(MAIN if everything else TABS, LARGE, "page")
    yield from peers(LARGE)
