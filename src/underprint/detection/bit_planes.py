"""Text and files written plainly into the low bits of samples, and planes that were wiped."""

import io
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from underprint.arrays import Bits, Pixels
from underprint.detection import contents
from underprint.detection.contents import Content
from underprint.detection.findings import Examination, Finding
from underprint.detection.language import is_message
from underprint.errors import InputError
from underprint.pictures import Picture
from underprint.pictures.decoders import open_header
from underprint.pictures.reading import open_file
from underprint.pictures.samples import as_stored

CHANNELS = {"r": "red", "g": "green", "b": "blue", "a": "alpha", "y": "grey", "i": "palette index"}

_SUBJECT = "the low bit planes"
_ORDERS = "rgb", "bgr", "rgba", "abgr", "argb", "bgra", "ya", *CHANNELS
_PLANES = (0,), (1, 0), (2, 1, 0), (3, 2, 1, 0), (0, 1), (1,), (2,)
_HEAD = 256  # bytes of each reading that are looked at
_LATEST_START = 24  # after a length, or a tool's own header
_PRINTABLE = re.compile(rb"(?:[\t\n\r -~]|[\xc2-\xf4][\x80-\xbf]{1,3}){8}")
_MOST_FINDINGS = 4
_MANY_LEVELS = 40


class Traversal(NamedTuple):
    """One way of reading samples as bytes."""

    direction: str
    channels: str
    planes: tuple[int, ...]
    is_reversed: bool
    """Whether each byte starts with its least significant bit."""
    stride: int = 8
    """Bits to a byte. Many small programs give each three pixels, and skip the ninth bit."""

    def __str__(self) -> str:
        *others, last = (CHANNELS[channel] for channel in self.channels)
        channels = f"{', '.join(others)} and {last}" if others else last
        bits = f"bit{'s' * (len(self.planes) > 1)} {', '.join(map(str, self.planes))}"
        order = ", least significant bit first" * self.is_reversed
        return f"{bits} of {channels}, {self.direction}{order}"

    def bits(self, pixels: Pixels, names: str) -> Bits:
        """Of (count, C) pixels, whose channels have these names."""
        samples = pixels[:, [names.index(channel) for channel in self.channels]]
        return np.stack([samples >> plane & 1 for plane in self.planes], 2).ravel()

    def packed(self, bits: Bits) -> bytes:
        whole = bits[: len(bits) // self.stride * self.stride].reshape(-1, self.stride)[:, :8]
        return np.packbits(whole, bitorder="little" if self.is_reversed else "big").tobytes()


def examine_bit_planes(picture: Picture) -> Examination:
    findings: dict[bytes | str, Finding] = {}
    for layers, names in _stored(picture):
        for traversal, content in _payloads(layers, names):
            words = f"{content} is written in the low bits"
            finding = Finding.holding(
                "low_bits", str(traversal), words, content.data, content.suffix
            )
            findings.setdefault(content.data[:12], finding)
            if len(findings) == _MOST_FINDINGS:
                break
    if wiped := _wiped(picture):
        findings["wiped"] = wiped
    return Examination(_SUBJECT, tuple(findings.values()))


def payload_at_start(data: bytes) -> Content | None:
    """A file or a message that starts within the first few of these bytes."""
    start = contents.file_start(data[:_HEAD])
    is_quoted = start is not None and start > _LATEST_START and contents.is_text(data[:start])
    if start is not None and not is_quoted and (file := contents.file_in(data)):
        return file._replace(data=file.data[: _stated_length(data[:start], len(file.data))])
    at = 0
    while (run := _PRINTABLE.search(data, at, _LATEST_START + 32)) and run.start() <= _LATEST_START:
        start = run.start()
        head = contents.leading_text(data[start : start + 4 * _HEAD])
        if is_message(head):
            return Content("a text", "txt", _text_from(data, start))
        at = start + max(1, len(head.encode()))
    return None


def _text_from(data: bytes, start: int) -> bytes:
    """The bits after a text may happen to be printable too, so a length before it is believed."""
    text = contents.leading_text(data[start:]).encode()
    if (prefix := re.match(rb"(\d{1,9}):", text)) and 0 < int(prefix[1]) <= len(text):
        return text[prefix.end() :][: int(prefix[1])]
    for skip in range(3):  # a length may itself be printable
        rest = text[skip:]
        if length := _stated_length(data[: start + skip], len(rest), least=len(rest) - 24):
            return rest[:length]
    return text


def _stated_length(header: bytes, most: int, least: int = 32) -> int | None:
    """A number at the end of a header that could count the bytes, or the bits, that follow."""
    for size in (size for size in (8, 4, 2, 1) if size <= len(header)):
        field = header[-size:]
        for number in (int.from_bytes(field), int.from_bytes(field, "little")):
            for length in (number, number / 8):
                if (
                    max(least, 6) <= length <= most
                    and length % 1 == 0
                    and (size > 2 or size == len(header))
                ):
                    return int(length)
    return None


def _stored(picture: Picture) -> Iterator[tuple[list[Pixels], str]]:
    """H×W×C arrays that together have the named channels, as other programs would see them."""
    storage, source = picture.metadata.storage, picture.source
    names = ("y" if picture.is_grey else "rgb") + "a" * (picture.alpha is not None)
    layers = [picture.colour, *([] if picture.alpha is None else [picture.alpha[..., None]])]
    yield layers, names
    if storage.lossy or source is None:
        return
    if storage.orientation != 1:
        yield [as_stored(layer, storage.orientation) for layer in layers], names
    try:
        if picture.metadata.depth > 8 and storage.mode != "CMYK":
            yield [open_file(source)[1].samples.astype(np.uint8)], names
        elif storage.mode == "P" and storage.format in ("png", "gif", "bmp"):
            image = open_header(io.BytesIO(source), storage.format.upper())
            yield [np.asarray(image)[..., None]], "i"
    except (InputError, OSError, SyntaxError):  # a wrong checksum, which is a finding already
        return


def _payloads(layers: list[Pixels], names: str) -> Iterator[tuple[Traversal, Content]]:
    views = {
        "row by row": layers,
        "column by column": [layer.swapaxes(0, 1) for layer in layers],
        "from the bottom row up": [layer[::-1] for layer in layers],
    }
    orders = [order for order in _ORDERS if set(order) <= set(names)]
    for direction, view in views.items():
        head = _first_pixels(view, 9 * _HEAD)
        for channels in orders:
            planes = (*_PLANES, tuple(range(7, -1, -1))) if channels == "a" else _PLANES
            ways = [Traversal(direction, channels, *way) for way in product(planes, (False, True))]
            ways += [Traversal(direction, channels, (0,), False, 9)] * (len(channels) == 3)
            for way in ways:
                used = head[: len(head) // (len(channels) * len(way.planes)) + 9]
                if payload_at_start(way.packed(way.bits(used, names))):
                    whole = _first_pixels(view, view[0][..., 0].size)
                    if content := payload_at_start(way.packed(way.bits(whole, names))):
                        yield way, content


def _first_pixels(layers: list[Pixels], count: int) -> Pixels:
    """(count, C), or all that there are."""
    rows = -(-count // layers[0].shape[1])
    pixels = np.concatenate([layer[:rows, :count] for layer in layers], 2)
    return pixels.reshape(-1, pixels.shape[2])[:count]


def _wiped(picture: Picture) -> Finding | None:
    """One or two planes. More is a picture of fewer bits, such as a 16-bit screen shows."""
    if picture.metadata.storage.mode == "P" or picture.metadata.depth > 8:
        return None
    lower = picture.colour[len(picture.colour) // 2 :]  # a message may fill the top
    some = lower[:: 1 + len(lower) // 64, :: 1 + lower.shape[1] // 1024]
    wiped = {}
    for index, name in enumerate("y" if picture.is_grey else "rgb"):
        levels = np.flatnonzero(np.bincount(some[..., index].ravel()))
        varying = int(np.bitwise_or.reduce(levels ^ levels[0]))
        count = (varying & -varying).bit_length() - 1
        if count > 2:
            return None
        if count > 0 and len(levels) >= _MANY_LEVELS / count and some.size > 3000:
            wiped[CHANNELS[name]] = count
    if not wiped:
        return None
    place = f"{'bit 0' if max(wiped.values()) == 1 else 'bits 0 and 1'} of {', '.join(wiped)}"
    words = "the lowest bits were wiped, as some programs do before they write there"
    return Finding("wiped_plane", place, words, certain=True)
