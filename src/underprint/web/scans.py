"""The camera scans that are under way."""

import secrets
import threading

import underprint as up

MOST_SCANS = 4
LIFETIME = 20  # seconds after its last frame


class Scans:
    """Scanners between one frame and the next. Each holds a key, so it is soon forgotten."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[up.Scanner, threading.Timer]] = {}

    def keep(self, scanner: up.Scanner) -> str:
        """The token that takes it back. The oldest scan makes way if there are too many."""
        token = secrets.token_urlsafe()
        timer = threading.Timer(LIFETIME, self.take, [token])
        timer.daemon = True
        with self._lock:
            if len(self._kept) == MOST_SCANS:
                self._kept.pop(next(iter(self._kept)))[1].cancel()
            self._kept[token] = scanner, timer
            timer.start()
        return token

    def take(self, token: str) -> up.Scanner | None:
        """A token works once, so two requests never share a scanner."""
        with self._lock:
            if token not in self._kept:
                return None
            scanner, timer = self._kept.pop(token)
        timer.cancel()
        return scanner
