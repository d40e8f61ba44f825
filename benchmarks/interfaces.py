"""The ways to run a job. Each starts its process at the first call, which is thus the cold one."""

import compileall
import filecmp
import os
import re
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import httpx2

from benchmarks.jobs import PACKAGE, PASSWORD, Job
from benchmarks.timing import Caps, Child, Failure, Figures

OUR_TOOLS = Path(sys.executable).parent
WORKER = Path(__file__).with_name("worker.py")


class Interface(ExitStack):
    def __init__(self, job: Job, caps: Caps, tools: Path = OUR_TOOLS) -> None:
        """`tools` is the bin folder of the environment that has the job's program."""
        super().__init__()
        self.job, self.caps, self.tools = job, caps, tools
        path = f"{tools}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"UNDERPRINT_PASSWORD": PASSWORD, "PATH": path}
        self.children: list[Child] = []

    @property
    def megabytes(self) -> float:
        return max(child.peak for child in self.children) / 1e6

    def start(self, *arguments: object, cwd: Path | None = None) -> Child:
        try:
            child = Child(list(arguments), self.caps, cwd=cwd, env=self.environment)
        except FileNotFoundError:
            raise Failure("not installed") from None
        self.children.append(self.enter_context(closing(child)))
        return child

    def call(self, folder: Path) -> Figures:
        """Do the job once on the files in `folder`, and give any figures of its own."""
        raise NotImplementedError

    def check(self, folder: Path) -> None:
        job = self.job
        if job.equals and not filecmp.cmp(folder / job.out, folder / job.equals, shallow=False):
            raise Failure("failed: other bytes came back")


class Python(Interface):
    def call(self, folder: Path) -> Figures:
        if not self.children:
            statement = self.job.spell(self.job.python)
            self.start(self.tools / "python", "-P", WORKER, self.job.setup, statement)
        (worker,) = self.children
        worker.begin_call()
        print(folder, file=worker.process.stdin, flush=True)
        if not (answer := worker.process.stdout.readline()):
            raise worker.failure()
        return {"note": answer.strip()} if answer.strip() else {}


class Command(Interface):
    prefix: tuple[str, ...] = ()

    def call(self, folder: Path) -> Figures:
        if self.job.out:
            (folder / self.job.out).unlink(missing_ok=True)
        words = self.job.spell(self.job.command).split()
        program = [] if self.job.rival else ["underprint"]
        child = self.start(*self.prefix, *program, *words, cwd=folder)
        child.process.stdout.read()
        if child.process.wait() != (0 if self.job.finds else 1):
            raise child.failure()
        return {}


class FirstRun(Command):
    """The command of a new install, as pip leaves it: with bytecode, and no other cache."""

    def __enter__(self):
        self.top = Path(self.enter_context(tempfile.TemporaryDirectory()))
        site, home, scratch = (self.top / name for name in ("site", "home", "tmp"))
        uncached = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PACKAGE, site / "underprint", ignore=uncached)
        compileall.compile_dir(site, quiet=1)
        home.mkdir(), scratch.mkdir()
        self.environment |= {"PYTHONPATH": str(site), "HOME": str(home), "TMPDIR": str(scratch)}
        for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
            self.environment.pop(name, None)
        return self


class ReadOnly(FirstRun):
    """The same where neither the install nor the home folder can be written, as in a container."""

    # Without this capability, root obeys the permissions too.
    prefix = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()

    def __enter__(self):
        super().__enter__()
        for folder in (self.top / "home", *self.top.glob("site/**/")):
            folder.chmod(0o555)
        return self


class Page(Interface):
    """The request that the page sends, to a server of its own."""

    accept = "multipart/form-data"

    def address(self) -> str:
        if not self.children:
            server = self.start("underprint", "serve", "--port", "0", "--no-browser")
            if not (found := re.search(r"http\S+", server.process.stdout.readline())):
                raise server.failure()
            self._address = found[0]
        self.children[0].begin_call()
        return self._address

    def fields(self, folder: Path) -> tuple[str, dict[str, Path], dict[str, str]]:
        """The endpoint, the files and the other fields."""
        endpoint, *words = f"{self.job.page} picture=@{self.job.source}".split()
        fields = dict(word.split("=", 1) for word in words)
        files = {name: folder / value[1:] for name, value in fields.items() if value[0] == "@"}
        return endpoint, files, {name: fields[name] for name in fields.keys() - files}

    def post(self, folder: Path, **changes: str) -> tuple[int, bytes, float]:
        """The status, the answer, and the seconds from the upload's end to the answer's start."""
        endpoint, files, form = self.fields(folder)
        with ExitStack() as stack:
            opened = {name: stack.enter_context(path.open("rb")) for name, path in files.items()}
            request = httpx2.Request("POST", self.address(), files=opened, data=form | changes)
            request.headers["Accept"] = self.accept
            server = HTTPConnection(request.url.host, request.url.port)
            stack.callback(server.close)
            try:
                server.request("POST", f"/api/{endpoint}", request.stream, dict(request.headers))
                start = time.perf_counter()
                answer = server.getresponse()
                seconds = time.perf_counter() - start
                return answer.status, answer.read(), seconds
            except (OSError, HTTPException):
                raise self.children[0].failure() from None

    def call(self, folder: Path) -> Figures:
        status, answer, seconds = self.post(folder)
        if status != (200 if self.job.finds else 404):
            raise Failure(f"failed: {answer[:200].decode()}")
        return {"server": seconds}

    def check(self, folder: Path) -> None:
        """It writes no file, and its status has said that the secret's tag was right."""
