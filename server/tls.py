"""Certificates for a server that other machines reach."""

import datetime
import ipaddress
from pathlib import Path
from typing import NamedTuple

from counterplay.games.errors import InputError

FIXED_NAME = "counterplay.invalid"
"""A name in every generated certificate, for clients that dial an address but must name a host."""


class Credentials(NamedTuple):
    """In PEM. Invites carry the certificate, which may be a chain."""

    certificate: str
    key: str


def read_credentials(certificate: Path, key: Path) -> Credentials:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(f"{certificate} and {key} are not a PEM certificate and its unlocked key: {error}") from error
    # Only the certificates go into invites, even from a file that holds the key too.
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    chain = x509.load_pem_x509_certificates(certificate.read_bytes())
    return Credentials("".join(each.public_bytes(Encoding.PEM).decode() for each in chain), key.read_text())


def make_credentials(host: str) -> Credentials:
    """A new key and a self-signed certificate for `host`, a name or an address."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    alternative: x509.GeneralName
    try:
        alternative = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        alternative = x509.DNSName(host)
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "counterplay")])
    now = datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))  # clocks differ between machines
        .not_valid_after(now + datetime.timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName([alternative, x509.DNSName(FIXED_NAME)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Credentials(certificate.public_bytes(pem).decode(), private.decode())
