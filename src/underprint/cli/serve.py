"""serve."""

import errno
import os
import socket
import threading
from pathlib import Path

import click

import underprint as up
from underprint.cli.logs import showing_progress
from underprint.cli.options import ledger_option
from underprint.cli.terminal import say, tell
from underprint.errors import InputError

DEFAULT_PORT = 8470


@click.command(short_help="Open a page that does these jobs in your browser.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="0 takes any that is free.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@ledger_option("Let the page stamp for recipients, and name them, with this ledger.")
def serve(port: int, no_browser: bool, ledger_file: Path | None) -> None:
    """Serve a page that stamps, reads, hides, reveals and detects, until Ctrl-C.

    Only this computer can reach it, and nothing that you give it is kept but a ledger's records.
    """
    with _listen(port) as listener, showing_progress():
        ledger = None if ledger_file is None else _opened(ledger_file)

        from underprint.web.server import run

        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        say(f"Underprint is at {address} (Ctrl-C stops it)")
        if not no_browser:
            # A browser that runs in the terminal would hold up this thread until it closed.
            threading.Thread(target=_open_browser, args=[address], daemon=True).start()
        run(listener, ledger)


def _opened(file: Path) -> "up.Ledger":
    ledger = up.Ledger(file)
    if file.is_file() and file.stat().st_size:
        ledger.check()
    else:
        ledger.create()
        tell(f"note: {file} is a new ledger, with no records yet")
    return ledger


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = "is in use, perhaps by another Underprint"
        else:
            cause = f"cannot be used ({os.strerror(error.errno or 0).lower()})"
        raise InputError(f"port {port} {cause}; choose another with --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _open_browser(address: str) -> None:
    import webbrowser

    if not webbrowser.open(address):
        tell(f"no browser could be opened; open {address} in one yourself")
