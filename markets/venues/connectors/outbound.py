"""Every request that an organiser can aim: no private addresses, and bounded in time and size."""

import time
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import urljoin

import requests
import urllib3
from django.conf import settings
from requests.adapters import HTTPAdapter
from requests_hardened.ip_filter import InvalidIPAddress
from requests_hardened.ip_filter_adapter import IPFilterAdapter

from markets.domain.addresses import is_web_address
from markets.venues.connectors.deadline import hanging_up_at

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


def host_of(url: str) -> str:
    """With its port, as the connection will read it."""
    address = urllib3.util.parse_url(url)
    return f"{address.host}:{address.port or (443 if address.scheme == 'https' else 80)}"


def get(url: str, limits: Limits | None = None) -> bytes:
    """Redirects are followed here, one by one, so that each meets the guard."""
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
        prepared = requests.Request(method, url, headers | {"User-Agent": "Brierboard"}, data=body).prepare()
        # An adapter, and not a session, which would read proxies and credentials from the environment.
        with closing(_adapter_for(prepared.url or "")) as adapter, hanging_up_at(deadline, adapter):
            timeout = max(deadline - time.monotonic(), 0.1)
            with adapter.send(prepared, stream=True, timeout=timeout) as response:
                if response.is_redirect:
                    return Reply(response.status_code, response.headers["Location"], b"")
                if response.status_code >= 300:
                    raise FetchError(
                        f"It answered with HTTP {response.status_code}.", response.status_code, _wait(response)
                    )
                return Reply(response.status_code, None, _body(response, largest) if method == "GET" else b"")
    except InvalidIPAddress:
        raise FetchError("That address is private. The operator can allow it with BRIERBOARD_ALLOW_HOSTS.") from None
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise FetchError("It did not answer in time.") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise FetchError(f"It could not be reached ({type(error).__name__}).") from None


def _adapter_for(url: str) -> HTTPAdapter:
    host = host_of(url)
    if {host, host.rpartition(":")[0]} & set(settings.ALLOWED_OUTBOUND_HOSTS):
        return HTTPAdapter()
    return IPFilterAdapter(is_https_proto=url.startswith("https://"))


def _body(response: requests.Response, largest: int) -> bytes:
    body = bytearray()
    while chunk := response.raw.read1(65_536, decode_content=True):
        body += chunk
        if len(body) > largest:
            raise FetchError(f"Its reply is over the limit of {largest // 2**20} MiB.")
    return bytes(body)


def _wait(response: requests.Response) -> float | None:
    text = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        seconds = int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
        return min(max(seconds, 0), LONGEST_WAIT)
    return None
