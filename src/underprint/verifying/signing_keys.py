"""An issuer's Ed25519 keys, as the PEM files that OpenSSL also reads and writes."""

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from underprint.errors import InputError
from underprint.files import open_input, read_limited

KeyLike = str | os.PathLike[str] | bytes
"""A file's path, or its bytes."""
MOST_BYTES = 1 << 16


def new_key_pair() -> tuple[bytes, bytes]:
    """The private and the public file."""
    key = Ed25519PrivateKey.generate()
    return (
        key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()),
        key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo),
    )


def private_key(source: KeyLike) -> Ed25519PrivateKey:
    data, name = _read(source, "signing key", "sign")
    try:
        key = pem.load_pem_private_key(data, None)
    except TypeError as error:
        raise InputError(f"{name} has a password; save it without one", about="sign") from error
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if isinstance(key, Ed25519PrivateKey):
        return key
    fault = "is a public key" if b"PUBLIC KEY" in data else "is not an Ed25519 key"
    raise InputError(f"{name} {fault}; give the issuer's .key file", about="sign")


def public_key(source: KeyLike) -> Ed25519PublicKey:
    data, name = _read(source, "public key", "public_key")
    try:
        key = pem.load_pem_public_key(data)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if isinstance(key, Ed25519PublicKey):
        return key
    is_private = b"PRIVATE KEY" in data
    fault = "is private, and for the issuer alone" if is_private else "is not an Ed25519 key"
    raise InputError(f"{name} {fault}; give the issuer's .pub file", about="public_key")


def _read(source: KeyLike, what: str, about: str) -> tuple[bytes, str]:
    """Its text in ASCII, however an editor saved it, and what to call it."""
    data: bytes | None
    if isinstance(source, str) and "-----BEGIN" in source:  # as a path, a refusal would show it
        source = source.encode(errors="replace")
    if isinstance(source, bytes):
        data, name = source, f"the {what}"
    elif isinstance(source, str | os.PathLike):
        name = f"the {what} {source}"
        try:
            with open_input(Path(source)) as file:
                data = read_limited(file, MOST_BYTES)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "not a valid name")
            raise InputError(f"cannot read {name}: {cause}", about=about) from error
    else:
        kind = type(source).__name__
        raise InputError(f"the {what} is of type {kind}; give its path or its bytes", about=about)
    # Without its byte-order mark and zeros, UTF-16 is ASCII too.
    return (data or b"").translate(None, b"\0\xef\xbb\xbf\xfe\xff"), name
