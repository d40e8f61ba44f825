"""A PDF's objects as pikepdf gives them: which are in use, and what a stream holds."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from underprint.errors import InputError

MALFORMED = (pikepdf.PikepdfError, zlib.error, AttributeError, LookupError, TypeError, ValueError)
"""What an object of the wrong type or length raises when it is used."""

_PACKINGS = {"/FlateDecode", "/LZWDecode", "/RunLengthDecode", "/ASCII85Decode", "/ASCIIHexDecode"}
_SHORT_NAMES = {"/Fl": "/FlateDecode", "/LZW": "/LZWDecode", "/RL": "/RunLengthDecode"} | {
    "/A85": "/ASCII85Decode",
    "/AHx": "/ASCIIHexDecode",
    "/DCT": "/DCTDecode",
}
_BLOCK = 1 << 20


class Unpacked(NamedTuple):
    data: bytes
    codec: str | None = None
    """The picture codec that is still to be undone, such as /DCTDecode."""
    parameters: Any = None


def reachable(pdf: pikepdf.Pdf) -> Iterator[Any]:
    """Each dictionary and stream that saving would write.

    The caller may change each one as it is given, before its entries are followed.
    """
    pending: list[Any] = [pdf.trailer]
    seen = set()
    while pending:
        node = pending.pop()
        if node.is_indirect:
            if node.objgen in seen:
                continue
            seen.add(node.objgen)
        if isinstance(node, Array):
            children = list(node)
        else:
            yield node
            children = [value for _, value in node.items()]
        pending += (c for c in reversed(children) if isinstance(c, Array | Dictionary | Stream))


def listed(value: Any) -> list[Any]:
    """Many entries may be an array, a single object or absent."""
    return list(value) if isinstance(value, Array) else [] if value is None else [value]


def entry(node: Any, *keys: Any) -> Any:
    """The value down this path of dictionaries, or None."""
    for key in keys:
        node = node.get(key) if isinstance(node, Dictionary | Stream) else None
    return node


def is_image(node: Any) -> bool:
    return isinstance(node, Stream) and node.get("/Subtype") == Name.Image


def unpack(stream: Any, limit: int) -> Unpacked:
    """Undo a stream's lossless filters, one at a time, so that none swells it past `limit`."""
    data, settings = stream.read_raw_bytes(), listed(stream.get("/DecodeParms"))
    for index, name in enumerate(map(str, listed(stream.get("/Filter")))):
        name = _SHORT_NAMES.get(name, name)
        given = settings[index] if index < len(settings) else None
        if name == "/Crypt" or not data:
            continue
        if name not in _PACKINGS:
            return Unpacked(data, name, given)
        if name == "/FlateDecode":
            _check_length(_inflated_length(data, limit), limit)
        with pikepdf.new() as scratch:
            step = scratch.make_stream(data, Filter=Name(name))
            if given and name in ("/FlateDecode", "/LZWDecode"):
                step.DecodeParms = Dictionary({key: int(value) for key, value in given.items()})
            data = step.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        _check_length(len(data), limit)
    return Unpacked(data)


def _inflated_length(data: bytes, limit: int) -> int:
    """Counted without keeping it, and only until it is over the limit."""
    inflater, length = zlib.decompressobj(-zlib.MAX_WBITS), 0  # viewers ignore the checksum
    for start in range(2, len(data), _BLOCK // 16):
        piece = data[start : start + _BLOCK // 16]
        while piece and length <= limit and not inflater.eof:
            length += len(inflater.decompress(piece, _BLOCK))
            piece = inflater.unconsumed_tail
    return length


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        raise InputError(f"a part of it unpacks to over {limit >> 20} MiB; export it again")
