"""A stamp's message to a codeword and back: tagged, encrypted in the SIV manner, and coded."""

import hmac
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from underprint.arrays import Bits, Floats
from underprint.coding import stamp_code
from underprint.coding.keys import stretch, subkey

TAG_BYTES = 5
STEP = 8  # messages are padded to a multiple of this many bytes
SPARE_BITS = 5  # the count of padding bytes needs only the top 3 bits of its byte
SALT = b"underprint stamp"  # fixed, because a stamp has no room for one


@lru_cache(maxsize=16)
def stamp_key(key: str | None) -> bytes:
    """The stretched key, or the public one that serves everybody who has none."""
    return subkey(SALT, "public") if key is None else stretch(key, SALT)


def sealed_bits(message_bytes: int) -> int:
    """How many bits the code must carry for a message of this length."""
    return 8 * (TAG_BYTES + message_bytes + -message_bytes % STEP + 1) - SPARE_BITS


@dataclass(frozen=True)
class Seal:
    """Messages of 1 to `capacity` bytes, in codewords of `length` bits."""

    length: int
    capacity: int

    def encode(self, message: bytes, key: bytes) -> Bits:
        padding = -len(message) % STEP
        tag = _tag(message, key)
        sealed = tag + _cipher(message + bytes(padding) + bytes([padding << SPARE_BITS]), tag, key)
        bits = np.unpackbits(np.frombuffer(sealed, np.uint8))[:-SPARE_BITS]
        return stamp_code.encode(bits, self.length)

    def decode(self, evidence: Floats, key: bytes, *, thorough: bool = False) -> bytes | None:
        """The message whose tag fits, among the candidates of every padded length."""
        width = stamp_code.LONG_LIST if thorough else stamp_code.LIST_SIZE
        for size in range(self.capacity, 0, -STEP):
            for bits in stamp_code.candidates(evidence, sealed_bits(size), width):
                sealed = np.packbits(bits).tobytes()
                tag = sealed[:TAG_BYTES]
                plain = _cipher(sealed[TAG_BYTES:], tag, key)
                message = plain[: size - (plain[-1] >> SPARE_BITS)]
                if hmac.compare_digest(tag, _tag(message, key)):
                    return message
        return None


def _tag(message: bytes, key: bytes) -> bytes:
    return hmac.digest(subkey(key, "stamp tag"), message, "sha256")[:TAG_BYTES]


def _cipher(data: bytes, tag: bytes, key: bytes) -> bytes:
    # Not `keystream`: setting up a cipher for each candidate takes as long as the decoding.
    stream = hmac.digest(subkey(key, "stamp text"), tag, "sha512")[: len(data)]
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
