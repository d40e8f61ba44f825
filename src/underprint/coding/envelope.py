"""The sealed form of a payload, whatever carries it. Without the key, every byte looks random.

    length of the rest, masked (4) | encrypted: version (1), content | tag (16)

The key comes from the password and a fresh salt, which the carrier holds as it sees fit.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from underprint.coding.keys import SALT_BYTES, keystream, stretch, subkey
from underprint.errors import InputError
from underprint.threads import Pool

_VERSION = 1
_LENGTH_BYTES = 4
_TAG_BYTES = 16
_NONCE = bytes(12)  # a salt, and so a key, seals one message only
_NO_PASSWORD = "underprint: no password"

OVERHEAD = _LENGTH_BYTES + 1 + _TAG_BYTES
PADDED_OVERHEAD = SALT_BYTES + OVERHEAD


class Keyring:
    """One job's password, stretched once for each salt that it meets."""

    def __init__(self, password: str | None) -> None:
        self.has_password = password is not None
        self._password = _NO_PASSWORD if password is None else password
        self._keys: dict[bytes, Future[bytes]] = {}

    def prepare(self, salt: bytes) -> None:
        """Start on a key, which takes a while, and return at once."""
        if salt not in self._keys:
            pool = Pool(1)
            self._keys[salt] = pool.submit(stretch, self._password, salt)
            pool.shutdown(wait=False)

    def key(self, salt: bytes) -> bytes:
        self.prepare(salt)
        return self._keys[salt].result()


def seal(content: bytes, key: bytes) -> bytes:
    """OVERHEAD bytes longer than `content`. Never seal twice under one key."""
    header = (len(content) + OVERHEAD - _LENGTH_BYTES) ^ _length_mask(key)
    masked = header.to_bytes(_LENGTH_BYTES)
    return masked + _cipher(key).encrypt(_NONCE, bytes([_VERSION]) + content, masked)


def unseal(read: Callable[[int], bytes], room: int, key: bytes) -> bytes | None:
    """The content of the envelope that a stream of `room` bytes starts with, if this key opens it.

    `read(n)` returns the stream's first n bytes.
    """
    if room < OVERHEAD:
        return None
    masked = read(_LENGTH_BYTES)
    size = _LENGTH_BYTES + (int.from_bytes(masked) ^ _length_mask(key))
    if not OVERHEAD <= size <= room:
        return None
    try:
        plain = _cipher(key).decrypt(_NONCE, memoryview(read(size))[_LENGTH_BYTES:], masked)
    except InvalidTag:
        return None
    if plain[0] != _VERSION:
        raise too_new(f"is in format {plain[0]}")
    return plain[1:]


def too_new(fault: str) -> InputError:
    """For an envelope that opens, but was written by a later release."""
    return InputError(f"the password is right, but the secret {fault}; upgrade Underprint")


def seal_padded(content: bytes, keyring: Keyring, size: int) -> bytes:
    """Salt, envelope and padding: exactly `size` bytes that pass for `os.urandom(size)`."""
    if len(content) + PADDED_OVERHEAD > size:
        raise ValueError(f"{len(content)} bytes do not fit a padded envelope of {size}")
    salt = os.urandom(SALT_BYTES)
    sealed = salt + seal(content, keyring.key(salt))
    return sealed + os.urandom(size - len(sealed))


def unseal_padded(stream: bytes, keyring: Keyring) -> bytes | None:
    """The content given to `seal_padded`, or None."""
    salt, rest = stream[:SALT_BYTES], stream[SALT_BYTES:]
    if len(rest) < OVERHEAD:
        return None
    return unseal(lambda size: rest[:size], len(rest), keyring.key(salt))


def _length_mask(key: bytes) -> int:
    return int.from_bytes(keystream(key, "length", _LENGTH_BYTES))


def _cipher(key: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(subkey(key, "cipher"))
