"""Certificates like those that the pki role issues, good and bad."""

import contextlib
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from lab_tools import CHECKOUT

AUTHORITY = CHECKOUT / ".state/pki"
PKI = "/etc/honeyfarm/pki"
CALLS, ANSWERS = x509.ExtendedKeyUsageOID.CLIENT_AUTH, x509.ExtendedKeyUsageOID.SERVER_AUTH
USAGES = {"web-node": [CALLS, ANSWERS], "decoy-host": [ANSWERS], "monitor": [CALLS]}


def issue(name, kind, days=365, forged=False):
    """Return a certificate and its key as PEM. A forged one names the lab's authority, but has another's signature."""
    authority = x509.load_pem_x509_certificate((AUTHORITY / "ca.crt").read_bytes())
    key = ec.generate_private_key(ec.SECP256R1())
    signer = key if forged else serialization.load_pem_private_key((AUTHORITY / "ca.key").read_bytes(), None)
    subject, now = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(authority.subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=30))
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(f"{kind}.honeyfarm.invalid")]), critical=False)
        .add_extension(x509.ExtendedKeyUsage(USAGES[kind]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem), private


@contextlib.contextmanager
def installed(node, certificate, key):
    with node.file(f"{PKI}/node.crt", certificate), node.file(f"{PKI}/node.key", key, mode="600"):
        yield
