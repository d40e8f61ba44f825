"""The 128 bytes of a signed stamp: a message, a fingerprint of the picture, and a signature."""

import struct
from dataclasses import dataclass

SIZE, MOST_MESSAGE, SIGNATURE = 128, 16, 64  # bytes
MARKER, VERSION = 0xF9, 1  # no UTF-8 text holds that byte
CONTEXT = b"underprint signed portrait\0"
FEWEST_CHIPS, MOST_CHIPS = 32, 1022
_HEADER = struct.Struct(">IH")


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
        across, down = (side // 2 for side in self.chips)
        packed = VERSION << 22 | (len(self.message) - 1) << 18 | across << 9 | down
        header = _HEADER.pack(MARKER << 24 | packed, self.place)
        return header + self.message + self.fingerprint

    @classmethod
    def parse(cls, data: bytes) -> "Signed | None":
        """None for an ordinary message. It says nothing of whose signature this is."""
        if len(data) != SIZE or data[-1] > 0x10:  # a signature ends in a number under 2^252.01
            return None
        packed, place = _HEADER.unpack_from(data)
        chips = 2 * (packed >> 9 & 511), 2 * (packed & 511)
        if packed >> 22 != MARKER << 2 | VERSION or min(chips) < FEWEST_CHIPS:
            return None
        end = _HEADER.size + (packed >> 18 & 15) + 1
        parts = data[_HEADER.size : end], data[end:-SIGNATURE], data[-SIGNATURE:]
        return cls(chips, place, *parts)


def fingerprint_bytes(message: bytes) -> int:
    """It takes all the room that the message leaves."""
    return SIZE - _HEADER.size - len(message) - SIGNATURE
