"""Image file directories, the structure of both TIFF and EXIF, with each value as it was stored.

Pillow's reader guesses a tag's type afresh when it writes, and drops the UTF-8 type of Exif 3.
"""

from __future__ import annotations

import struct
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SRATIONAL = 1, 2, 3, 4, 5, 7, 10
_POINTER, _LONG8, _POINTER8, _UTF8 = 13, 16, 18, 129
_CODES = {1: "B", 2: "B", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii"}
_CODES |= {11: "f", 12: "d", _POINTER: "I", _LONG8: "Q", _POINTER8: "Q", _UTF8: "B"}
_CHILDREN = {0: (IFD.Exif, IFD.GPSInfo), IFD.Exif: (IFD.Interop,)}
_ORDERS = {b"II": "<", b"MM": ">"}
_BIG_TIFF = 43
_HEADER_BYTES = 8
_MOST_ENTRIES = 4096


class Entry(NamedTuple):
    type: int
    value: bytes
    offset: int = 0
    """Where it lay. A maker note may hold pointers that count from the start of the block."""


@dataclass
class Directory:
    order: str = ">"
    entries: dict[int, Entry] = field(default_factory=dict)
    children: dict[int, Directory] = field(default_factory=dict)
    has_next: bool = False
    """Whether another directory followed, which in EXIF is the thumbnail's. It is not read."""

    def __bool__(self) -> bool:
        return bool(self.entries) or any(self.children.values())

    def copy(self) -> Directory:
        children = {tag: child.copy() for tag, child in self.children.items()}
        return Directory(self.order, dict(self.entries), children)

    def child(self, tag: int) -> Directory:
        """An empty one if there is none."""
        return self.children.get(tag) or Directory(self.order)

    def walk(self) -> Iterator[Directory]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def raw(self, tag: int) -> bytes:
        return self.entries[tag].value if tag in self.entries else b""

    def number(self, tag: int) -> float | None:
        """A tag's first number."""
        entry = self.entries.get(tag)
        if entry is None or entry.type == ASCII or not entry.value:
            return None
        top, *bottom = struct.unpack_from(self.order + _CODES[entry.type], entry.value)
        return top if not bottom else top / bottom[0] if bottom[0] else None

    def put(self, tag: int, type: int, *numbers: int) -> None:
        """A rational takes two numbers."""
        code = f"{self.order}{len(numbers)}{_CODES[type][0]}"
        self.entries[tag] = Entry(type, struct.pack(code, *numbers))

    def put_text(self, tag: int, text: str) -> None:
        self.entries[tag] = Entry(ASCII, text.encode() + b"\0")

    def put_resolution(self, dpi: tuple[float, float]) -> None:
        for tag, value in zip((Tag.XResolution, Tag.YResolution), dpi, strict=True):
            self.put(tag, RATIONAL, round(value * 1000), 1000)
        self.put(Tag.ResolutionUnit, SHORT, 2)


def parse(block: bytes, unread: Container[int] = ()) -> Directory:
    """The first directory and its children, less what is damaged. `unread` tags come empty."""
    if (order := _ORDERS.get(block[:2])) is None or len(block) < 2 * _HEADER_BYTES:
        return Directory()
    is_big = struct.unpack_from(order + "H", block, 2)[0] == _BIG_TIFF
    (start,) = struct.unpack_from(order + ("8xQ" if is_big else "4xI"), block)
    return _Reader(block, order, is_big, unread).directory(start, 0)


def parse_at(block: bytes, order: str, start: int) -> Directory:
    """A directory that has no TIFF header before it."""
    return _Reader(block, order, False, ()).directory(start, 0)


class _Reader:
    def __init__(self, block: bytes, order: str, is_big: bool, unread: Container[int]) -> None:
        self._block, self._order, self._unread = block, order, unread
        self._count = struct.Struct(order + ("Q" if is_big else "H"))
        self._entry = struct.Struct(order + ("HHQQ" if is_big else "HHII"))
        self._word = 8 if is_big else 4
        self._bytes_left = 2 * len(block)  # entries could all point to one long value

    def directory(self, start: int, name: int) -> Directory:
        block, found = self._block, Directory(self._order)
        if not 0 < start <= len(block) - self._count.size:
            return found
        first = start + self._count.size
        room = (len(block) - first) // self._entry.size
        count = min(self._count.unpack_from(block, start)[0], room, _MOST_ENTRIES)
        end = first + count * self._entry.size
        for at in range(first, end, self._entry.size):
            self._read_entry(at, found)
        for tag in _CHILDREN.get(name, ()):
            if isinstance(pointer := found.number(tag), int):
                found.children[tag] = self.directory(pointer, tag)
        found.entries = {
            tag: entry
            for tag, entry in found.entries.items()
            if entry.type < _POINTER and tag not in (IFD.Exif, IFD.GPSInfo, IFD.Interop)
        }
        found.has_next = any(block[end : end + self._word])
        return found

    def _read_entry(self, at: int, found: Directory) -> None:
        tag, type, count, offset = self._entry.unpack_from(self._block, at)
        if type not in _CODES:
            return
        size = 0 if tag in self._unread else count * struct.calcsize("<" + _CODES[type])
        if size <= self._word:
            offset = at + self._entry.size - self._word
        if offset + size <= len(self._block) and size <= self._bytes_left:
            self._bytes_left -= size
            # Every reader takes UTF-8 in the ASCII type, and many skip the type made for it.
            type = ASCII if type == _UTF8 else type
            found.entries[tag] = Entry(type, self._block[offset : offset + size], offset)


def serialise(root: Directory) -> bytes:
    """A TIFF header and the directories. A maker note stays at its offset, if that is near."""
    out = bytearray(_HEADER_BYTES)
    note = root.child(IFD.Exif).entries.get(Tag.MakerNote)
    if note and _HEADER_BYTES <= note.offset < 1 << 15:
        out += bytes(note.offset - len(out)) + note.value
    else:
        note = None
    start = append(out, root, note)
    signature = b"II" if root.order == "<" else b"MM"
    out[:_HEADER_BYTES] = signature + struct.pack(root.order + "HI", 42, start)
    return bytes(out)


def append(out: bytearray, directory: Directory, placed: Entry | None = None) -> int:
    """Add a directory, its values and its children to `out`. Returns where it starts."""
    order, entries = directory.order, dict(directory.entries)
    children = {tag: child for tag, child in directory.children.items() if child}
    out += bytes(len(out) % 2)
    start, count = len(out), len(entries) + len(children)
    out += struct.pack(order + "H", count) + bytes(12 * count + 4)
    for tag, child in children.items():
        entries[tag] = Entry(LONG, struct.pack(order + "I", append(out, child, placed)))
    for index, (tag, entry) in enumerate(sorted(entries.items())):
        value = entry.value
        if len(value) > 4:
            offset = entry.offset if entry is placed else len(out)
            if entry is not placed:
                out += value + bytes(len(value) % 2)
            value = struct.pack(order + "I", offset)
        count = len(entry.value) // struct.calcsize("<" + _CODES[entry.type])
        struct.pack_into(
            order + "HHI4s", out, start + 2 + 12 * index, tag, entry.type, count, value
        )
    return start
