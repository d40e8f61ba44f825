"""From an exception to an exit status and one line."""

import os

import click

from underprint.errors import OUT_OF_MEMORY, NothingFound, Remedy, UnderprintError, is_out_of_memory

DONE, NOTHING_FOUND, BAD_INPUT = 0, 1, 2
BROKEN_PIPE = 141  # as shells report the signal
REMEDIES = {
    Remedy.REPLACE_FILE: "write elsewhere, or replace it with --force",
    Remedy.REPLACE_SECRET: "or overwrite the secret with --replace",
    Remedy.DESTROY_SECRET: "or give the secret up with --destroy-secret",
    Remedy.DROP_PASSWORD: "add --no-password",
    Remedy.DROP_KEY: "to read that one, go without --key-file and UNDERPRINT_KEY",
    Remedy.NAME_METHOD: "if another method hid it, name that with --method",
    Remedy.NAME_STYLE: "name one with --style",
    Remedy.NAME_WEIGHTS: "or name the model's folder with --weights",
    Remedy.OPEN_MASK: Remedy.OPEN_MASK.value,
    Remedy.USE_PDF_JOB: "give the file to `stamp` or `read`, or export the page as a picture",
}


def explain(error: Exception) -> tuple[int, str]:
    """The status and message for an error. UNDERPRINT_DEBUG lets an unexpected one through."""
    if isinstance(error, NothingFound):
        return NOTHING_FOUND, error.worded(REMEDIES) or "nothing found"
    if isinstance(error, UnderprintError):
        return BAD_INPUT, error.worded(REMEDIES)
    if isinstance(error, click.ClickException):
        message = " ".join(error.format_message().split()).rstrip(".")
        if isinstance(error, click.UsageError):
            command = error.ctx.command_path if error.ctx else "underprint"
            message += f" (see '{command} --help')"
        return BAD_INPUT, message
    if is_out_of_memory(error):
        return BAD_INPUT, OUT_OF_MEMORY
    if isinstance(error, OSError) and error.strerror:
        return BAD_INPUT, f"{error.filename or 'input or output failed'}: {error.strerror}"
    if os.environ.get("UNDERPRINT_DEBUG"):
        raise error
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return BAD_INPUT, f"internal error ({cause}); set UNDERPRINT_DEBUG=1 for details to report"
