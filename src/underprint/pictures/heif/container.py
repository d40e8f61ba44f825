"""HEIF (ISO/IEC 23008-12), the container of HEIC and AVIF files, as items with properties."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_MOST_ENTRIES = 200_000


class Property(NamedTuple):
    kind: bytes
    body: bytes
    essential: bool = False


@dataclass
class Item:
    type: bytes
    names: bytes = b"\0"
    """Its name and, for the type "mime", its content type, each ended by a zero."""
    extents: list[bytes | memoryview] = field(default_factory=list)
    properties: list[Property] = field(default_factory=list)
    references: dict[bytes, list[int]] = field(default_factory=dict)
    hidden: bool = False

    @property
    def data(self) -> bytes:
        return b"".join(self.extents)

    def find(self, kind: bytes, start: bytes = b"") -> bytes:
        """What follows `start` in the first such property, or nothing."""
        bodies = (body for name, body, _ in self.properties if name == kind)
        return next((body[len(start) :] for body in bodies if body.startswith(start)), b"")


@dataclass
class Container:
    brands: bytes
    primary: int
    items: dict[int, Item]
    others: list[tuple[bytes, memoryview]] = field(default_factory=list)
    """The boxes beside `meta`."""
    alternatives: tuple[int, ...] = ()
    """Items of which a viewer shows the first that it can. They are written, and not read."""

    def add(self, item: Item) -> int:
        self.items[number := max(self.items) + 1] = item
        return number

    def referring(self, kind: bytes) -> list[Item]:
        """The items with this kind of reference to the primary one."""
        return [i for i in self.items.values() if self.primary in i.references.get(kind, ())]


def check_item_names(data: bytes) -> None:
    """Raise UnicodeDecodeError for an item's type or name that would crash pillow-heif."""
    for entry in re.finditer(rb"infe([\2\3])\0\0.", data, re.DOTALL):
        box = entry.start() - 4
        end = box + int.from_bytes(data[box : box + 4])
        numbers = 4 if entry[1] == b"\2" else 6  # the item's, and that of its protection
        data[entry.end() + numbers : end].decode()


def parse(data: bytes) -> Container:
    top = list(_boxes(memoryview(data)))
    meta = dict(_boxes(dict(top)[b"meta"][4:]))
    items = dict(_items(_Fields(meta[b"iinf"])))
    _locate(items, _Fields(meta[b"iloc"]), (memoryview(data), meta.get(b"idat", memoryview(b""))))
    _associate(items, list(_boxes(meta[b"iprp"])))
    if b"iref" in meta:
        width = 4 if meta[b"iref"][0] else 2
        for kind, body in _boxes(meta[b"iref"][4:]):
            fields = _Fields(body, versioned=False)
            item, targets = items.get(fields.take(width)), fields.count(2)
            if item:
                item.references.setdefault(kind, []).extend(fields.take(width) for _ in targets)
    fields = _Fields(meta[b"pitm"])
    others = [box for box in top if box[0] not in (b"ftyp", b"meta", b"mdat")]
    return Container(bytes(top[0][1]), fields.take(4 if fields.version else 2), items, others)


def serialise(file: Container) -> bytes:
    head = _box(b"ftyp", file.brands)
    start = len(head) + len(_meta(file, 0)) + 8
    contents = (extent for item in file.items.values() for extent in item.extents)
    return head + _meta(file, start) + _box(b"mdat", *contents)


class _Fields:
    """The numbers in a box, one after another."""

    def __init__(self, body: memoryview, *, versioned: bool = True) -> None:
        self.rest = body
        self.version, self.flags = (self.take(1), self.take(3)) if versioned else (0, 0)

    def take(self, size: int) -> int:
        if size > len(self.rest):
            raise ValueError("a box is cut short")
        number, self.rest = int.from_bytes(self.rest[:size]), self.rest[size:]
        return number

    def count(self, size: int) -> range:
        return range(self.take(size))


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    for _ in range(_MOST_ENTRIES):
        if len(data) < 8:
            return
        (size, kind), start = struct.unpack_from(">I4s", data), 8
        if size == 1:
            size, start = int.from_bytes(data[8:16]), 16
        size = size if size >= start else len(data)
        yield kind, data[start:size]
        data = data[size:]


def _items(info: _Fields) -> Iterator[tuple[int, Item]]:
    info.take(4 if info.version else 2)
    for _, body in _boxes(info.rest):
        entry = _Fields(body)
        number, _protection = entry.take(4 if entry.version > 2 else 2), entry.take(2)
        kind, names = bytes(entry.rest[:4]), bytes(entry.rest[4:])
        yield number, Item(kind, names, hidden=bool(entry.flags & 1))


def _locate(items: dict[int, Item], table: _Fields, stores: tuple[memoryview, ...]) -> None:
    offset_size, length_size = divmod(table.take(1), 16)
    base_size, index_size = divmod(table.take(1), 16)
    width, bytes_left = 4 if table.version > 1 else 2, 4 * len(stores[0])
    for _ in table.count(width):
        item = items.get(table.take(width))
        method = table.take(2) & 15 if table.version else 0
        table.take(2)
        base = table.take(base_size)
        for _ in table.count(2):
            table.take(index_size if table.version else 0)
            start, length = base + table.take(offset_size), table.take(length_size)
            extent = stores[method][start:][: length or None] if method < len(stores) else b""
            if (bytes_left := bytes_left - len(extent) - 8) < 0:
                raise ValueError("its items overlap")
            if item:
                item.extents.append(extent)


def _associate(items: dict[int, Item], boxes: list[tuple[bytes, memoryview]]) -> None:
    properties = [(kind, bytes(body)) for kind, body in _boxes(dict(boxes)[b"ipco"])]
    for table in (_Fields(body) for kind, body in boxes if kind == b"ipma"):
        width = 1 + (table.flags & 1)
        for _ in table.count(4):
            item = items.get(table.take(4 if table.version else 2))
            for _ in table.count(1):
                essential, index = divmod(table.take(width), 1 << 8 * width - 1)
                if item and 0 < index <= len(properties):
                    item.properties.append(Property(*properties[index - 1], bool(essential)))


def _box(kind: bytes, *parts: bytes | memoryview) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), kind, *parts])


def _shorts(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}H", *numbers)


def _meta(file: Container, start: int) -> bytes:
    """For items whose data lie in order from `start`. Zeros lead a box's version and flags."""
    items, zeros = file.items, bytes(4)
    properties = list(dict.fromkeys(p[:2] for item in items.values() for p in item.properties))
    width = 1 if len(properties) < 128 else 2
    entries, places, references, links = [], [], [], []
    for number, item in items.items():
        head = bytes([2, 0, 0, item.hidden]) + _shorts(number, 0)
        entries.append(_box(b"infe", head, item.type, item.names))
        size = sum(map(len, item.extents))
        places.append(_shorts(number, 0, 1) + struct.pack(">II", start, size))
        start += size
        for kind, targets in item.references.items():
            references.append(_box(kind, _shorts(number, len(targets), *targets)))
        if item.properties:
            own = (
                p.essential << 8 * width - 1 | properties.index(p[:2]) + 1 for p in item.properties
            )
            indices = b"".join(index.to_bytes(width) for index in own)
            links.append(_shorts(number) + bytes([len(item.properties)]) + indices)
    boxes = [
        _box(b"hdlr", bytes(8), b"pict", bytes(13)),
        _box(b"pitm", zeros, _shorts(file.primary)),
        _box(b"iloc", zeros, b"\x44\0", _shorts(len(items)), *places),
        _box(b"iinf", zeros, _shorts(len(items)), *entries),
        _box(b"iref", zeros, *references) if references else b"",
        _box(
            b"iprp",
            _box(b"ipco", *(_box(*each) for each in properties)),
            _box(b"ipma", (width - 1).to_bytes(4), len(links).to_bytes(4), *links),
        ),
    ]
    if group := file.alternatives:
        numbers = struct.pack(f">{2 + len(group)}I", max(items) + 1, len(group), *group)
        boxes.append(_box(b"grpl", _box(b"altr", zeros, numbers)))
    return _box(b"meta", zeros, *boxes)
