"""HTTP requests to addresses that an organiser can choose.

Private addresses are refused, and each request is bounded in time and size.
"""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urljoin

import requests
import urllib3
from django.conf import settings
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from requests_hardened.ip_filter import InvalidIPAddress, filter_host
from urllib3.connection import HTTPConnection, HTTPSConnection

from markets.domain.validity import is_web_address

LARGEST_REPLY = 2 * 2**20
MOST_REDIRECTS = 3
LONGEST_WAIT = 86_400


class FetchError(Exception):
    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Reply(NamedTuple):
    status: int
    location: str | None
    body: bytes


class Limits(NamedTuple):
    size: int
    seconds: float


def host_and_port(url: str) -> str:
    """Return a URL's host and port, as the connection will read them."""
    address = urllib3.util.parse_url(url)
    return f"{address.host}:{address.port or (443 if address.scheme == 'https' else 80)}"


def get(url: str, limits: Limits | None = None) -> bytes:
    """Fetch a URL and return its body.

    Redirects are followed here, one by one, so that each is checked for a private address.
    """
    limits = limits or Limits(LARGEST_REPLY, settings.FETCH_SECONDS)
    deadline = time.monotonic() + limits.seconds
    for _ in range(MOST_REDIRECTS + 1):
        reply = _send("GET", url, {"Accept": "application/json"}, None, deadline, limits.size)
        if reply.location is None:
            return reply.body
        with suppress(ValueError):
            url = urljoin(url, reply.location)
    raise FetchError("It redirects too many times.")


def post(url: str, body: bytes, headers: dict[str, str]) -> None:
    reply = _send("POST", url, headers, body, time.monotonic() + settings.FETCH_SECONDS)
    if reply.location is not None:
        raise FetchError("It answered with a redirect, which is not followed.", reply.status)


def _send(
    method: str, url: str, headers: dict[str, str], body: bytes | None, deadline: float, largest: int = 0
) -> Reply:
    if not is_web_address(url):
        raise FetchError("Only http:// and https:// addresses can be fetched.")
    try:
        request = requests.Request(method, url, headers | {"User-Agent": "Brierboard"}, data=body).prepare()
        address = urllib3.util.parse_url(request.url or "")
        with closing(_connect(address, deadline)) as connection, _hanging_up_at(deadline, connection.sock):
            sent: dict[str, Any] = {"Host": address.netloc, **request.headers}
            connection.request(method, request.path_url, body, sent, preload_content=False)
            with connection.getresponse() as response:
                if location := response.get_redirect_location():
                    return Reply(response.status, location, b"")
                if response.status >= 300:
                    raise FetchError(
                        f"It answered with HTTP {response.status}.", response.status, _retry_after(response)
                    )
                return Reply(response.status, None, _read_body(response, largest) if method == "GET" else b"")
    except InvalidIPAddress:
        raise FetchError("That address is private. The operator can allow it with BRIERBOARD_ALLOW_HOSTS.") from None
    except urllib3.exceptions.NewConnectionError:
        # To urllib3, a refused connection is a kind of timeout.
        raise FetchError("It could not be reached (ConnectionError).") from None
    except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
        raise FetchError("It did not answer in time.") from None
    except (OSError, HTTPException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise FetchError(f"It could not be reached ({type(error).__name__}).") from None


def _connect(address: urllib3.util.Url, deadline: float) -> HTTPConnection:
    """Check a host's IP address and connect to it.

    The very address that was checked is used, so that a second look-up cannot give a private one.
    """
    name, port = (address.host or "").strip("[]"), int(host_and_port(address.url).rpartition(":")[2])
    is_allowed = {address.host, host_and_port(address.url)} & set(settings.ALLOWED_OUTBOUND_HOSTS)
    host = name if is_allowed else filter_host(name, port, allow_loopback=False).strip("[]")
    timeout = max(deadline - time.monotonic(), 0.1)
    connection = (
        HTTPSConnection(host, port, timeout=timeout, server_hostname=name, ca_certs=DEFAULT_CA_BUNDLE_PATH)
        if address.scheme == "https"
        else HTTPConnection(host, port, timeout=timeout)
    )
    connection.connect()
    return connection


@contextmanager
def _hanging_up_at(deadline: float, connected: socket.socket) -> Iterator[None]:
    """Shut the socket at the deadline, to limit the time of the whole exchange.

    A socket's timeout starts again with every byte, so a slow drip never meets it.
    """

    def hang_up() -> None:
        with suppress(OSError):
            # Not a TLS socket's own method, which drops state that the reading thread is using.
            socket.socket.shutdown(connected, socket.SHUT_RDWR)

    timer = threading.Timer(deadline - time.monotonic(), hang_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        # A reply that was cut short can look whole, or broken in any way.
        if time.monotonic() >= deadline:
            raise TimeoutError


def _read_body(response: urllib3.HTTPResponse, largest: int) -> bytes:
    body = bytearray()
    while chunk := response.read1(65_536, decode_content=True):
        body += chunk
        if len(body) > largest:
            raise FetchError(f"Its reply is over the limit of {largest // 2**20} MiB.")
    return bytes(body)


def _retry_after(response: urllib3.HTTPResponse) -> float | None:
    text = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        seconds = int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
        return min(max(seconds, 0), LONGEST_WAIT)
    return None
