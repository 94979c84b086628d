"""The guard, tried only against servers that these tests start."""

import gzip
import time

import pytest

from markets.venues.connectors import outbound
from tests.harness.mock_server import MockServer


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


def drip(handler):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(100):
        handler.wfile.write(b" ")
        time.sleep(0.05)


def drip_headers(handler):
    """It would end as a sound reply."""
    handler.wfile.write(b"HTTP/1.0 204 No Content\r\nSlow: ")
    for _ in range(60):
        handler.wfile.write(b"x")
        time.sleep(0.05)
    handler.wfile.write(b"\r\n\r\n")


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


def test_a_webhook_s_receiver_is_cut_off_too(server, settings):
    settings.FETCH_SECONDS = 0.3
    server.replies = {"/": drip_headers}
    with pytest.raises(outbound.FetchError, match="in time"):
        outbound.post(server.url, b"", {})
