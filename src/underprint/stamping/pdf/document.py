"""An open PDF, on which no step can take more than so much time and memory."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from underprint.errors import InputError, UnderprintError
from underprint.pictures.decoders import MAX_FILE_BYTES
from underprint.stamping.pdf import Source

MOST_PAGES = 2000
# What PDFium may take for one step, and on top of that for each pixel stored on the page.
SECONDS, SECONDS_A_PIXEL = 10, 5e-7
MEMORY, MEMORY_A_PIXEL = 512 << 20, 24


class Document:
    """A PDF that is open in a process of its own; see `engine`."""

    _process: subprocess.Popen[bytes]
    _memory: int

    def __init__(self, source: Source) -> None:
        self._start()
        try:
            self.open(source)
        except BaseException:
            self.close()
            raise

    def open(self, source: Source) -> None:
        """Take up another file, in the same process unless that has ended at a limit."""
        size = len(source) if isinstance(source, bytes) else source.stat().st_size
        if size > MAX_FILE_BYTES:
            raise InputError(f"the PDF is over the limit of {MAX_FILE_BYTES >> 30} GiB; split it")
        if self._process.poll() is not None:
            self._start()
        # The file before is still held while this one comes in.
        self._memory = max(self._memory, MEMORY + 3 * size)
        self.page_count: int = self.ask("open", _for_another_process(source))
        if self.page_count > MOST_PAGES:
            raise InputError(
                f"the PDF has {self.page_count} pages, over the limit of {MOST_PAGES}; split it"
            )

    def _start(self) -> None:
        self._memory = MEMORY
        # By its path, so that it starts without NumPy or OpenCV.
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("engine.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        try:
            assert self._process.stdout
            if self._process.stdout.read(1) != b"\0":
                raise UnderprintError(
                    f"the PDF reader did not start under {sys.executable}; "
                    "that must be a Python that can import pypdfium2"
                )
        except BaseException:
            self.close()
            raise

    def ask(self, method: str, *arguments: object, pixels: int = 0) -> Any:
        """Call a method of the `Engine`, with room to decode this many pixels."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        limits = SECONDS + SECONDS_A_PIXEL * pixels, self._memory + MEMORY_A_PIXEL * pixels
        try:
            pickle.dump((method, arguments, *limits), requests)
            requests.flush()
            answer = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.close()
            raise InputError(
                "the PDF takes too much time or memory to draw; export its pages as pictures"
            ) from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(OSError), self._process:  # a request may be left unsent
            self._process.kill()


def _for_another_process(source: Source) -> Source:
    """There, a name such as /dev/stdin would mean another file."""
    if isinstance(source, bytes):
        return source
    path = source.resolve()
    # Such a file may have no other name, and macOS does not tell it.
    return path if path.is_file() and path.parent != Path("/dev/fd") else source.read_bytes()
