"""A recipient's label, which stays text in a path and in a spreadsheet."""

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterator

from underprint.errors import InputError
from underprint.names import safe_name

MOST_CHARACTERS = 500
_MOST_NAME_BYTES = 200


def check_label(label: str) -> None:
    if not isinstance(label, str):
        fault = f"is of type {type(label).__name__}; give text"
    elif not label.strip():
        fault = "is empty; give a name, an address or an order number"
    elif len(label) > MOST_CHARACTERS:
        fault = f"is over {MOST_CHARACTERS} characters; shorten it"
    elif re.search("[\0\ud800-\udfff]", label):
        fault = "is not valid text; give it in UTF-8"
    else:
        return
    raise InputError(f"a recipient's label {fault}", about="to")


def folder_names(label: str) -> Iterator[str]:
    """Names for a label's folder, the best first. Only a label that is a plain name gets itself."""
    name = re.sub(r"[/\\]", "_", label).encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    name = safe_name(name.strip().rstrip(". "), "_")
    if name == label:
        yield name
    for attempt in itertools.count():
        yield f"{name}-{hashlib.sha256(f'{attempt} {label}'.encode()).hexdigest()[:6]}"


def folded(name: str) -> str:
    """As macOS and Windows compare names."""
    return unicodedata.normalize("NFC", name).casefold()
