"""Ending at once on Ctrl-C or SIGTERM, with no half-written file left behind.

KeyboardInterrupt will not do: it waits for native code to return and for threads to finish, and
libraries turn it into errors of their own.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

from underprint.files import abandon_drafts

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[K\x1b[?25h"


def exit_on_signals() -> None:
    """From now on these signals end the process, with the status that a shell gives them."""
    stderr, terminal = os.dup(2), _Terminal()  # descriptor 2 is silenced while a job runs
    # One that is ignored already, as under nohup, stays so.
    caught = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _: object = None) -> None:
        abandon_drafts()
        with suppress(OSError):
            tidying = _CLEAR_LINE_AND_SHOW_CURSOR if os.isatty(stderr) else b""
            os.write(stderr, tidying + b"underprint: interrupted\n")
        terminal.restore()
        os._exit(128 + number)

    # A handler runs only when the main thread is back in Python. This thread hears sooner.
    def listen(receiver: socket.socket, _keep_open: socket.socket) -> None:
        while (number := receiver.recv(1)[0]) not in caught:
            pass
        stop(number)

    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    for number in caught:
        signal.signal(number, stop)
    threading.Thread(target=listen, args=[receiver, sender], daemon=True).start()

    def forget() -> None:
        signal.set_wakeup_fd(-1)
        for number in caught:
            signal.signal(number, signal.SIG_DFL)

    if hasattr(os, "register_at_fork"):  # or ending a forked worker would end this process too
        os.register_at_fork(after_in_child=forget)


class _Terminal:
    """Its settings at the start, since the prompt for a password turns off the echo."""

    def __init__(self) -> None:
        self._settings = None
        if sys.platform != "win32" and os.isatty(0):
            import termios

            self._settings = termios.tcgetattr(0)

    def restore(self) -> None:
        if self._settings is not None:
            import termios

            with suppress(OSError, termios.error):
                if os.tcgetpgrp(0) == os.getpgrp():  # a background job would be suspended for it
                    termios.tcsetattr(0, termios.TCSANOW, self._settings)
