"""Measuring one cell, once the files that it needs are there."""

from pathlib import Path

from benchmarks.browser import Browser, Crowd
from benchmarks.inputs import Inputs
from benchmarks.interfaces import Command, FirstRun, Interface, Page, Python, ReadOnly
from benchmarks.jobs import JOBS, LARGE, MAIN, SMALL, Job
from benchmarks.peers import PEERS
from benchmarks.plan import Cell
from benchmarks.timing import Caps, Failure, Figures, repeated, timed
from underprint import UnderprintError

INTERFACES = {
    "command": Command,
    "python": Python,
    "page": Page,
    "browser": Browser,
    "crowd": Crowd,
    "first-run": FirstRun,
    "read-only": ReadOnly,
}
OUR_CAPS, PEER_CAPS = Caps(600, 16), Caps(60, 6)
MAKERS = {job.out: job for job in (*JOBS.values(), *PEERS)}


class Bench:
    def __init__(self, inputs: Inputs, peers: Path | None) -> None:
        self._inputs, self._peers = inputs, peers
        self._primed: set[Job] = set()
        self._stopped: set[str] = set()

    def measure(self, cell: Cell) -> Figures:
        job, size, interface = cell
        try:
            if job.name in self._stopped:
                raise Failure("not run")
            self._prime(job)
            return self._trials(job, self._ready(job, size), size, interface)
        except (Failure, UnderprintError) as failure:
            if job.rival:
                self._stopped.add(job.name)
                if job.out:
                    (self._inputs.folder(size) / job.out).unlink(missing_ok=True)
            return {"failure": str(failure)}

    def _trials(self, job: Job, folder: Path, size: float, interface: str) -> Figures:
        with self._open(job, interface) as way:
            figures: Figures = {}
            if interface != "command":
                # A long job is warmed on the small photo, and so has no cold figure.
                is_long = size == LARGE or (job.slow and size > SMALL)
                first = self._ready(job, SMALL) if is_long else folder
                cold = timed(lambda: way.call(first))["seconds"]
                figures = {} if is_long else {"cold": cold}
            figures |= repeated(lambda: way.call(folder))
            figures["cold" if interface == "command" else "warm"] = figures.pop("seconds")
            figures["megabytes"] = way.megabytes
            way.check(folder)
            return figures

    def _open(self, job: Job, interface: str) -> Interface:
        if not job.rival:
            return INTERFACES[interface](job, OUR_CAPS)
        assert self._peers
        return INTERFACES[interface](job, PEER_CAPS, self._peers.absolute() / "bin")

    def _prime(self, job: Job) -> None:
        """Cold means a new process, not a new install, so compiled loops are cached beforehand."""
        if job not in self._primed and job in MAIN:
            self._primed.add(job)
            self._run(job, SMALL)

    def _run(self, job: Job, size: float) -> None:
        with self._open(job, "python" if job.python else "command") as way:
            way.call(self._ready(job, size))

    def _ready(self, job: Job, size: float) -> Path:
        folder = self._inputs.folder(size)
        for name in (job.source, *job.needs):
            if (folder / name).exists():
                continue
            if name not in MAKERS:
                self._inputs.make(name, size)
            elif MAKERS[name].name in self._stopped:
                raise Failure("not run")
            else:
                self._run(MAKERS[name], size)
        return folder
