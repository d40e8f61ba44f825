"""What Pillow does not tell about HEIC and AVIF files, which share one container, HEIF."""

import re
import struct

from PIL import Image


def check_item_names(data: bytes) -> None:
    """Raise UnicodeDecodeError for an item's type or name that would crash pi-heif 1.4."""
    for entry in re.finditer(rb"infe([\2\3])\0\0.", data, re.DOTALL):
        box = entry.start() - 4
        end = box + int.from_bytes(data[box : box + 4])
        numbers = 4 if entry[1] == b"\2" else 6  # the item's, and that of its protection
        data[entry.end() + numbers : end].decode()


def depth(image: Image.Image, data: bytes | None) -> int:
    """Bits per sample."""
    if image.format == "AVIF" and data and (box := _find_box(data, b"av1C", 3)):
        return 12 if box[2] & 0x20 else 10 if box[2] & 0x40 else 8
    return image.info.get("bit_depth", 8)


def colour_code_points(image: Image.Image, data: bytes | None) -> bytes | None:
    """A HEIC or AVIF file's colour space as a PNG cICP chunk, unless it is as good as sRGB."""
    if nclx := image.info.get("nclx_profile"):
        primaries, transfer = nclx["color_primaries"], nclx["transfer_characteristics"]
    elif image.format == "AVIF" and data and (box := _find_box(data, b"colrnclx", 4)):
        primaries, transfer = struct.unpack(">HH", box)
    else:
        return None
    # ITU-T H.273: 2 is "unspecified"; viewers show the video curves and SD primaries as sRGB.
    primaries = 1 if primaries in (0, 2, 5, 6) else primaries
    transfer = 13 if transfer in (0, 1, 2, 6) else transfer
    return None if (primaries, transfer) == (1, 13) else bytes([primaries, transfer, 0, 1])


def _find_box(data: bytes, name: bytes, length: int) -> bytes | None:
    """The start of an AVIF file's first item property called `name`."""
    properties = data.find(b"ipco")
    if properties < 4:
        return None
    end = properties - 4 + int.from_bytes(data[properties - 4 : properties])
    start = data.find(name, properties, end)
    return None if start < 0 else data[start + len(name) :][:length]
