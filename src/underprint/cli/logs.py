"""Showing a long job's progress and notes."""

import contextlib
import logging
from collections.abc import Iterator

from underprint.cli.terminal import quiet_libraries, tell


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Print what the package logs on stderr, and nothing from the libraries under it."""
    logger, handler = logging.getLogger("underprint"), _Teller()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with quiet_libraries():
            yield
    finally:
        logger.removeHandler(handler)
