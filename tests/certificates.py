"""A signer's certificate chain and key, as C2PA's profile asks for them."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

PEM = serialization.Encoding.PEM


def issue(key=None, *, days_left=30):
    """The chain and the private key, in PEM."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    root_key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)

    def certificate(name, public, is_root):
        usage = x509.KeyUsage(not is_root, *[False] * 4, is_root, *[False] * 3)
        builder = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name},O=Test Studio"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=Root,O=Test Studio"))
            .public_key(public)
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(100))
            .not_valid_after(now + timedelta(days_left))
            .add_extension(x509.BasicConstraints(is_root, None), True)
            .add_extension(usage, True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key()), False
            )
        )
        if not is_root:
            purposes = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION])
            builder = builder.add_extension(purposes, False)
        return builder.sign(root_key, hashes.SHA256()).public_bytes(PEM)

    chain = certificate("Signer", key.public_key(), False)
    chain += certificate("Root", root_key.public_key(), True)
    plain = serialization.NoEncryption()
    return chain, key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, plain)
