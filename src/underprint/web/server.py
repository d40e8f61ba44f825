"""Running the application on a socket."""

import ctypes
import logging
import platform
import socket
from contextlib import nullcontext
from typing import Any

import uvicorn

from underprint.web.app import create_app

# glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD. Left alone, each worker thread keeps
# a heap of its own, and hands its arrays' pages back to the system only to fault them in again.
_ALLOCATOR = {-8: 1, -3: 32 << 20, -1: 256 << 20}


class _Server(uvicorn.Server):
    def capture_signals(self) -> Any:
        """Left to the caller: Uvicorn would wait for running jobs, which can take minutes."""
        return nullcontext()


def run(listener: socket.socket) -> None:
    """Serve until the process ends."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in _ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(setting, value)
    # With no handler, Python prints libraries' warnings, and the form parser's quote the upload.
    logging.getLogger().addHandler(logging.NullHandler())
    config = uvicorn.Config(
        create_app(),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        lifespan="off",
    )
    _Server(config).run([listener])
