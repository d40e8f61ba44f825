"""From a password to keys, and from a key to as many random-looking bytes as are needed."""

import hmac
import unicodedata

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from nacl.pwhash import argon2id

from underprint.arrays import Indices

KEY_BYTES = 32
SALT_BYTES = 16


def stretch(password: str, salt: bytes) -> bytes:
    """The 32-byte Argon2id key of a password. Slow on purpose: call it once for each salt."""
    # Keyboards and systems differ in how they compose "é", and bytes of the environment that
    # are not UTF-8 reach Python as lone surrogates.
    text = unicodedata.normalize("NFC", password).encode("utf-8", "surrogatepass")
    # libsodium's takes half the time of OpenSSL's. It always has one lane.
    try:
        return argon2id.kdf(KEY_BYTES, text, salt, opslimit=3, memlimit=64 << 20)
    except RuntimeError as error:  # with these settings, it can fail for no other reason
        raise MemoryError from error


def subkey(key: bytes, purpose: str) -> bytes:
    """An independent 32-byte key for one purpose: HMAC-SHA-256 of its name."""
    return hmac.digest(key, purpose.encode(), "sha256")


def keystream(key: bytes, purpose: str, length: int) -> bytes:
    """The first `length` bytes of ChaCha20 under the purpose's subkey, with nonce and counter 0."""
    cipher = Cipher(algorithms.ChaCha20(subkey(key, purpose), bytes(16)), mode=None)
    return cipher.encryptor().update(bytes(length))


def permutation(key: bytes, purpose: str, length: int) -> Indices:
    """A keyed order of range(length): sorted by 64-bit words of the keystream, ties by index."""
    words = np.frombuffer(keystream(key, purpose, 8 * length), "<u8")
    order = np.argsort(words)  # several times faster than a stable sort, and ties are very rare
    return order if np.diff(words[order]).all() else np.argsort(words, kind="stable")
