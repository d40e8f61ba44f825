"""Running the application on a socket."""

import logging
import socket

import uvicorn

from underprint.web.app import create_app


def run(listener: socket.socket) -> None:
    """Serve until a signal comes. Ctrl-C raises KeyboardInterrupt."""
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
        timeout_graceful_shutdown=0,
    )
    uvicorn.Server(config).run([listener])
