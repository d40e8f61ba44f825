"""Writing a soft binding's value as the CBOR byte string that C2PA asks for.

The library takes assertions only as JSON, which has no bytes. So it signs a stand-in text of the
same length. Then the value, its assertion's hash in the claim, and the claim's signature are each
overwritten in place. The hash of the file leaves the manifest out, and so still holds.
"""

import hashlib
import os
import zlib
from collections.abc import Callable

_TEXT_TO_BYTES = 0x20  # between the first bytes of the two kinds of CBOR string
_BOX_HEADER = 8
_SEGMENT_HEADER = 12  # in a JPEG: the marker, length, "JP", and the box's and the part's numbers


class SoftBinding:
    def __init__(self, algorithm: str, value: bytes, sign: Callable[[bytes], bytes]) -> None:
        self._algorithm, self._value, self._sign = algorithm, value, sign
        self._stand_in = os.urandom(len(value)).hex()[: len(value)]
        self._claim = self._signature = b""

    @property
    def assertion(self) -> dict[str, object]:
        data = {"alg": self._algorithm, "blocks": [{"scope": {}, "value": self._stand_in}]}
        return {"label": "c2pa.soft-binding", "data": data, "created": True}

    def sign(self, claim: bytes) -> bytes:
        """For the library to call."""
        self._claim, self._signature = claim, self._sign(claim)
        return self._signature

    def settled(self, manifest: bytes) -> bytes:
        """The manifest store that the library signed, with the true value."""
        # The new manifest is the store's last, and the value is the last thing in its box.
        size = len(self._value)
        head = bytes([0x60 + size]) if size < 24 else bytes([0x78, size])
        text = head + self._stand_in.encode()
        end = manifest.rindex(b"evalue" + text) + len(b"evalue" + text)
        start = manifest.rindex(b"jumd", 0, end) - 4
        before = manifest[start:end]
        after = before[: -len(text)] + bytes([text[0] - _TEXT_TO_BYTES]) + head[1:] + self._value
        old, new = (hashlib.sha256(box).digest() for box in (before, after))
        signature = self._sign(self._claim.replace(old, new))
        manifest = manifest[:start] + after + manifest[end:]
        return manifest.replace(old, new).replace(self._signature, signature)


def overwritten(data: bytes, format: str, old: bytes, new: bytes) -> bytes:
    """A file with one manifest store in place of another that is as long."""
    file = bytearray(data)
    place = file.index(old[:256])
    if format == "jpeg":  # in segments, each of which repeats the store's box header
        place -= _SEGMENT_HEADER
        done = _BOX_HEADER
        while done < len(new):
            start = place + _SEGMENT_HEADER + _BOX_HEADER
            place += 2 + int.from_bytes(file[place + 2 : place + 4])
            file[start:place] = new[done : done + place - start]
            done += place - start
        return bytes(file)
    end = place + len(new)
    file[place:end] = new
    if format == "png":
        file[end : end + 4] = zlib.crc32(file[place - 4 : end]).to_bytes(4)
    return bytes(file)
