"""Settings for the whole process, which the command may change and the library may not."""

import atexit
import ctypes
import gc
import os
import sys

# glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD. Left alone, each thread reserves a
# heap of its own, and hands its arrays' pages back to the system only to fault them in again.
_ALLOCATOR = {-8: 1, -3: 32 << 20, -1: 256 << 20}


def prepare(command: str) -> None:
    """Before any heavy library is imported."""
    _open_closed_streams()
    if command in ("train", "evaluate"):
        return
    # Jobs spread their own work. OpenBLAS's threads only spin, and crash under `ulimit -v`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # If SciPy is installed, numba loads its linear algebra, which no loop here uses.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in _ALLOCATOR.items():
            mallopt(setting, value)
    if command != "serve":
        gc.set_threshold(100_000)  # imports make a great many objects, and none are garbage
        atexit.register(gc.freeze)


def _open_closed_streams() -> None:
    """Or the next file to be opened would take the place of one, and be printed into."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
