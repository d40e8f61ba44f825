"""A signer's certificate chain and private key."""

import hashlib
import os
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

from underprint.errors import InputError
from underprint.files import open_input, read_limited

Pem = str | os.PathLike[str] | bytes

_MOST_BYTES = 1 << 20
_CURVES = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
_HASHES = {"256": hashes.SHA256(), "384": hashes.SHA384(), "512": hashes.SHA512()}


class Credentials:
    """Each argument is a PEM file's path or bytes. The signer's own certificate comes first.

    What could not sign a valid manifest is refused here, before any picture is stamped.
    """

    def __init__(self, certificate: Pem, key: Pem) -> None:
        if find_spec("c2pa") is None:
            raise _refusal(
                "Content Credentials need the c2pa extra; in a clone, run: pip install '.[c2pa]'"
            )
        chain, self._pem = _certificates(certificate), _read(key, "private key")
        self._key = _private_key(self._pem)
        if chain[0].public_key() != self._key.public_key():
            raise _refusal(
                "the private key is not that of the first certificate; put the signer's own first"
            )
        start, end = chain[0].not_valid_before_utc, chain[0].not_valid_after_utc
        if not start <= datetime.now(UTC) <= end:
            raise _refusal(
                f"the certificate is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}; renew it"
            )
        self.chain = b"".join(each.public_bytes(serialization.Encoding.PEM) for each in chain)
        self.algorithm = self._algorithm()

        from underprint.provenance.signing import check_signer

        check_signer(self)

    def __reduce__(self) -> tuple[type, tuple[bytes, bytes]]:
        return Credentials, (self.chain, self._pem)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.chain).hexdigest()

    def signature(self, data: bytes) -> bytes:
        """As COSE writes one."""
        key = self._key
        if isinstance(key, ed25519.Ed25519PrivateKey):
            return key.sign(data)
        digest = _HASHES[self.algorithm[2:]]
        if isinstance(key, rsa.RSAPrivateKey):
            return key.sign(data, padding.PSS(padding.MGF1(digest), digest.digest_size), digest)
        numbers = utils.decode_dss_signature(key.sign(data, ec.ECDSA(digest)))
        return b"".join(number.to_bytes((key.key_size + 7) // 8) for number in numbers)

    def _algorithm(self) -> str:
        if isinstance(self._key, ec.EllipticCurvePrivateKey):
            return _CURVES[self._key.curve.name]
        return "PS256" if isinstance(self._key, rsa.RSAPrivateKey) else "ED25519"


def _certificates(source: Pem) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(_read(source, "certificate"))
    except ValueError as error:
        raise _refusal("the certificate is not in PEM format; export it as PEM") from error


def _private_key(
    pem: bytes,
) -> ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey | ed25519.Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(pem, None)
    except TypeError as error:
        raise _refusal("the private key has a passphrase; give it decrypted") from error
    except (ValueError, UnsupportedAlgorithm) as error:
        raise _refusal("the private key is not in PEM format; export it as PEM") from error
    if isinstance(key, rsa.RSAPrivateKey | ed25519.Ed25519PrivateKey):
        return key
    if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVES:
        return key
    raise _refusal("C2PA takes no key of this kind; use P-256, P-384, P-521, RSA or Ed25519")


def _read(source: Pem, what: str) -> bytes:
    if not isinstance(source, str | os.PathLike | bytes):
        raise _refusal(f"the {what} is of type {type(source).__name__}; give its path or bytes")
    if isinstance(source, str) and "-----BEGIN" in source:  # as a path, a refusal would quote it
        source = source.encode()
    if not isinstance(source, bytes):
        try:
            with open_input(Path(source)) as file:
                source = read_limited(file, _MOST_BYTES) or b""
        except OSError as error:
            raise _refusal(f"cannot read the {what} {source!s}: {error.strerror}") from error
    is_wide = source.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell's > writes it
    return source.decode("utf-16" if is_wide else "utf-8-sig", "replace").encode()


def _refusal(message: str) -> InputError:
    return InputError(message, about="credentials")
