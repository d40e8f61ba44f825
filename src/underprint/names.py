"""Names and text that a stranger may have chosen."""

import os
import re
from pathlib import Path

# C0 and C1 controls, line separators, the marks that reorder text, and undecodable bytes.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_NAME_BYTES = 255
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.I)


def safe_name(stored: str | None, fallback: str) -> str:
    """A plain file name, on any system, from one that a stranger may have chosen."""
    name = re.split(r"[/\\]", stored or "")[-1]
    name = CONTROL.sub("_", name)
    if os.name == "nt":
        name = re.sub(r'[<>:"|?*]', "_", name).rstrip(". ")
    if not name.strip(". "):
        return fallback
    # A dotfile can configure a shell, and a leading dash reads as an option after `*` expands.
    if name.startswith((".", "-")) or (os.name == "nt" and _WINDOWS_DEVICE.match(name)):
        name = "_" + name
    if len(name.encode()) > _MAX_NAME_BYTES:
        suffix = Path(name).suffix[:16]
        name = name.encode()[: _MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore")
        name += suffix
    return name
