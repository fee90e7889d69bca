"""The self-signed certificate with which the console is opened to a network."""

import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from face3d.errors import Face3dError
from face3d.files import about, replacing

_LIFE = timedelta(days=800)  # Apple's devices refuse more than 825
_PEM = serialization.Encoding.PEM


def ensure_certificate(path: Path, names: Sequence[str], addresses: Sequence[str]) -> None:
    """Make one, with its private key in the same file, unless there is one that still holds."""
    now = datetime.now(UTC)
    if path.exists() and _read(path).not_valid_after_utc > now:
        return
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "face3d console")])
    hosts: list[x509.GeneralName] = [x509.DNSName(name) for name in names if name.isascii()]
    hosts += [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LIFE)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        # Whoever chooses to trust it must not thereby trust it for other sites.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    secret = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with replacing(path) as scratch:
        scratch.write_bytes(certificate.public_bytes(_PEM) + secret)


def fingerprint(path: Path) -> str:
    return _read(path).fingerprint(hashes.SHA256()).hex(":").upper()


def _read(path: Path) -> x509.Certificate:
    with about(path):
        try:
            return x509.load_pem_x509_certificate(path.read_bytes())
        except ValueError:
            raise Face3dError("is no certificate; delete it, and a new one is made") from None
