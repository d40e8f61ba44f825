"""The 128 bytes of a signed stamp: a message, a fingerprint of the picture, and a signature."""

import struct
from dataclasses import dataclass

SIZE, MOST_MESSAGE, SIGNATURE = 128, 16, 64  # bytes
MARKER, VERSION = 0xF9, 1  # no UTF-8 text holds that byte
CONTEXT = b"underprint signed portrait\0"
FEWEST_CHIPS, MOST_CHIPS = 32, 510
_HEADER = struct.Struct(">BBBBH")


@dataclass(frozen=True)
class Signed:
    chips: tuple[int, int]
    """Along the picture's width and height. They tell a reader where its edges are."""
    place: int
    """Of the face: 6 bits for x, 6 for y and 4 for its size, which are 0 if there is none."""
    message: bytes
    fingerprint: bytes
    signature: bytes = b""

    @property
    def body(self) -> bytes:
        kind, (width, height) = VERSION << 4 | len(self.message) - 1, self.chips
        header = _HEADER.pack(MARKER, kind, width // 2, height // 2, self.place)
        return header + self.message + self.fingerprint

    @classmethod
    def parse(cls, data: bytes) -> "Signed | None":
        """None for an ordinary message. It says nothing of whose signature this is."""
        if len(data) != SIZE or data[-1] > 0x10:  # a signature ends in a number under 2^252.01
            return None
        marker, kind, width, height, place = _HEADER.unpack_from(data)
        if (marker, kind >> 4) != (MARKER, VERSION) or 2 * min(width, height) < FEWEST_CHIPS:
            return None
        end = _HEADER.size + (kind & 15) + 1
        parts = data[_HEADER.size : end], data[end:-SIGNATURE], data[-SIGNATURE:]
        return cls((2 * width, 2 * height), place, *parts)


def fingerprint_bytes(message: bytes) -> int:
    """It takes all the room that the message leaves."""
    return SIZE - _HEADER.size - len(message) - SIGNATURE
