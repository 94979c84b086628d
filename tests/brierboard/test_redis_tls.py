"""The broker's connection, with the real settings, to a real Redis that speaks only TLS."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.harness.services import Redis, wait_until

CONNECT = """from brierboard.celery import app
for connection in app.connection_for_read(), app.connection_for_write():
    connection.channel().client.ping()"""


class TlsRedis(Redis):
    """Its certificate signs itself, and is for 127.0.0.1 only."""

    def prepare(self):
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        command = [*request.split(), "-keyout", "key.pem", "-out", "cert.pem"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        tls = f"--tls-port {self.port} --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", "0", "--save", "", *tls.split()]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_until(lambda: socket.create_connection(("127.0.0.1", self.port)).close() or True, "Redis", 30, OSError)


@pytest.fixture(scope="module")
def server():
    if not (shutil.which("redis-server") and shutil.which("openssl")):
        pytest.skip("This needs redis-server and openssl")
    with TlsRedis() as server:
        yield server


@pytest.mark.parametrize(
    ("host", "query", "is_trusted", "error"),
    [
        ("127.0.0.1", "", False, "CERTIFICATE_VERIFY_FAILED"),
        ("127.0.0.1", "", True, ""),
        ("localhost", "", True, "Hostname mismatch"),
        ("127.0.0.1", "?ssl_ca_certs={}", False, ""),
        ("localhost", "?ssl_ca_certs={}", False, "Hostname mismatch"),
        ("127.0.0.1", "?ssl_cert_reqs=none", False, ""),
    ],
)
def test_the_certificate_is_checked_unless_the_address_says_otherwise(server, host, query, is_trusted, error):
    certificate = server.folder / "cert.pem"
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "brierboard.settings",
        "REDIS_URL": f"rediss://{host}:{server.port}/0{query.format(certificate)}",
        **({"SSL_CERT_FILE": str(certificate)} if is_trusted else {}),
    }
    ran = subprocess.run([sys.executable, "-c", CONNECT], env=environment, capture_output=True, text=True)
    assert bool(ran.returncode) == bool(error) and error in ran.stderr, ran.stderr
