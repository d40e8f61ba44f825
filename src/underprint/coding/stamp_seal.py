"""A stamp's message to a codeword and back: tagged, encrypted in the SIV manner, and coded."""

import hmac
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from underprint.arrays import Bits, Floats
from underprint.coding import stamp_code
from underprint.coding.keys import stretch, subkey

TAG_BYTES = 5
STEP = 8  # messages are padded to a multiple of this many bytes
USUAL = 32  # bytes; a longer message needs a large picture or print
SPARE_BITS = 5  # the count of padding bytes needs only the top 3 bits of its byte
SALT = b"underprint stamp"  # fixed, because a stamp has no room for one


@lru_cache(maxsize=16)
def stamp_key(key: str | None) -> bytes:
    """The stretched key, or the public one that serves everybody who has none."""
    return subkey(SALT, "public") if key is None else stretch(key, SALT)


def sealed_bits(message_bytes: int) -> int:
    """How many bits the code must carry for a message of this length."""
    return 8 * (TAG_BYTES + message_bytes + -message_bytes % STEP + 1) - SPARE_BITS


def least_snr(message_bytes: int) -> float:
    """The signal-to-noise ratio, summed over 4096 code bits, at which half the decodes work."""
    bits = sealed_bits(message_bytes)
    return bits * (1.45 + bits / 1700)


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

    def lists(self, thorough: bool, snr: float = math.inf) -> list[tuple[int, int]]:
        """Each padded length that evidence of at most this `snr` may hold, and its candidates."""
        width = stamp_code.LONG_LIST if thorough else stamp_code.LIST_SIZE
        usual = [(size, width) for size in range(min(self.capacity, USUAL), 0, -STEP)]
        long = range(self.capacity, USUAL, -STEP)
        return usual + [(size, stamp_code.SHORT_LIST) for size in long if least_snr(size) < snr]

    def decode(
        self, evidence: Floats, key: bytes, *, thorough: bool = False, snr: float = math.inf
    ) -> bytes | None:
        """The message whose tag fits, among the candidates of each of the `lists`."""
        for size, width in self.lists(thorough, snr):
            for bits in stamp_code.candidates(evidence, sealed_bits(size), width):
                sealed = np.packbits(bits).tobytes()
                tag = sealed[:TAG_BYTES]
                plain = _cipher(sealed[TAG_BYTES:], tag, key)
                message = plain[: size - (plain[-1] >> SPARE_BITS)]
                if hmac.compare_digest(tag, _tag(message, key)):
                    return message
        return None


_subkey = lru_cache(maxsize=32)(subkey)


def _tag(message: bytes, key: bytes) -> bytes:
    return hmac.digest(_subkey(key, "stamp tag"), message, "sha256")[:TAG_BYTES]


def _cipher(data: bytes, tag: bytes, key: bytes) -> bytes:
    # Not `keystream`: setting up a cipher for each candidate takes as long as the decoding.
    secret, blocks = _subkey(key, "stamp text"), range(math.ceil(len(data) / 64))
    stream = b"".join(hmac.digest(secret, tag + bytes(block), "sha512") for block in blocks)
    return (int.from_bytes(data) ^ int.from_bytes(stream[: len(data)])).to_bytes(len(data))
