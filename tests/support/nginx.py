"""Real nginx, on the configuration that docs/deployment.md gives."""

import ipaddress
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.api_agent import eventually
from tests.support.live import require
from tests.support.paths import DOCS

MANUAL = DOCS / "deployment.md"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx:
    def __init__(self, folder):
        self.program = require(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
        self.folder = folder
        # Bound but not listening: nginx can take the port, and no other test is given it meanwhile.
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind(("127.0.0.1", 0))
        self.port = self.reservation.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        _write_certificate(folder)
        self.trust = ssl.create_default_context(cafile=folder / "console.pem")

    def start(self, first, second):
        site = re.search(r"(?s)```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"))[1]
        for documented, ours in {
            "10.0.0.11:8000": f"127.0.0.1:{first.port}",
            "10.0.0.12:8000": f"127.0.0.1:{second.port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/ssl/": f"{self.folder}/",
        }.items():
            assert documented in site
            site = site.replace(documented, ours)
        assert set(re.findall(r"\d+\.\d+\.\d+\.\d+", site)) == {"127.0.0.1"}
        paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY)
        alone = "daemon off; master_process off; pid nginx.pid; events {}"
        (self.folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {paths}\n{site} }}")
        self.process = subprocess.Popen([self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "log"])
        eventually(self._listens)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)
        self.reservation.close()

    def _listens(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
            return True


def _write_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=console")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "console.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "console.key").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
