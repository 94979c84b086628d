"""The guard, tried only against servers that these tests start."""

import gzip
import ssl
import subprocess
import time
from functools import partial

import pytest

from markets.venues.connectors import outbound
from tests.harness.mock_server import MockServer
from tests.harness.services import free_port


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_loopback_is_refused_however_it_is_written_and_through_redirects(server, host):
    with MockServer() as hidden:
        url = f"http://{host}:{hidden.server_port}/secret"
        server.replies = {"/": (302, {"Location": url}, b"")}
        for request in (
            lambda: outbound.get(url),
            lambda: outbound.get(server.url),
            lambda: outbound.post(url, b"", {}),
        ):
            with pytest.raises(outbound.FetchError, match=r"private|could not be reached"):
                request()
        assert hidden.requests == []


def test_an_allowed_host_is_followed_but_not_for_ever(server):
    server.replies = {"/a": (301, {"Location": "/b"}, b""), "/b": {"x": 1}, "/loop": (302, {"Location": "/loop"}, b"")}
    assert outbound.get(f"{server.url}/a") == b'{"x": 1}'
    with pytest.raises(outbound.FetchError, match="too many"):
        outbound.get(f"{server.url}/loop")


def drip(handler, start=b"HTTP/1.0 200 OK\r\n\r\n", end=b""):
    """Sends a sound reply over a minute, and records it if the client stayed to the end."""
    handler.wfile.write(start)
    for _ in range(1200):
        handler.wfile.write(b"x")
        time.sleep(0.05)
    handler.server.requests[-1].was_waited_for = True
    handler.wfile.write(end)


drip_headers = partial(drip, start=b"HTTP/1.0 204 No Content\r\nSlow: ", end=b"\r\n\r\n")


def assert_cut_off(server):
    assert not any(hasattr(request, "was_waited_for") for request in server.requests)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {}, b" " * (outbound.LARGEST_REPLY + 1)), "over the limit"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2 * outbound.LARGEST_REPLY)), "over the limit"),
        ((302, {"Location": "ftp://127.0.0.1/"}, b""), "Only http"),
        (lambda handler: time.sleep(3), "in time"),
        (drip, "in time"),
        (drip_headers, "in time"),
    ],
    ids=["long", "packed", "scheme", "silent", "dripping", "dripping headers"],
)
def test_limits(server, settings, reply, message):
    settings.FETCH_SECONDS = 1
    server.replies = {"/": reply}
    with pytest.raises(outbound.FetchError, match=message):
        outbound.get(server.url)
    assert_cut_off(server)


def test_a_webhook_s_receiver_is_cut_off_too(server, settings):
    settings.FETCH_SECONDS = 0.3
    server.replies = {"/": drip_headers}
    with pytest.raises(outbound.FetchError, match="in time"):
        outbound.post(server.url, b"", {})
    assert_cut_off(server)


def test_a_closed_port_and_a_reply_that_is_not_http_cannot_be_reached(server, settings):
    settings.ALLOWED_OUTBOUND_HOSTS = ["127.0.0.1"]
    server.replies = {"/": lambda handler: handler.wfile.write(b"Hello\r\n")}
    for url in (f"http://127.0.0.1:{free_port()}/", server.url):
        with pytest.raises(outbound.FetchError, match="could not be reached"):
            outbound.get(url)


def test_over_tls_the_certificate_is_checked_and_a_drip_is_cut_off(tmp_path, settings, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = MockServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.replies = {"/": {"x": 1}, "/body": drip, "/headers": drip_headers}
    settings.ALLOWED_OUTBOUND_HOSTS, host = ["localhost", "127.0.0.1"], f"localhost:{server.server_port}"
    with server:
        with pytest.raises(outbound.FetchError, match="SSL"):
            outbound.get(f"https://{host}/")
        monkeypatch.setattr(outbound, "DEFAULT_CA_BUNDLE_PATH", str(certificate))
        with pytest.raises(outbound.FetchError, match="SSL"):
            outbound.get(f"https://127.0.0.1:{server.server_port}/")
        assert outbound.get(f"https://{host}/?a=b c") == b'{"x": 1}'
        assert [(each.headers.get_all("Host"), each.path) for each in server.requests] == [([host], "/?a=b%20c")]
        settings.FETCH_SECONDS = 1
        for path in ("body", "headers"):
            with pytest.raises(outbound.FetchError, match="in time"):
                outbound.get(f"https://{host}/{path}")
    assert_cut_off(server)
