"""A certificate authority of the test's own, and servers' certificates from it."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

# Python 3.13 verifies strictly, and wants key identifiers and an authority's key usage.
_SIGNS_CERTIFICATES = x509.KeyUsage(*[False] * 5, True, *[False] * 3)


class Authority:
    """A client trusts it when SSL_CERT_FILE names `file`."""

    def __init__(self, file):
        self.file = file
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN={file.stem}")
        extensions = [x509.BasicConstraints(ca=True, path_length=0), _SIGNS_CERTIFICATES]
        file.write_bytes(self._issue(self._name, self._key, extensions, days_left=1))

    def server_context(self, address="127.0.0.1", days_left=1):
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        certificate = self._issue(x509.Name.from_rfc4514_string("CN=server"), key, [names], days_left)
        file = self.file.with_suffix(".server")
        file.write_bytes(certificate + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        return context

    def _issue(self, subject, key, extensions, days_left):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=self._name,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=9),
            not_valid_after=now + timedelta(days=days_left),
        )
        identifiers = [
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ]
        for extension in extensions + identifiers:
            builder = builder.add_extension(extension, critical=extension in extensions)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)
