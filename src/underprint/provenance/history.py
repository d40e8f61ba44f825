"""Which of a source's own Content Credentials must not pass to a stamped copy."""

import re
from collections.abc import Iterator, Mapping, Set
from typing import Any

from underprint.pictures.metadata.names import kind_of
from underprint.pictures.parts import Part

_PICTURE_LABELS = ("c2pa.thumbnail", "c2pa.embedded-data", "c2pa.depthmap")
_PICTURE_FILE = re.compile(
    rb"\xff\xd8\xff[\xdb\xe0-\xee][\0-\x7f].(JFIF|Exif|Adob|ICC_|http|[\0\x01][\x01-\x40]{3})"
    rb"|\x89PNG\r\n|RIFF....WEBP|ftyp(avif|hei|mif1)|GIF8[79]a",
    re.DOTALL,
)


def unwanted_assertions(store: Mapping[str, Any], unwanted: Set[Part]) -> dict[str, Part]:
    """By address, those that hold an unwanted kind. `store` is the library's detailed report."""
    found = {}
    for name, manifest in store["manifests"].items():
        for label, content in manifest["assertion_store"].items():
            kinds = {Part.PREVIEW} if label.startswith(_PICTURE_LABELS) else set(_kinds(content))
            if kinds & unwanted:
                address = f"self#jumbf=/c2pa/{name}/c2pa.assertions/{label}"
                found[address] = min(kinds & unwanted, key=list(Part).index)
    return found


def holds_picture(store: Mapping[str, Any], manifest: bytes) -> bool:
    """Beyond its makers' icons. Older manifests keep pictures in boxes that no assertion lists."""
    labels = (label for each in store["manifests"].values() for label in each["assertion_store"])
    icons = sum(label.startswith("c2pa.icon") for label in labels)
    return len(_PICTURE_FILE.findall(manifest)) > icons


def _kinds(content: Any, name: str = "") -> Iterator[Part]:
    if isinstance(content, dict):
        for key, value in content.items():
            # A validator's report on an ingredient holds only codes and addresses.
            if not key.startswith("validation"):
                yield from _kinds(value, key.rpartition(":")[2])
    elif isinstance(content, list):
        for value in content:
            yield from _kinds(value, name)
    elif name not in ("hash", "pad"):
        yield kind_of(name, content if isinstance(content, str) else "")
