"""Running the application on a socket."""

import logging
import socket
from contextlib import nullcontext
from typing import Any

import uvicorn

from underprint.ledger import Ledger
from underprint.web.app import create_app


class _Server(uvicorn.Server):
    def capture_signals(self) -> Any:
        """Left to the caller: Uvicorn would wait for running jobs, which can take minutes."""
        return nullcontext()


def run(listener: socket.socket, ledger: Ledger | None = None) -> None:
    """Serve until the process ends."""
    # With no handler, Python prints libraries' warnings, and the form parser's quote the upload.
    logging.getLogger().addHandler(logging.NullHandler())
    config = uvicorn.Config(
        create_app(ledger),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        lifespan="off",
    )
    _Server(config).run([listener])
